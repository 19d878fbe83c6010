package remote

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weir-cep/weir/internal/graph"
	"github.com/weir-cep/weir/internal/graph/rdf"
	"github.com/weir-cep/weir/internal/graph/sparql"
)

// Subgraphs and their filter factors follow chapter 8 of Kia Teymourian's thesis
// "A Framework for Knowledge-Based Complex Event Processing": its Algorithm 1, and
// its equations 8.1 to 8.4. The thesis adds "similar" subgraphs for subclasses and
// aliases; here the reasoner finds those as it follows a hop.

// A subgraph is the hops from a root to a leaf. A value for which it has no
// solution cannot be in a solution of the root's part.
type subgraph struct {
	hops []*hop
	// test is whether it has a solution that passes the filters within it.
	test   graph.Question
	factor float64
	// slow marks what the two-phase plan fetches ahead.
	slow bool
}

// split adds to a root the subgraphs that go on from p, to which chain leads.
func (r *route) split(start *root, p *point, chain []*hop) {
	leaf := true
	for _, h := range p.hops {
		if h.part == start.part {
			leaf = false
			r.split(start, &h.to, append(slices.Clip(chain), h))
		}
	}
	if !leaf || chain == nil {
		return
	}
	var triples sparql.Basic
	for _, h := range chain {
		triples = append(triples, h.Triple)
	}
	alone := &sparql.Pattern{Names: r.pattern.Names, Group: &sparql.Group{Elements: []sparql.Element{triples}, Filters: start.part.Filters}}
	test := graph.Question{Pattern: alone.Around(sparql.Set{start.name: true}), Given: []sparql.Name{start.name}}
	start.subgraphs = append(start.subgraphs, &subgraph{hops: chain, test: test})
}

func (s *subgraph) leaf() sparql.Node { return s.hops[len(s.hops)-1].farEnd() }

// form is the same for subgraphs that differ only in their names.
func (s *subgraph) form() string {
	text := s.leaf().Term.String()
	for _, h := range s.hops {
		text += fmt.Sprint(h.back, h.predicates())
	}
	return text
}

// Statistics is what an endpoint says of its graph. The zero value knows nothing.
type Statistics struct {
	Triples    int64
	Predicates map[string]Usage
}

// Usage is how many triples have a predicate, and how many subjects those have.
type Usage struct{ Triples, Subjects int64 }

// matching is equation 8.1. It grows as a predicate gets rarer.
func (s *Statistics) matching(predicate string) float64 {
	own := float64(max(s.Predicates[predicate].Triples, 1))
	all, reasoning := max(float64(s.Triples), own+1), 0.0
	if predicate == rdf.Type || isAxiom(predicate) {
		reasoning = 1
	}
	return 2 / (reasoning*own/(all-own) + own/all)
}

// filterFactor is equation 8.4. The repetition is the share of a rule's subgraphs that
// have the form of s.
func (s *subgraph) filterFactor(stats *Statistics, intersects bool, repetition float64) float64 {
	matching, results := 1.0, 1.0
	for _, h := range s.hops {
		for _, p := range h.predicates() {
			matching = max(matching, stats.matching(p))
			if u := stats.Predicates[p]; u.Subjects > 0 {
				results *= float64(u.Triples) / float64(u.Subjects)
			}
		}
	}
	factor := repetition * matching / results
	if s.leaf().Kind == sparql.Constant {
		factor *= 2
	}
	if intersects {
		factor *= 2
	}
	return factor
}

// rank orders the subgraphs of each root by their filter factors, highest first.
func rank(routes []*route, stats *Statistics) {
	forms, total := map[string]float64{}, 0.0
	for _, r := range routes {
		for _, start := range r.roots {
			for _, s := range start.subgraphs {
				forms[s.form()]++
				total++
			}
		}
	}
	for _, r := range routes {
		for _, start := range r.roots {
			for _, s := range start.subgraphs {
				s.factor = s.filterFactor(stats, r.intersects(start, s), forms[s.form()]/total)
			}
			slices.SortStableFunc(start.subgraphs, func(a, b *subgraph) int { return cmp.Compare(b.factor, a.factor) })
		}
	}
}

// intersects reports whether a subgraph has a node in common with another root.
func (r *route) intersects(own *root, s *subgraph) bool {
	others := sparql.Set{}
	for _, start := range r.roots {
		if start.name == own.name {
			continue
		}
		others[start.name] = true
		for _, other := range start.subgraphs {
			for _, h := range other.hops {
				others.Add(h.farEnd())
			}
		}
	}
	return slices.ContainsFunc(s.hops, func(h *hop) bool { return others[h.farEnd().Name()] })
}

// markSlow takes classes, places and other named things to change slowly, and
// values not to. A root without a subgraph that ends in one has its best instead.
func (r *route) markSlow() {
	for _, start := range r.roots[:len(r.given)] {
		found := false
		for _, s := range start.subgraphs {
			s.slow = s.leaf().Term.IsIRI()
			found = found || s.slow
		}
		if !found && len(start.subgraphs) > 0 {
			start.subgraphs[0].slow = true
		}
	}
}
