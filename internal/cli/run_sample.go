package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weir-cep/weir/internal/engine"
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/load"
	"github.com/weir-cep/weir/internal/sample"
)

type sampleFlags struct {
	goal    string
	seed    uint64
	inexact bool
}

func (f *sampleFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.goal, "sample", "", "keep only a `SHARE`, as events=30% or detections=50%")
	flags.Uint64Var(&f.seed, "seed", 0, "with --sample, the `NUMBER` that decides which events are kept")
	flags.BoolVar(&f.inexact, "inexact", false, "with --sample, allow detections that the whole input would not give")
}

// A sampling is what --sample asks of a program. A nil one keeps all events.
type sampling struct {
	begin   func() *sample.Sampler
	sampler *sample.Sampler // of the pass at hand
}

func (f *sampleFlags) resolve(program *load.Program) (*sampling, error) {
	if *f == (sampleFlags{}) {
		return nil, nil
	}
	if f.goal == "" {
		return nil, errors.New("--seed and --inexact need --sample")
	}
	if program.Plan.Program.Remote {
		return nil, errors.New("--sample judges events by the graph, so it cannot be used with an endpoint: give --graph a file")
	}
	goal, err := sample.ParseGoal(f.goal)
	if err != nil {
		return nil, fmt.Errorf("--sample: %w", err)
	}
	scheme, err := sample.NewScheme(program.Plan, f.inexact)
	if err != nil {
		return nil, fmt.Errorf("--sample: %w\ngive every rule the same `by` key, so that whole keys can be dropped, or accept that with --inexact", err)
	}
	return &sampling{begin: func() *sample.Sampler { return sample.New(scheme, program.Data, goal, f.seed) }}, nil
}

// A sampled is an engine behind a sampler, if there is one.
type sampled struct {
	*engine.Engine
	sampler *sample.Sampler
}

func (s *sampled) Push(events []event.Event) {
	if s.sampler != nil {
		events = s.sampler.Sample(events)
	}
	s.Engine.Push(events)
}

// before begins a pass.
func (s *sampling) before(e *engine.Engine) *sampled {
	if s == nil {
		return &sampled{Engine: e}
	}
	s.sampler = s.begin()
	return &sampled{Engine: e, sampler: s.sampler}
}

func (s *sampling) report(a *app) {
	if s == nil || s.sampler.Seen == 0 {
		return
	}
	verdict := "every detection is one that the whole input gives"
	if risk := s.sampler.Risk(); risk != "" {
		verdict = "detections may be false, since " + risk
	}
	a.say("weir: the sample kept %d of %s (%.1f%%); %s", s.sampler.Kept, counted(s.sampler.Seen, "event"),
		100*float64(s.sampler.Kept)/float64(s.sampler.Seen), verdict)
}
