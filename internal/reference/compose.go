package reference

import (
	"slices"

	"github.com/weir-cep/weir/internal/check"
	"github.com/weir-cep/weir/internal/event"
)

// A composition is an `on` head. For each arriving event it tries every way to
// fill the operands from all events so far.
type composition struct {
	*rule
	on     *check.On
	ticks  map[*check.Operand][]*event.Event
	used   map[filling]bool // a nil operand stands for all
	choice []check.Clause
}

// A filling is an event in the place of an operand.
type filling struct {
	operand *check.Operand
	event   *event.Event
}

func newComposition(r *rule, on *check.On) *composition {
	c := &composition{rule: r, on: on, ticks: map[*check.Operand][]*event.Event{}, used: map[filling]bool{}, choice: choiceClauses(r.Rule)}
	for i, o := range on.Operands() {
		if o.Clock == nil {
			continue
		}
		for t := o.Clock.Next(r.w.first); t <= r.w.last; t = o.Clock.Next(t) {
			at := event.ClosingOf(t)
			c.ticks[o] = append(c.ticks[o], &event.Event{Position: event.Position{End: at, Ord: uint32(i)}, Start: at, Type: event.NoType})
			r.w.spend(1)
			r.w.visit(at)
		}
	}
	return c
}

func (c *composition) eventsOf(o *check.Operand) []*event.Event {
	if o.Clock != nil {
		return c.ticks[o]
	}
	return c.w.history[o.Type.ID]
}

func (c *composition) step() []*match {
	var arrivals []*event.Event
	for _, o := range c.on.Operands() {
		for _, e := range c.eventsOf(o) {
			if e.End == c.w.now {
				arrivals = append(arrivals, e)
			}
		}
	}
	var chosen []*match
	for _, e := range inOrder(arrivals) {
		chosen = append(chosen, c.consume(c.completedBy(e), e)...)
	}
	return chosen
}

// completedBy returns the matches whose last event is e, oldest first.
func (c *composition) completedBy(e *event.Event) []*match {
	var matches []*match
	for _, way := range c.ways(c.on, e) {
		if slices.Contains(eventsIn(way), e) {
			if m := c.bind(way); m != nil {
				matches = append(matches, m)
			}
		}
	}
	slices.SortStableFunc(matches, oldestFirst)
	// The same events under the same names are one match.
	return slices.CompactFunc(matches, func(a, b *match) bool { return oldestFirst(a, b) == 0 })
}

// ways returns every way to fill a part of the head from the events up to last.
func (c *composition) ways(on *check.On, last *event.Event) (all [][]filling) {
	switch on.Op {
	case check.OnOperand:
		for _, e := range c.eventsOf(on.Operand) {
			f := filling{on.Operand, e}
			if byPosition(e, last) <= 0 && c.fits(e.Start, last.End) && !c.used[f] && !c.used[filling{nil, e}] {
				all = append(all, []filling{f})
			}
		}
	case check.OnOr:
		all = c.pick(on.Parts, 1, last)
	case check.OnAnd:
		all = c.pick(on.Parts, len(on.Parts), last)
	case check.OnAny:
		all = c.pick(on.Parts, on.Count, last)
	case check.OnThen:
		all = c.ways(on.Parts[0], last)
		for _, part := range on.Parts[1:] {
			all = c.join(all, c.ways(part, last), func(left, right []*event.Event) bool {
				_, end := extent(left)
				start, _ := extent(right)
				return end.Before(start)
			})
		}
	}
	return all
}

// pick returns the ways to fill exactly n of the parts, with different events.
func (c *composition) pick(parts []*check.On, n int, last *event.Event) [][]filling {
	if n == 0 {
		return [][]filling{nil}
	}
	if len(parts) < n {
		return nil
	}
	with := c.join(c.ways(parts[0], last), c.pick(parts[1:], n-1, last), func(left, right []*event.Event) bool {
		return !slices.ContainsFunc(left, func(e *event.Event) bool { return slices.Contains(right, e) })
	})
	return append(with, c.pick(parts[1:], n, last)...)
}

func (c *composition) join(lefts, rights [][]filling, agree func(left, right []*event.Event) bool) (all [][]filling) {
	c.w.spend(len(lefts) * len(rights))
	for _, left := range lefts {
		for _, right := range rights {
			if agree(eventsIn(left), eventsIn(right)) {
				all = append(all, extended(left, right...))
			}
		}
	}
	return all
}

func eventsIn(way []filling) []*event.Event {
	events := make([]*event.Event, len(way))
	for i, f := range way {
		events[i] = f.event
	}
	return events
}

// bind returns the match that a way is, or nil if its keys or conditions fail.
func (c *composition) bind(way []filling) *match {
	s := c.empty
	for _, f := range slices.Backward(way) {
		s = s.withEvent(f.operand.Slot, f.event)
		if f.operand.Key != nil {
			s = s.withKey(c.Keys, s.evalAll(f.operand.Key))
		}
	}
	if slices.ContainsFunc(way, func(f filling) bool { return !s.admits(c.Keys, f.operand, f.event) }) {
		return nil
	}
	m := &match{scope: s, own: inOrder(eventsIn(way))}
	m.age = m.own
	m.start, m.end = extent(m.own)
	for _, o := range c.on.Operands() {
		if c.Slots[o.Slot].Name != "" {
			m.named = append(m.named, s.frame.Events[o.Slot])
		}
	}
	return m
}
