package clause

import (
	"encoding/binary"

	"github.com/weir-cep/weir/internal/check"
	"github.com/weir-cep/weir/internal/engine/state"
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/expr"
	"github.com/weir-cep/weir/internal/plan"
)

// A freezer packs what a waiting match needs of its frame into bytes. Half a
// million can wait at once, so instants are written as distances from the head's
// end, which are mostly zero.
type freezer struct {
	slots []frozenSlot
	// ranked is whether the head gives its matches positions of their own.
	ranked bool
	width  int
	packed []byte
}

type frozenSlot struct {
	plan.Frozen
	check.Slot
	// shapes has one for each type that the slot may hold, each with a holder.
	shapes  []state.Shape
	holders []*event.Event
	results results
}

// results is a group whose aggregates have been computed.
type results struct{ values []event.Value }

// Result implements expr.Group.
func (r *results) Result(_ *expr.Frame, index int) event.Value { return r.values[index] }

func newFreezer(rule *plan.Rule) freezer {
	const positionWidth = 8
	z := freezer{ranked: rule.Join == nil}
	if z.ranked {
		z.width = 4 * positionWidth
	}
	for _, frozen := range rule.Frozen {
		s := frozenSlot{Frozen: frozen, Slot: rule.Frame[frozen.Index]}
		s.results.values = make([]event.Value, len(s.Aggregates))
		z.width += len(s.Asked) * state.Width(event.Int)
		switch {
		case s.Kind == check.ValueSlot:
			z.width += state.Width(event.String)
		case s.Kind == check.EventSlot:
			for _, t := range rule.TypesIn(s.Index) {
				s.shapes = append(s.shapes, ShapeOf(rule, t))
			}
		case rule.Automaton != nil && rule.InHead(s.Index):
			s.shapes = []state.Shape{{}} // only the group's extent
		}
		widest := 0
		for _, shape := range s.shapes {
			s.holders, widest = append(s.holders, shape.Holder()), max(widest, positionWidth+shape.Width())
		}
		z.slots, z.width = append(z.slots, s), z.width+widest
	}
	return z
}

// freeze returns bytes that are valid until the next call.
func (z *freezer) freeze(f *expr.Frame, m *Match) []byte {
	dst := z.packed[:0]
	if z.ranked {
		for _, p := range [...]event.Position{m.Rank, m.First, m.Last} {
			dst = appendNear(dst, p, m.End)
		}
		dst = binary.AppendUvarint(dst, uint64(len(m.Own)))
		for _, p := range m.Own {
			dst = appendNear(dst, p, m.End)
		}
	}
	for i := range z.slots {
		s := &z.slots[i]
		if s.Kind == check.ValueSlot {
			dst = event.AppendPacked(dst, f.Values[s.Index])
		}
		if len(s.shapes) > 0 {
			dst = s.appendEvent(dst, f.Events[s.Index], m.End)
		}
		for _, index := range s.Asked {
			dst = event.AppendPacked(dst, f.Groups[s.Index].Result(f, index))
		}
	}
	z.packed = dst
	return dst
}

// shapeOf returns the index of the shape for an event in the slot.
func (s *frozenSlot) shapeOf(e *event.Event) int {
	for i, holder := range s.holders {
		if holder.Type == e.Type {
			return i
		}
	}
	return 0
}

func (s *frozenSlot) appendEvent(dst []byte, e *event.Event, near event.Instant) []byte {
	if e == nil {
		return append(dst, 0)
	}
	shape := s.shapeOf(e)
	dst = appendNear(binary.AppendUvarint(dst, uint64(1+shape)), e.Position, near)
	return s.shapes[shape].Pack(appendInstant(dst, e.Start, e.End), e)
}

// thaw undoes freeze. The frame then borrows src and the freezer.
func (z *freezer) thaw(src []byte, f *expr.Frame, m *Match) {
	in := reader(src)
	if z.ranked {
		m.Rank, m.First, m.Last = in.position(m.End), in.position(m.End), in.position(m.End)
		m.Own = m.Own[:0]
		for range in.unsigned() {
			m.Own = append(m.Own, in.position(m.End))
		}
	}
	for i := range z.slots {
		s := &z.slots[i]
		if s.Kind == check.ValueSlot {
			f.Values[s.Index] = in.value()
		}
		if len(s.shapes) > 0 {
			f.Events[s.Index] = s.readEvent(&in, m.End)
		}
		for _, index := range s.Asked {
			s.results.values[index], f.Groups[s.Index] = in.value(), &s.results
		}
	}
}

func (s *frozenSlot) readEvent(in *reader, near event.Instant) *event.Event {
	shape := in.unsigned()
	if shape == 0 {
		return nil
	}
	e := s.holders[shape-1]
	e.Position = in.position(near)
	e.Start = in.instant(e.End)
	*in = s.shapes[shape-1].Unpack(e, *in)
	return e
}

func appendInstant(dst []byte, i, near event.Instant) []byte {
	return binary.AppendVarint(binary.AppendVarint(dst, near.Time-i.Time), int64(near.Seq-i.Seq))
}

func appendNear(dst []byte, p event.Position, near event.Instant) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(appendInstant(dst, p.End, near), uint64(p.Rank)), uint64(p.Ord))
}

// A reader consumes frozen bytes.
type reader []byte

func (r *reader) unsigned() uint64 {
	n, size := binary.Uvarint(*r)
	*r = (*r)[size:]
	return n
}

func (r *reader) signed() int64 {
	n, size := binary.Varint(*r)
	*r = (*r)[size:]
	return n
}

func (r *reader) value() event.Value {
	v, size := event.Unpack(*r)
	*r = (*r)[size:]
	return v
}

func (r *reader) instant(near event.Instant) event.Instant {
	return event.Instant{Time: near.Time - r.signed(), Seq: near.Seq - uint64(r.signed())}
}

func (r *reader) position(near event.Instant) event.Position {
	return event.Position{End: r.instant(near), Rank: uint32(r.unsigned()), Ord: uint32(r.unsigned())}
}
