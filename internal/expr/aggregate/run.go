package aggregate

import (
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/expr"
)

// AddRun is Add for each of some events in turn, as the one in a slot of f.
// Where all arguments are just fields, it takes one aggregate at a time.
func (s *State) AddRun(f *expr.Frame, slot int, events []event.Event) {
	if !s.set.ofFields {
		for i := range events {
			f.Events[slot] = &events[i]
			s.Add(f)
		}
		return
	}
	for i, a := range s.accumulators {
		c := &s.set.calls[i]
		if c.x < 0 {
			for range events {
				a.add(event.Value{}, event.Value{})
			}
			continue
		}
		x, y := s.set.args[c.x].node.Index, s.set.args[c.y].node.Index
		if e, ok := a.(*extreme); ok && c.ofWords {
			eachValue(events, x, func(v event.Value) { e.addWord(v) })
		} else if m, ok := a.(summing); ok && c.ofWords {
			total := m.total()
			eachValue(events, x, func(v event.Value) { total.addWord(v) })
		} else {
			for j := range events {
				if fields := events[j].Fields; !fields[x].IsNull() && !fields[y].IsNull() {
					a.add(fields[x], fields[y])
				}
			}
		}
	}
}

func eachValue(events []event.Event, field int, add func(event.Value)) {
	for i := range events {
		if v := events[i].Fields[field]; !v.IsNull() {
			add(v)
		}
	}
}
