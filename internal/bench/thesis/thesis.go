// Package thesis redoes the experiments of chapters 8 and 9 of Kia Teymourian's
// thesis "A Framework for Knowledge-Based Complex Event Processing" against a
// Virtuoso of its own, and prints weir's figures beside the thesis's.
package thesis

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	"github.com/weir-cep/weir/internal/bench/virtuoso"
	"github.com/weir-cep/weir/internal/connect/endpoint"
	"github.com/weir-cep/weir/internal/graph/remote"
)

// Parts has the names of the experiments. The first two count, and the others time.
var Parts = []string{"factors", "savings", "rewrite", "plans"}

type lab struct {
	out    io.Writer
	events int
	server *virtuoso.Server
	stars  site
}

// Run does some of the Parts with so many events. It fails if a plan's detections
// differ from the embedded graph's.
func Run(ctx context.Context, out io.Writer, parts []string, events int) (err error) {
	l := &lab{out: out, events: events}
	experiments := []func(context.Context) error{l.factors, l.savings, l.rewrite, l.plans}
	for _, part := range parts {
		if !slices.Contains(Parts, part) {
			return fmt.Errorf("there is no part %q: choose from %v", part, Parts)
		}
	}
	if events < companies {
		return fmt.Errorf("it takes at least %d events", companies)
	}
	if l.server, err = virtuoso.Start(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.server.Stop()) }()
	if l.stars, err = l.publish(ctx, "stars", starGraph()); err != nil {
		return err
	}
	fmt.Fprintf(out, "%d companies, %d events in batches of %[1]d, %[3]d triples\n", companies, events, l.stars.embedded.Len())
	for _, part := range parts {
		if err := experiments[slices.Index(Parts, part)](ctx); err != nil {
			return err
		}
	}
	return nil
}

var explainedStep = regexp.MustCompile(`filter factor (\S+):\n.*\?s <(\S+)>`)

// factors ranks the subgraphs of the largest star by the endpoint's own statistics.
func (l *lab) factors(context.Context) error {
	link, err := l.stars.link(shape{"", len(predicates), single}.rule(false), remote.Steps, true)
	if err != nil {
		return err
	}
	defer link.Close()
	text, err := link.Explain()
	fmt.Fprintln(l.out, "\nFilter factors, highest first (table 8.2; the graph is smaller, so only the order compares)")
	row(l.out, "predicate", "weir", "thesis")
	for _, step := range explainedStep.FindAllStringSubmatch(text, -1) {
		p := predicates[slices.IndexFunc(predicates, func(p predicate) bool { return p.iri() == step[2] })]
		row(l.out, p.name, step[1], p.factor)
	}
	return err
}

// savings counts results with caches off. The baseline fetches every property for every event.
func (l *lab) savings(ctx context.Context) error {
	fmt.Fprintln(l.out, "\nResults sent with caches off, and the share of them that `steps` saves (figure 8.11).")
	fmt.Fprintln(l.out, "With FILTERs in place of constants, all values of a predicate are fetched, as in the thesis.")
	row(l.out, "rule, patterns", "everything", "steps", "saved", "with FILTERs", "saved", "thesis, best")
	thesis := map[string]string{"star, 2": "60%", "star, 7": "90%"}
	for _, s := range []shape{
		{"star", 2, single}, {"star", 4, single}, {"star", 7, single},
		{"and", 3, "on a: Quote and b: Quote " + pair}, {"then", 3, "on a: Quote then b: Quote " + pair}, {"or", 3, either}, {"not", 3, negated},
	} {
		all, err1 := l.stars.run(ctx, s.rule(true), remote.Poll, false, l.events)
		steps, err2 := l.stars.run(ctx, s.rule(false), remote.Steps, false, l.events)
		filtered, err3 := l.stars.run(ctx, s.rule(true), remote.Steps, false, l.events)
		if err := errors.Join(err1, err2, err3); err != nil {
			return err
		}
		saved := func(o outcome) string { return fmt.Sprintf("%.1f%%", 100-100*float64(o.results)/float64(all.results)) }
		name := fmt.Sprint(s.name, ", ", s.patterns)
		row(l.out, name, all.results, steps.results, saved(steps), filtered.results, saved(filtered), thesis[name])
	}
	return nil
}

// rewrite is figure 9.5, which has ten times the events of the other experiments.
func (l *lab) rewrite(ctx context.Context) error {
	fmt.Fprintln(l.out, "\n`rewrite` with `then`, as the results grow (figure 9.5, where the thesis's rate falls")
	fmt.Fprintln(l.out, "throughout; its best for any rewritten query is 28,000 events/s). Rates are the best of 3.")
	row(l.out, "results", "fetch s", "events/s", "embedded", "ratio")
	text, events := rule("on a: Quote then b: Quote  within 10ms  know { $a.company a ex:Listed . $b.company a ex:Listed }  emit a.company"), 10*l.events
	for _, results := range []int{4000, 22_000, 44_000, 88_000} {
		s, err := l.publish(ctx, fmt.Sprint("listed", results), listedGraph(results))
		if err != nil {
			return err
		}
		var fetches, ours, embedded []time.Duration
		for range 3 {
			o, err1 := s.run(ctx, text, remote.Rewrite, true, events)
			e, err2 := s.runEmbedded(text, events)
			if err := errors.Join(err1, err2); err != nil {
				return err
			}
			fetches, ours, embedded = append(fetches, o.start), append(ours, o.run), append(embedded, e.run)
		}
		a, b := float64(events)/slices.Min(ours).Seconds(), float64(events)/slices.Min(embedded).Seconds()
		row(l.out, results, decimal(slices.Min(fetches).Seconds()), int(a), int(b), decimal(a/b))
	}
	return nil
}

func decimal(x float64) string { return fmt.Sprintf("%.2f", x) }

// plans times each plan as users get it, from its first query to its last detection.
func (l *lab) plans(ctx context.Context) error {
	fmt.Fprintln(l.out, "\nSeconds for each plan with the default options, its start included")
	var names []any
	for _, plan := range endpoint.Plans {
		names = append(names, plan)
	}
	row(l.out, "rule, patterns", append(names, "auto / best")...)
	for _, s := range []shape{{"star", 2, single}, {"star", 7, single}, {"then", 3, "on a: Quote then b: Quote " + pair}, {"or", 3, either}, {"not", 3, negated}} {
		var seconds []float64
		var cells []any
		for _, plan := range endpoint.Plans {
			o, err := l.stars.run(ctx, s.rule(false), plan, true, l.events)
			if err != nil {
				return err
			}
			seconds, cells = append(seconds, (o.start+o.run).Seconds()), append(cells, decimal((o.start+o.run).Seconds()))
		}
		row(l.out, fmt.Sprint(s.name, ", ", s.patterns), append(cells, decimal(seconds[0]/slices.Min(seconds[1:])))...) // auto is first
	}
	return nil
}
