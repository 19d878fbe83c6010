package cluster

import (
	"context"
	"time"

	"github.com/weir-cep/weir/internal/engine"
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/graph"
	"github.com/weir-cep/weir/internal/plan"
	"github.com/weir-cep/weir/internal/server"
	"github.com/weir-cep/weir/internal/stream/lanes"
)

// A partition runs its lanes of the rules. Its share of a frame's first round comes
// from the stamper, and that of each later round from the merger.
type partition struct {
	*role
	index   int
	shares  *reader
	answers *writer
	answer  []byte

	plan   *plan.Plan
	spread *lanes.Spread
	engine *engine.Engine

	// counts are those of the rules after the frame counted, at the time countedAt.
	counts    []server.RuleStatus
	counted   uint64
	countedAt time.Time
}

func (r *role) runPartition(ctx context.Context, from snapshot, index int) (err error) {
	p := &partition{role: r, index: index, answers: r.writer(r.frames, "frames", "answer", r.title)}
	if p.shares, err = r.follow(ctx, from.Place, "frames", "share", r.title); err != nil {
		return err
	}
	if from.Rules != "" {
		program, err := r.program(ctx, from.Rules)
		if err != nil {
			return err
		}
		p.install(program)
		if err := p.engine.Restore(from.Engine); err != nil {
			return err
		}
		from.Engine = nil
	}
	return r.followFrames(ctx, from, p)
}

func (p *partition) install(program *program) {
	p.plan = program.Plan
	p.spread, p.engine = lanes.NewSpread(program.Plan, program.Data, p.partitions, p.index)
}

// changeRules moves no state: a rule that stays has the same key as before.
func (p *partition) changeRules(next *program) error {
	old := p.engine
	if p.install(next); old == nil {
		return nil
	}
	saved, err := engine.ReadSnapshot(old.Snapshot())
	if err != nil {
		return err
	}
	return p.engine.Resume(saved)
}

func (p *partition) step(ctx context.Context, number uint64, f *frame) error {
	if f.first != event.Forever {
		p.engine.Reach(f.first, f.frontier)
		for round := range p.spread.Rounds() {
			if err := p.run(ctx, inRound(number, round), round, f); err != nil {
				return err
			}
		}
	}
	if len(f.change) == 0 {
		return nil
	}
	change, err := decode[graph.Change](f.change)
	p.engine.ChangeGraph(change)
	return err
}

func (p *partition) run(ctx context.Context, number uint64, round int, f *frame) (err error) {
	if !p.spread.Takes(round, p.index) {
		return nil
	}
	share := f.events
	if round > 0 {
		if share, err = p.shares.read(ctx, number, longestWait); err != nil {
			return err
		}
	}
	if p.answer, err = p.spread.Run(p.answer[:0], round, share, f.frontier); err != nil {
		return err
	}
	return p.answers.write(ctx, number, p.answer)
}

func (p *partition) fill(s *snapshot) { s.Engine = p.engine.Snapshot() }

func (p *partition) show() {
	if p.counted != p.progress.Frame && time.Since(p.countedAt) >= beatEvery {
		held := p.engine.Held()
		p.progress.Keys, p.progress.Held = held.Keys, held.Events
		p.counts = server.RuleStatuses(p.plan, p.engine.Counters(), p.engine.HeldByRule())
		p.counted, p.countedAt = p.progress.Frame, time.Now()
	}
	p.tell(p.counts)
}
