package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/graph"
	"github.com/weir-cep/weir/internal/graph/rdf"
)

// Explain describes the codebook that a predicate gives in a graph.
func Explain(g graph.Source, predicate event.Value, prefixes map[string]string) string {
	e := &explainer{prefixes: prefixes}
	fmt.Fprintf(e, "codebook of %s, in the graph as it is loaded\n", e.join([]string{predicate.Text()}, ""))
	f := watch(g, predicate)
	f.refresh()
	var err error
	switch e.codebook, err = newCodebook(f.causality()); {
	case err != nil:
		fmt.Fprintf(e, "  none, so diagnose gives null: %v\n", err)
	case len(e.problems) == 0:
		fmt.Fprintf(e, "  empty: no problem leads to a symptom\n")
	default:
		e.explainCodes()
		e.explainRest()
	}
	return e.String()
}

type explainer struct {
	strings.Builder
	*codebook
	prefixes map[string]string
}

func (e *explainer) join(names []string, separator string) string {
	short := make([]string, len(names))
	for i, name := range names {
		short[i] = rdf.IRI(name).Shorten(e.prefixes)
	}
	return strings.Join(short, separator)
}

func (e *explainer) list(title string, names []string) {
	if len(names) > 0 {
		fmt.Fprintf(e, "  %s: %s\n", title, e.join(names, ", "))
	}
}

func (e *explainer) explainCodes() {
	fmt.Fprintf(e, "  lost or spurious alarms tolerated: %d\n", slices.Min(e.tolerances))
	for i, c := range e.codes.all {
		var symptoms []string
		for _, symptom := range c {
			symptoms = append(symptoms, e.nodes[symptom].symptoms[0])
		}
		e.list(fmt.Sprintf("%s (tolerates %d)", e.join(e.problems[i], " or "), e.tolerances[i]), symptoms)
	}
}

func (e *explainer) explainRest() {
	var uncaused, indirect, spare []string
	for i, n := range e.nodes {
		if len(n.names) > 1 {
			e.list("merged, as a cycle", n.names)
		}
		switch {
		case e.kept[i]:
		case len(e.full.with[i]) == 0:
			uncaused = append(uncaused, n.symptoms...)
		case n.direct:
			spare = append(spare, n.symptoms...)
		default:
			indirect = append(indirect, n.symptoms...)
		}
	}
	for _, problems := range e.problems {
		if len(problems) > 1 {
			e.list("no symptom tells these apart", problems)
		}
	}
	e.list("never found, for want of a symptom", e.silent)
	e.list("left out, since no problem leads to them", uncaused)
	e.list("left out, as indirect and not needed", indirect)
	e.list("left out, as not needed", spare)
}
