package clause

import (
	"github.com/weir-cep/weir/internal/engine/state"
	"github.com/weir-cep/weir/internal/plan"
)

// Hints is as a Head's.
func (p *Pipeline) Hints() (hints []state.Hint) {
	for _, s := range p.sources {
		add := func(cache state.Cache, index int) {
			hints = state.AppendHint(hints, s.Operand.Type.ID, s.Operand.Slot, s.Key, cache, index)
			// Where the head is one event, each is a match that looks here too.
			if join := p.rule.Join; join != nil && len(join.Leaves) == 1 && join.Leaves[0].Type != nil {
				o := join.Leaves[0].Operand
				hints = state.AppendHint(hints, o.Type.ID, o.Slot, p.rule.KeyFrom(o, s.Probe), cache, index)
			}
		}
		if s.events != nil {
			add(s.events, s.Index)
		}
		if s.Phase == plan.Watch {
			add(p.waiting.matches, s.watch)
		}
	}
	return append(hints, p.askHints...)
}
