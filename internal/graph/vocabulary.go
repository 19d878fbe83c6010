package graph

import (
	"strings"

	"github.com/weir-cep/weir/internal/graph/rdf"
	"github.com/weir-cep/weir/internal/graph/store"
	"github.com/weir-cep/weir/internal/syntax"
)

// Mentions reports whether an IRI is in any stated triple, or has a meaning
// in reasoning and so may be in an inferred one.
func (g *Graph) Mentions(iri string) bool {
	id, _ := g.facts.Store.Find(rdf.IRI(iri))
	return id != 0
}

// Implies reports whether the graph's axioms infer, from triples of a predicate,
// triples of another.
func (g *Graph) Implies(predicate string) bool {
	id, _ := g.facts.Store.Find(rdf.IRI(predicate))
	return id != 0 && g.facts.Implies(id)
}

// Nearest returns the graph's predicate, or class, that an IRI is most likely a
// slip for, or "": one of the same local name in another namespace, or else one
// whose local name is spelled almost alike.
func (g *Graph) Nearest(iri string, class bool) string {
	namespace, local := splitIRI(iri)
	byLocal := map[string]string{}
	var locals []string
	for _, id := range g.vocabulary(class) {
		t := g.facts.Store.Term(id)
		if !t.IsIRI() || t.Text == iri {
			continue
		}
		space, name := splitIRI(t.Text)
		other, seen := byLocal[name]
		if !seen {
			locals = append(locals, name)
		}
		if !seen || space == namespace || other != namespace+name && t.Text < other {
			byLocal[name] = t.Text
		}
	}
	if same, ok := byLocal[local]; ok {
		return same
	}
	if near := syntax.Closest(local, locals); near != "" {
		return byLocal[near]
	}
	return ""
}

func splitIRI(iri string) (namespace, local string) {
	i := strings.LastIndexAny(iri, "#/:") + 1
	return iri[:i], iri[i:]
}

// vocabulary returns what the graph uses or declares as classes, or as predicates.
func (g *Graph) vocabulary(class bool) (ids []store.ID) {
	s := g.facts.Store
	subjectsOf, objectsOf := []store.ID{store.SubClassOf, store.EquivalentClass}, []store.ID{store.Type, store.Domain, store.Range}
	declaredAs := []string{rdf.RDFS + "Class", rdf.OWL + "Class"}
	if class {
		objectsOf = append(objectsOf, subjectsOf...)
	} else {
		ids = s.AppendPredicates(nil)
		objectsOf = []store.ID{store.SubPropertyOf, store.EquivalentProperty, store.InverseOf}
		subjectsOf = append([]store.ID{store.Domain, store.Range, store.PropertyChainAxiom}, objectsOf...)
		declaredAs = []string{rdf.RDF + "Property", rdf.OWL + "ObjectProperty", rdf.OWL + "DatatypeProperty"}
	}
	for _, p := range subjectsOf {
		ids = s.AppendStarts(ids, store.Link{P: p})
	}
	for _, p := range objectsOf {
		ids = s.AppendStarts(ids, store.Link{P: p, Back: true})
	}
	for _, iri := range declaredAs {
		kind, _ := s.Find(rdf.IRI(iri))
		ids = s.AppendNext(ids, store.Link{P: store.Type, Back: true}, kind)
	}
	return ids
}
