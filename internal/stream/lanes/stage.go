package lanes

import (
	"math/bits"

	"github.com/weir-cep/weir/internal/engine"
	"github.com/weir-cep/weir/internal/engine/clause"
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/plan"
)

// A stage is the lanes of one planned stage.
type stage struct {
	lanes []*lane
	// keys has, by type, how an event's lane is chosen. It is nil for a single lane.
	keys []key
}

type key struct {
	read   bool
	fields []int
}

// A lane is a copy of a stage's rules, with the state of some of the keys.
type lane struct {
	*engine.Stage
	batch    []event.Event
	frontier event.Instant
	// detected has what the batch gave, in order. It borrows the arena.
	detected []clause.Detection
	arena    event.Arena
	// Lanes run on different cores, so they must not share a cache line.
	_ [64]byte
}

func newStage(p *plan.Plan, planned *plan.Stage, world *engine.World, workers int, readLater []bool) *stage {
	s := &stage{lanes: make([]*lane, 1)}
	if planned.Keys != nil {
		s.lanes, s.keys = make([]*lane, workers), make([]key, len(p.Program.Types))
		for t, fields := range planned.Keys {
			s.keys[t] = key{read: true, fields: fields}
		}
	}
	for i := range s.lanes {
		l := &lane{}
		l.Stage = engine.NewStage(p, planned.Rules, world, func(d *clause.Detection) {
			if !d.Silent || readLater != nil && readLater[d.Type] {
				l.keep(d)
			}
		})
		s.lanes[i] = l
	}
	return s
}

func (s *stage) laneOf(hash uint64) *lane {
	i, _ := bits.Mul64(hash, uint64(len(s.lanes)))
	return s.lanes[i]
}

// deal gives each lane its share of a batch.
func (s *stage) deal(batch []event.Event, frontier event.Instant) {
	for _, l := range s.lanes {
		l.batch, l.frontier = l.batch[:0], frontier
	}
	if s.keys == nil {
		s.lanes[0].batch = batch
		return
	}
	for i := range batch {
		e := &batch[i]
		if e.Type == event.NoType || !s.keys[e.Type].read {
			continue
		}
		var hash uint64
		fields := s.keys[e.Type].fields
		if len(fields) == 0 {
			hash = event.Spread(0, event.OfInt(int64(i/worthWaking)))
		}
		for _, field := range fields {
			hash = event.Spread(hash, e.Fields[field])
		}
		l := s.laneOf(hash)
		l.batch = append(l.batch, *e)
	}
}

func (l *lane) run() {
	l.detected = l.detected[:0]
	l.arena.Reset()
	l.Push(l.batch)
	l.Advance(l.frontier)
}

func (l *lane) keep(d *clause.Detection) {
	kept := clause.Detection{Event: d.Event, Order: l.arena.Bytes(len(d.Order)), Silent: d.Silent}
	kept.Fields = l.arena.OwnAll(d.Fields)
	copy(kept.Order, d.Order)
	l.detected = append(l.detected, kept)
}
