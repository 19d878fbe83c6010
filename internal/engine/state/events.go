package state

import (
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/expr"
)

// A Shape is the part of an event type that one rule reads, and so keeps.
type Shape struct {
	Schema *event.Schema // nil for a tick
	Fields []int
}

// Width returns how many bytes a value of this kind usually packs into.
func Width(k event.Kind) int {
	switch k {
	case event.String, event.Any:
		return 20
	case event.IRI, event.List, event.Record:
		return 48
	default:
		return 9
	}
}

// Width returns how many bytes an event's kept fields usually pack into.
func (s Shape) Width() int {
	width := 0
	for _, i := range s.Fields {
		width += Width(s.Schema.Fields[i].Type.Kind)
	}
	return width
}

// Holder returns an event of this shape to Unpack into.
func (s Shape) Holder() *event.Event {
	if s.Schema == nil {
		return &event.Event{Type: event.NoType}
	}
	return &event.Event{Type: s.Schema.ID, Fields: make([]event.Value, len(s.Schema.Fields))}
}

// Pack appends the kept fields of e.
func (s Shape) Pack(dst []byte, e *event.Event) []byte {
	for _, i := range s.Fields {
		dst = event.AppendPacked(dst, e.Fields[i])
	}
	return dst
}

// Unpack sets the kept fields of a holder, which then borrows src, and returns
// the rest of src.
func (s Shape) Unpack(holder *event.Event, src []byte) []byte {
	for _, i := range s.Fields {
		v, n := event.Unpack(src)
		holder.Fields[i], src = v, src[n:]
	}
	return src
}

// A Key is the expressions whose values an index hashes.
type Key []expr.Eval

// CompileKey compiles the expressions of a key.
func CompileKey(nodes []*expr.Node) Key {
	key := make(Key, len(nodes))
	for i, n := range nodes {
		key[i] = expr.Compile(n)
	}
	return key
}

// Hash hashes the key's values. It is not ok if one is null, since then
// nothing equals the key.
func (k Key) Hash(f *expr.Frame) (hash uint64, ok bool) {
	for _, eval := range k {
		v := eval(f)
		if v.IsNull() {
			return 0, false
		}
		hash = event.Hash(hash, v)
	}
	return hash, true
}

// Append appends the key's values.
func (k Key) Append(dst []event.Value, f *expr.Frame) []event.Value {
	for _, eval := range k {
		dst = append(dst, eval(f))
	}
	return dst
}

// Equals reports whether the key has these values.
func (k Key) Equals(f *expr.Frame, values []event.Value) bool {
	for i, eval := range k {
		if !event.Equal(eval(f), values[i]) {
			return false
		}
	}
	return true
}

// When is the header of a stored event.
type When struct {
	event.Position
	Start event.Instant
}

// Events is the stored events of one operand, in stream order.
type Events struct {
	*Store[When]
	Shape Shape
	// Keys has each index's key, over the event in Slot.
	Keys []Key
	Slot int

	packed []byte
	hashes []uint64
}

// NewEvents returns an empty store with an index for each list of expressions.
func NewEvents(shape Shape, slot int, indexes [][]*expr.Node) *Events {
	s := &Events{
		Store: NewStore[When](len(indexes), shape.Width()),
		Shape: shape, Slot: slot, hashes: make([]uint64, len(indexes)),
	}
	for _, nodes := range indexes {
		s.Keys = append(s.Keys, CompileKey(nodes))
	}
	return s
}

// Keep stores the event in the frame's Slot.
func (s *Events) Keep(f *expr.Frame) Row {
	e := f.Events[s.Slot]
	for i, key := range s.Keys {
		s.hashes[i], _ = key.Hash(f) // no look-up asks for a null key
	}
	s.packed = s.Shape.Pack(s.packed[:0], e)
	return s.Add(When{Position: e.Position, Start: e.Start}, s.packed, s.hashes)
}

// Load reads a row into a holder of the store's shape, which borrows the row.
func (s *Events) Load(r Row, holder *event.Event) *event.Event {
	when := s.Header(r)
	holder.Position, holder.Start = when.Position, when.Start
	s.Shape.Unpack(holder, s.Data(r))
	return holder
}

// Expire removes the events that ended before time cut, and returns the end of
// the oldest that is left, or event.Forever.
func (s *Events) Expire(cut int64) int64 {
	cold := s.Oldest()
	for r := cold; r != 0; r = s.Oldest() {
		if end := s.Header(r).End.Time; end >= cut {
			return end
		}
		if r == cold && s.Len() > Large {
			cold = s.warmOldest(r, 16)
		}
		s.Remove(r)
	}
	return event.Forever
}

// Export yields each event as an item of the part, under its values of key.
func (s *Events) Export(part string, key Key, f *expr.Frame, yield func(Item)) {
	holder := s.Shape.Holder()
	f.Events[s.Slot] = holder
	for r := s.Oldest(); r != 0; r = s.Next(Arrival, r) {
		s.Load(r, holder)
		yield(Item{
			Part: part, At: holder.Position, Key: event.CloneAll(key.Append(nil, f)),
			Data: OfEvent(holder, s.Shape.Schema),
		})
	}
	f.Events[s.Slot] = nil
}

// Import stores an exported event.
func (s *Events) Import(item Item, f *expr.Frame) {
	e := ToEvent(item.Data, s.Shape.Schema)
	f.Events[s.Slot] = &e
	s.Keep(f)
	f.Events[s.Slot] = nil
}
