package history

import (
	"github.com/weir-cep/weir/internal/engine"
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/plan"
	"github.com/weir-cep/weir/internal/sample"
)

// Shed is what an overloaded server keeps from the rules, of the events that a
// record releases. The record itself is whole, so other questions see them all.
type Shed struct {
	Share   float64 `json:"share"`
	Inexact bool    `json:"inexact,omitempty"`
}

func (r *Record) shed() Shed {
	switch {
	case r.Messages != nil:
		return r.Messages.Shed
	case r.Advance != nil:
		return r.Advance.Shed
	}
	return Shed{}
}

// shedding is an engine that is kept from some of its events.
type shedding struct {
	*engine.Engine
	plan *plan.Plan
	Shed
	// shedders has one for each value of Inexact, or nil where nothing may be dropped.
	shedders map[bool]*sample.Shedder
	count    *int64
}

func (s *shedding) Push(events []event.Event) {
	if s.Share > 0 {
		shedder, known := s.shedders[s.Inexact]
		if !known {
			if scheme, err := sample.NewEventScheme(s.plan, s.Inexact); err == nil {
				shedder = sample.NewShedder(scheme)
			}
			s.shedders[s.Inexact] = shedder
		}
		if shedder != nil {
			var count int64
			events, count = shedder.Shed(events, s.Share)
			*s.count += count
		}
	}
	s.Engine.Push(events)
}

// ShedEvents returns how many events this machine has kept from the rules.
func (m *Machine) ShedEvents() int64 { return m.shedEvents }
