package engine

import (
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/graph"
)

// ChangeGraph applies a change from outside, which the instants after Now see.
// The program must have been compiled for a graph that changes.
func (e *Engine) ChangeGraph(c graph.Change) { e.world.graph.Apply(c) }

// Adopt adds the rules that s lacks from another run, which has read the same
// stream up to the same timestamp. The graph stays that of s.
func (s *Saved) Adopt(other *Saved) {
	for fingerprint, rule := range other.Rules {
		if _, has := s.Rules[fingerprint]; !has {
			s.Rules[fingerprint] = rule
		}
	}
	s.first, s.now, s.nextSeq = min(s.first, other.first), event.Later(s.now, other.now), max(s.nextSeq, other.nextSeq)
}
