package reference

import (
	"maps"
	"strings"

	"github.com/weir-cep/weir/internal/check"
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/graph/rdf"
	"github.com/weir-cep/weir/internal/graph/sparql"
)

type triple struct{ s, p, o rdf.Term }

// A graph is the log of all its changes, in order. What it holds at an instant
// is found by replaying them, and reasoning from nothing.
type graph struct {
	changes  []change
	versions map[int]*facts // by the number of changes applied
}

// A change is what one instant deletes and inserts.
type change struct {
	at                event.Instant
	deleted, inserted []triple
}

func (w *world) loadGraphs(graphs []*check.Graph) {
	w.graph.versions = map[int]*facts{}
	for _, g := range graphs {
		s := newScope(w, make([]check.Slot, 1))
		if g.Table != nil {
			for _, row := range w.history[g.Table.ID] {
				w.graph.update(event.Dawn, false, instantiate(s.withEvent(0, row), g.Triples, g.Params, nil))
			}
		} else if g.Triples != nil {
			w.graph.update(event.Dawn, false, instantiate(s, g.Triples, nil, nil))
		}
	}
}

func (g *graph) update(at event.Instant, deletes bool, triples []triple) {
	if len(g.changes) == 0 || g.changes[len(g.changes)-1].at != at {
		g.changes = append(g.changes, change{at: at})
	}
	if c := &g.changes[len(g.changes)-1]; deletes {
		c.deleted = append(c.deleted, triples...)
	} else {
		c.inserted = append(c.inserted, triples...)
	}
}

// factsAt returns the graph as it stands at an instant.
func (w *world) factsAt(now event.Instant) *facts {
	stated, applied := map[triple]bool{}, 0
	for _, c := range w.graph.changes {
		if !c.at.Before(now) {
			break
		}
		applied++
		for _, t := range c.deleted {
			delete(stated, t)
		}
		for _, t := range c.inserted {
			stated[t] = true
		}
	}
	if w.graph.versions[applied] == nil {
		f := &facts{w: w, triples: stated, alias: map[rdf.Term]rdf.Term{}}
		for f.infer() || f.mergeAliases() {
		}
		w.graph.versions[applied] = f
	}
	return w.graph.versions[applied]
}

// instantiate fills in a template, and leaves out triples with a null term.
func instantiate(s *scope, t *sparql.Template, params []check.Param, vars map[string]int) []triple {
	term := func(n sparql.Node) rdf.Term {
		switch n.Kind {
		case sparql.Parameter:
			return rdf.Of(s.eval(params[n.Index]))
		case sparql.Variable:
			return rdf.Of(s.frame.Values[vars[t.Vars[n.Index].Name]])
		default:
			return n.Term.Canonical()
		}
	}
	var triples []triple
	for _, pattern := range t.Triples {
		if made := (triple{term(pattern.S), term(pattern.P), term(pattern.O)}); !made.s.IsZero() && !made.p.IsZero() && !made.o.IsZero() {
			triples = append(triples, made)
		}
	}
	return triples
}

// facts are the triples of one version of the graph, with all that follows
// from them. Property chains and blank nodes are left out.
type facts struct {
	w       *world
	triples map[triple]bool
	alias   map[rdf.Term]rdf.Term // to a lesser name of the same thing
}

var (
	isA           = rdf.IRI(rdf.Type)
	subClassOf    = rdf.IRI(rdf.RDFS + "subClassOf")
	subPropertyOf = rdf.IRI(rdf.RDFS + "subPropertyOf")
	sameAs        = rdf.IRI(rdf.OWL + "sameAs")
)

// infer adds what follows from any two triples, and reports whether that is new.
func (f *facts) infer() bool {
	before := maps.Clone(f.triples)
	f.w.spend(len(before) * len(before) / 16)
	for a := range before {
		transitive := a.p == subClassOf || a.p == subPropertyOf || before[triple{a.p, isA, rdf.IRI(rdf.OWL + "TransitiveProperty")}]
		for b := range before {
			if transitive && b.p == a.p && b.s == a.o {
				f.triples[triple{a.s, a.p, b.o}] = true
			}
			for _, t := range follows(a, b) {
				if !t.s.IsLiteral() {
					f.triples[t] = true
				}
			}
		}
	}
	return len(f.triples) > len(before)
}

// follows returns what a triple of the schema says, given a fact.
func follows(schema, fact triple) []triple {
	switch name := schema.p.Text; {
	case name == rdf.OWL+"equivalentClass":
		return []triple{{schema.s, subClassOf, schema.o}, {schema.o, subClassOf, schema.s}}
	case name == rdf.OWL+"equivalentProperty":
		return []triple{{schema.s, subPropertyOf, schema.o}, {schema.o, subPropertyOf, schema.s}}
	case schema.p == subClassOf && fact.p == isA && fact.o == schema.s:
		return []triple{{fact.s, isA, schema.o}}
	case name == rdf.OWL+"inverseOf" && fact.p == schema.o && fact.p != schema.s:
		return []triple{{fact.o, schema.s, fact.s}}
	case fact.p != schema.s:
		return nil
	case name == rdf.OWL+"inverseOf":
		return []triple{{fact.o, schema.o, fact.s}}
	case schema.p == subPropertyOf:
		return []triple{{fact.s, schema.o, fact.o}}
	case name == rdf.RDFS+"domain":
		return []triple{{fact.s, isA, schema.o}}
	case name == rdf.RDFS+"range":
		return []triple{{fact.o, isA, schema.o}}
	case schema.p == isA && schema.o.Text == rdf.OWL+"SymmetricProperty":
		return []triple{{fact.o, fact.p, fact.s}}
	}
	return nil
}

// mergeAliases gives one pair of aliases the lesser name, if there is a pair.
func (f *facts) mergeAliases() bool {
	for t := range f.triples {
		if t.p != sameAs || t.s == t.o || !t.o.IsIRI() {
			continue
		}
		if strings.Compare(t.s.Text, t.o.Text) < 0 {
			t.s, t.o = t.o, t.s
		}
		f.alias[t.s] = t.o
		renamed := map[triple]bool{}
		for u := range f.triples {
			renamed[triple{f.name(u.s), f.name(u.p), f.name(u.o)}] = true
		}
		f.triples = renamed
		return true
	}
	return false
}

// name returns the least of a term's aliases.
func (f *facts) name(t rdf.Term) rdf.Term {
	if lesser, ok := f.alias[t]; ok {
		return f.name(lesser)
	}
	return t
}
