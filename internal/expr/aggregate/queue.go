package aggregate

import (
	"encoding/binary"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/expr"
)

// totals has a retractor for each call of a set, or nil where there is none.
type totals []retractor

func (s *Set) newTotals() totals {
	t := make(totals, len(s.calls))
	for i, c := range s.calls {
		if c.Func.slide != nil {
			t[i] = c.Func.slide()
		} else {
			t[i], _ = c.Func.grow(c.Call).(retractor)
		}
	}
	return t
}

func (t totals) reset() {
	for _, r := range t {
		if r != nil {
			r.reset()
		}
	}
}

// A Queue aggregates a group that gains events at the back and loses them at
// the front, both in constant time. It is an expr.Group.
//
// Of an event it keeps only the position and the row of arguments, packed: some
// 18 bytes for one number. A row that leaves is subtracted from the totals,
// which cannot drift because they are exact. Two stacks would instead keep a
// whole State for each event.
type Queue struct {
	set    *Set
	totals totals
	// rows has for each event its distance from the one before, then its row. The
	// first event's distance has been read into front.
	rows        fifo
	length      int
	front, back event.Position
	rebuilt     *State // for the calls that have no retractor
}

// NewQueue returns an empty queue.
func (s *Set) NewQueue() *Queue { return &Queue{set: s, totals: s.newTotals()} }

// Len returns the number of events.
func (q *Queue) Len() int { return q.length }

// Front returns the position of the oldest event.
func (q *Queue) Front() event.Position { return q.front }

// Back returns the position of the newest event.
func (q *Queue) Back() event.Position { return q.back }

// Push adds the event at a position, as State.Add does.
func (q *Queue) Push(f *expr.Frame, at event.Position) {
	var buffer rowBuffer
	q.push(q.set.row(&buffer, f), at)
}

func (q *Queue) push(row []event.Value, at event.Position) {
	data := q.rows.back()
	if q.length == 0 {
		q.front = at
	} else {
		data = appendDistance(data, q.back, at)
	}
	for _, v := range row {
		data = event.AppendPacked(data, v)
	}
	q.rows.data, q.back = data, at
	q.length++
	for i, r := range q.totals {
		if x, y, ok := q.set.calls[i].pick(row); ok && r != nil {
			r.add(x, y)
		}
	}
}

// Pop removes the oldest event.
func (q *Queue) Pop(f *expr.Frame) {
	var buffer rowBuffer
	row := q.set.blankRow(&buffer, f.Scratch)
	rest := unpackRow(row, q.rows.bytes())
	for i, r := range q.totals {
		if x, y, ok := q.set.calls[i].pick(row); ok && r != nil {
			r.remove(x, y)
		}
	}
	if q.length--; q.length > 0 {
		rest = advance(&q.front, rest)
	}
	q.rows.keep(rest)
}

// Reset removes all events.
func (q *Queue) Reset() {
	q.totals.reset()
	q.rows.reset()
	q.length = 0
}

// Result implements expr.Group.
func (q *Queue) Result(f *expr.Frame, index int) event.Value {
	c := &q.set.calls[index]
	if r := q.totals[index]; r != nil {
		return r.result(c.Call, f)
	}
	a := q.set.blank(&q.rebuilt, index)
	row := f.Scratch.Values(len(q.set.args))
	q.each(row, func(event.Position) {
		if x, y, ok := c.pick(row); ok {
			a.add(x, y)
		}
	})
	return a.result(c.Call, f)
}

// blank returns an empty accumulator for a call from *spare, which it makes at need.
func (s *Set) blank(spare **State, index int) accumulator {
	if *spare == nil {
		*spare = s.New()
	}
	a := (*spare).accumulators[index]
	a.reset()
	return a
}

// each unpacks the events' rows into row in turn, oldest first.
func (q *Queue) each(row []event.Value, visit func(at event.Position)) {
	at, rest := q.front, q.rows.bytes()
	for i := range q.length {
		if i > 0 {
			rest = advance(&at, rest)
		}
		rest = unpackRow(row, rest)
		visit(at)
	}
}

// Export yields each event's position and arguments, oldest first.
func (q *Queue) Export(yield func(at event.Position, saved event.Value)) {
	row := make([]event.Value, len(q.set.args))
	q.each(row, func(at event.Position) { yield(at, event.OfList(event.CloneAll(row))) })
}

// Import adds an exported event at the back.
func (q *Queue) Import(at event.Position, saved event.Value) error {
	row, ok := itemsOf(saved, len(q.set.args))
	if !ok {
		return errMisfit
	}
	q.push(row, at)
	return nil
}

// unpackRow fills row from the front of src, and returns the rest.
func unpackRow(row []event.Value, src []byte) []byte {
	for i := range row {
		v, n := event.Unpack(src)
		row[i], src = v, src[n:]
	}
	return src
}

func appendDistance(dst []byte, from, to event.Position) []byte {
	dst = binary.AppendUvarint(dst, uint64(to.End.Time-from.End.Time))
	dst = binary.AppendUvarint(dst, to.End.Seq-from.End.Seq)
	return binary.AppendUvarint(dst, uint64(to.Ord^from.Ord)<<32|uint64(to.Rank^from.Rank))
}

// advance moves at by the distance at the front of src, and returns the rest.
func advance(at *event.Position, src []byte) []byte {
	elapsed, i := binary.Uvarint(src)
	messages, j := binary.Uvarint(src[i:])
	flips, k := binary.Uvarint(src[i+j:])
	at.End.Time += int64(elapsed)
	at.End.Seq += messages
	at.Rank ^= uint32(flips)
	at.Ord ^= uint32(flips >> 32)
	return src[i+j+k:]
}
