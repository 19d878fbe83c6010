package cluster

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/weir-cep/weir/internal/history"
	"github.com/weir-cep/weir/internal/plan"
	"github.com/weir-cep/weir/internal/server"
)

// Rules are stored once, with their tables and graphs, and named by their digest
// everywhere else. A worker compiles them once for all its roles.

type program struct {
	*history.Program
	digest string
}

// programs has the last few that were used.
type programs struct {
	mutex  sync.Mutex
	recent []*program
}

// add is for one who holds the mutex.
func (c *programs) add(p *history.Program) *program {
	const kept = 3
	added := &program{p, p.Rules.Digest()}
	c.recent = append([]*program{added}, c.recent[:min(len(c.recent), kept-1)]...)
	return added
}

func (w *Worker) program(ctx context.Context, digest string) (*program, error) {
	c := &w.programs
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if i := slices.IndexFunc(c.recent, func(p *program) bool { return p.digest == digest }); i >= 0 {
		return c.recent[i], nil
	}
	for {
		data, found, err := w.latest(ctx, "state", "rules", digest)
		if err != nil || found == 0 { // the replica that answered may be behind
			if !sleep(ctx, beatEvery/5) {
				return nil, ctx.Err()
			}
			continue
		}
		rules, err := decode[*history.Rules](data)
		if err != nil {
			return nil, fmt.Errorf("the stored rules cannot be read: %w", err)
		}
		p, err := rules.Compile()
		if err != nil {
			return nil, err
		}
		return c.add(p), nil
	}
}

// publish stores a program, and returns its digest.
func (w *Worker) publish(ctx context.Context, p *history.Program) (string, error) {
	w.programs.mutex.Lock()
	digest := w.programs.add(p).digest
	w.programs.mutex.Unlock()
	return digest, w.writer(w.state, "state", "rules", digest).write(ctx, 1, encode(p.Rules))
}

// followRules keeps Program at the rules that the stamper has in force.
func (w *Worker) followRules(ctx context.Context) {
	for known, first := w.Program().Rules.Digest(), true; sleep(ctx, beatEvery); {
		all, _ := w.members.alive()
		_, at := all.owner(stamperRole)
		if at.Rules != "" && at.Rules != known {
			p, err := w.program(ctx, at.Rules)
			if known = at.Rules; err != nil {
				w.log.Error("the cluster's rules cannot be run here", "error", err)
				continue
			}
			if w.inForce.Store(p.Program); first {
				w.log.Warn("the cluster has other rules than those on disk, and keeps them; SIGHUP puts those on disk in force")
			}
		}
		first = first && at.Rules == ""
	}
}

// Program implements server.Backend.
func (w *Worker) Program() *history.Program { return w.inForce.Load() }

// ChangeRules implements server.Backend. New rules begin with no state.
func (w *Worker) ChangeRules(ctx context.Context, next *history.Program, dryRun bool) (*history.Effect, error) {
	effect := history.EffectOf(w.Program(), next)
	for i := range effect.Warmed {
		if rule := &effect.Warmed[i]; rule.Over != "0s" {
			rule.Over, rule.Older = "0s", "a cluster keeps no history, so the rule begins with no state"
		}
	}
	if err := checkChange(w.Program(), next); err != nil || dryRun {
		return effect, err
	}
	patient, cancel := context.WithTimeout(ctx, giveUp)
	defer cancel()
	digest, err := w.publish(patient, next)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", server.ErrNotStored, err)
	}
	if _, err := w.request(ctx, &request{Rules: digest}); err != nil {
		return nil, err
	}
	w.inForce.Store(next)
	w.log.Info("the rules have changed", "kept", len(effect.Kept), "new", len(effect.Warmed), "removed", len(effect.Removed))
	return effect, nil
}

// checkChange refuses the changes that would have to move state between partitions.
func checkChange(old, next *history.Program) error {
	const fix = "start a cluster of another name with them"
	updates := func(r *plan.Rule) bool { return len(r.Updates) > 0 }
	if slices.ContainsFunc(old.Plan.Rules, updates) && !slices.ContainsFunc(next.Plan.Rules, updates) {
		return fmt.Errorf("%w: only one partition has the triples that rules have changed, so some rule must keep an `insert` or `delete`; or %s",
			server.ErrUnsupported, fix)
	}
	whole := map[string]bool{}
	for _, r := range old.Plan.Rules {
		whole[r.Fingerprint] = r.Split.Keys == nil
	}
	for _, r := range next.Plan.Rules {
		if was, kept := whole[r.Fingerprint]; kept && was != (r.Split.Keys == nil) {
			return fmt.Errorf("%w: the state of %s would have to move between partitions; rename that rule, or %s", server.ErrUnsupported, r.Name, fix)
		}
	}
	return nil
}
