package load

import (
	"github.com/weir-cep/weir/internal/diagnose"
	"github.com/weir-cep/weir/internal/expr"
)

// Explain describes the plan, and then each codebook that the rules use.
func (p *Program) Explain() string {
	text, seen := p.Plan.Explain(), map[string]bool{}
	for _, predicate := range p.causalPredicates() {
		if iri := predicate.Value.Text(); !seen[iri] {
			seen[iri] = true
			text += "\n" + diagnose.Explain(p.Data.Graph.Reader(), predicate.Value, p.Plan.Program.Prefixes)
		}
	}
	return text
}

// causalPredicates returns the constant of each call of diagnose.
func (p *Program) causalPredicates() (predicates []*expr.Node) {
	for _, rule := range p.Plan.Program.Rules {
		for _, call := range rule.Extended {
			if call.Func == diagnose.Aggregate {
				predicates = append(predicates, call.Constants[0])
			}
		}
	}
	return predicates
}
