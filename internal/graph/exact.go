package graph

import (
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/graph/rdf"
	"github.com/weir-cep/weir/internal/graph/sparql"
)

// A value cannot say that a string had a language, or that a time was a date,
// yet a ?variable must stay the same term from one block to the next. So a
// variable travels as an exact value: the plain value if that tells the term,
// and otherwise a list of the plain value, the term's text and its type.

func exact(t rdf.Term) event.Value {
	v := t.Value()
	if t.Type == rdf.Resource || t.Type == rdf.XSDString || rdf.Of(v) == t {
		return v
	}
	return event.OfList([]event.Value{v, event.OfString(t.Text), event.OfString(t.Type)})
}

func termOfExact(v event.Value) rdf.Term {
	if items := v.Items(); len(items) == 3 {
		return rdf.Term{Text: items[1].Text(), Type: items[2].Text()}
	}
	return rdf.Of(v)
}

// TermOf returns the term for the value that a name is given.
func TermOf(name sparql.Name, v event.Value) rdf.Term {
	if name.Kind == sparql.Variable {
		return termOfExact(v)
	}
	return rdf.Of(v)
}

// Plain returns what a rule's expressions see of a variable's exact value.
func Plain(exact event.Value) event.Value {
	if items := exact.Items(); len(items) > 0 {
		return items[0]
	}
	return exact
}
