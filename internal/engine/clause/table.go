package clause

import (
	"sync"

	"github.com/weir-cep/weir/internal/engine/state"
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/expr"
)

// Tables holds the tables' rows, and indexes them once for all lanes and engines.
type Tables struct {
	rows    map[event.TypeID][]event.Event
	indexed sync.Map // from *plan.Step to *state.Events
}

// NewTables returns the tables that have these rows.
func NewTables(rows map[event.TypeID][]event.Event) *Tables { return &Tables{rows: rows} }

func (t *Tables) index(s *source, shape state.Shape) *state.Events {
	if known, ok := t.indexed.Load(s.Step); ok {
		return known.(*state.Events)
	}
	f := expr.NewFrame(len(s.pipeline.rule.Frame), &event.Arena{}, &expr.Warnings{})
	store := state.NewEvents(shape, s.Operand.Slot, s.Store.Indexes)
	for i, row := range t.rows[s.Operand.Type.ID] {
		row.Position, row.Start = event.Position{Ord: uint32(i)}, event.Instant{}
		if f.Events[s.Operand.Slot] = &row; s.filter(f) {
			store.Keep(f)
		}
		f.Scratch.Reset()
	}
	t.indexed.Store(s.Step, store)
	return store
}
