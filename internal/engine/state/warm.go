package state

import (
	"cmp"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/expr"
)

// With much state, an event's cost is mostly the wait for two or three cache
// misses, one after the other. But a batch tells which keys are coming. Reading
// their places in one tight loop lets the processor wait for many at once, and
// leaves them in the cache for when each event's turn comes.

// Large is the number of rows or keys from which warming pays.
const Large = 4096

// A Cache is state that can be warmed for some keys. Warming changes nothing.
type Cache interface {
	Len() int
	Warm(index int, hashes []uint64)
}

// A Hint says that the events of a type are looked up in a cache by some fields.
type Hint struct {
	Type   event.TypeID
	Fields []int
	Cache  Cache
	Index  int
}

// AppendHint appends the hint for a key, if that is just fields of the event of
// type t in a slot.
func AppendHint(hints []Hint, t event.TypeID, slot int, key []*expr.Node, cache Cache, index int) []Hint {
	hint := Hint{Type: t, Cache: cache, Index: index}
	for _, n := range key {
		field, ok := n.Index, true
		if n.ByType != nil {
			field, ok = n.ByType[t]
		}
		if !ok || n.Op != expr.Field || n.Slot != slot {
			return hints
		}
		hint.Fields = append(hint.Fields, field)
	}
	if len(key) == 0 || t == event.NoType {
		return hints
	}
	return append(hints, hint)
}

// Warm implements Cache: it reads each hash's place, and its chain's newest row.
func (s *Store[H]) Warm(index int, hashes []uint64) {
	x := &s.indexes[index]
	if s.count == 0 {
		return
	}
	var sum Row
	for _, hash := range hashes {
		sum += x.chains[int(uint32(hash))&(len(x.chains)-1)].last
	}
	rows := s.warming[:0]
	for _, hash := range hashes {
		if last := x.chains[x.find(uint32(hash))].last; last != 0 {
			rows = append(rows, last)
		}
	}
	for _, r := range rows {
		h := s.head(r)
		sum += h.arrival.next + Row(s.inline(h)[s.width/2])
	}
	if s.FoundToRemove {
		for _, r := range rows {
			around := s.head(r).arrival
			sum += s.head(cmp.Or(around.prev, r)).arrival.next + s.head(cmp.Or(around.next, r)).arrival.prev
		}
	}
	s.warming, s.warmth = rows, sum // so that the reads are not optimised away
}

// Warm implements Cache: it reads each hash's place and entry.
func (t *Table[T]) Warm(_ int, hashes []uint64) {
	if t.used == 0 {
		return
	}
	mask, sum := uint64(len(t.places)-1), uint64(0)
	for _, hash := range hashes {
		sum += t.places[hash&mask].hash
	}
	for _, hash := range hashes {
		if e := t.places[hash&mask].entry; e != nil {
			sum += e.hash
		}
	}
	for i := 0; t.Reach != nil && i < len(hashes); i++ {
		if e := t.places[hashes[i]&mask].entry; e != nil {
			sum += t.Reach(&e.Value)
		}
	}
	t.warmth = sum
}

// warmOldest prepares the removal of the oldest rows, from r on, and returns the
// first row that it did not reach.
func (s *Store[H]) warmOldest(r Row, count int) Row {
	var sum Row
	for ; r != 0 && count > 0; r, count = s.Next(Arrival, r), count-1 {
		for i := range s.indexes {
			x := &s.indexes[i]
			sum += x.chains[int(s.link(i, r).hash)&(len(x.chains)-1)].last
		}
	}
	s.warmth = sum
	return r
}
