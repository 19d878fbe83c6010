package reason

import (
	"math/bits"

	"github.com/weir-cep/weir/internal/graph/store"
)

// verdicts remembers whether a route leads from one node to another. Different
// questions test the same node again and again, for its class above all. It
// keeps no traces, so it serves only a graph that has never changed.
type verdicts []verdict

// A verdict takes the place of any other with the same hash.
type verdict struct {
	from, to ID
	step     uint32
	leads    bool
}

const maxVerdicts = 1 << 18

// verdictOn returns where the verdict belongs, or nil if it must not be kept.
func (r *Reasoner) verdictOn(first *step, from, to ID) *verdict {
	if r.g.stamps != nil || r.sources != nil || r.Watch != nil || max(from, to) >= store.Foreign {
		return nil
	}
	if r.verdicts == nil {
		r.verdicts = make(verdicts, min(maxVerdicts, 1<<bits.Len(uint(r.g.Store.Len()))))
	}
	return &r.verdicts[int(keyOf(uint64(first.id), from, to).slot())&(len(r.verdicts)-1)]
}
