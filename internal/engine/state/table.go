package state

import (
	"iter"
	"unsafe"

	"github.com/weir-cep/weir/internal/event"
)

// maxSpare is how many freed entries a Table keeps for new keys beyond the
// number in use. The rest go to the collector, so memory falls after a burst.
const maxSpare = 4096

// A Table holds one T for each key. The zero Table is empty.
type Table[T any] struct {
	entries map[string]*Entry[T]
	spare   []*Entry[T]
	probe   []byte
	peak    int
}

// An Entry is one key's state. It stays at its address until it is deleted.
type Entry[T any] struct {
	// Value of a new entry is zero, or as a deleted entry left it, so that its
	// buffers can be used again.
	Value T
	// packed is the key as the map has it, then the key as it was given.
	packed []byte
	split  int32
	live   bool
}

func (e *Entry[T]) mapKey() string { return unsafe.String(unsafe.SliceData(e.packed), e.split) }

// Live reports whether the entry is in its table.
func (e *Entry[T]) Live() bool { return e.live }

// AppendKey appends the values of the entry's key, which borrow the entry.
func (e *Entry[T]) AppendKey(dst []event.Value) []event.Value {
	for rest := e.packed[e.split:]; len(rest) > 0; {
		v, n := event.Unpack(rest)
		dst, rest = append(dst, v), rest[n:]
	}
	return dst
}

// Find returns the key's entry, or nil.
func (t *Table[T]) Find(key []event.Value) *Entry[T] {
	t.probe = t.probe[:0]
	for _, v := range key {
		t.probe = event.AppendKey(t.probe, v)
	}
	return t.entries[string(t.probe)]
}

// Ensure returns the key's entry, and whether it had to be added.
func (t *Table[T]) Ensure(key []event.Value) (e *Entry[T], added bool) {
	if e = t.Find(key); e != nil {
		return e, false
	}
	if n := len(t.spare) - 1; n >= 0 {
		e, t.spare[n] = t.spare[n], nil
		t.spare = t.spare[:n]
	} else {
		e = new(Entry[T])
	}
	e.packed, e.split, e.live = append(e.packed[:0], t.probe...), int32(len(t.probe)), true
	for _, v := range key {
		e.packed = event.AppendPacked(e.packed, v)
	}
	if t.entries == nil {
		t.entries = map[string]*Entry[T]{}
	}
	t.entries[e.mapKey()] = e
	t.peak = max(t.peak, len(t.entries))
	return e, true
}

// Delete removes an entry. The table may hand it out again for another key, so
// a timer that still points to it must check that it is due.
func (t *Table[T]) Delete(e *Entry[T]) {
	delete(t.entries, e.mapKey())
	e.live = false
	if keep := maxSpare + len(t.entries); len(t.spare) < keep {
		t.spare = append(t.spare, e)
	} else {
		clear(t.spare[keep:])
		t.spare = t.spare[:keep]
	}
	// A Go map never shrinks.
	if t.peak > maxSpare && len(t.entries) < t.peak/8 {
		smaller := make(map[string]*Entry[T], len(t.entries))
		for key, entry := range t.entries {
			smaller[key] = entry
		}
		t.entries, t.peak = smaller, len(smaller)
	}
}

// Len returns the number of keys.
func (t *Table[T]) Len() int { return len(t.entries) }

// All yields the entries in no fixed order. The table must not change meanwhile.
func (t *Table[T]) All() iter.Seq[*Entry[T]] {
	return func(yield func(*Entry[T]) bool) {
		for _, e := range t.entries {
			if !yield(e) {
				return
			}
		}
	}
}
