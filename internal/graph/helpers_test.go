package graph

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/graph/rdf"
	"github.com/weir-cep/weir/internal/graph/sparql"
)

const ex = "http://example.org/"

var prefixes = map[string]string{"": ex}

func iri(local string) event.Value { return event.OfIRI(ex + local) }

func template(t testing.TB, text string, use sparql.Use) *sparql.Template {
	t.Helper()
	parsed, err := sparql.ParseTemplate(text, prefixes, use)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return parsed
}

func build(t testing.TB, turtle string) *Graph {
	t.Helper()
	b := NewBuilder()
	b.Add(template(t, turtle, sparql.Facts), nil)
	return b.Build()
}

func triples(t testing.TB, turtle string) []rdf.Triple {
	t.Helper()
	return AppendTriples(nil, template(t, turtle, sparql.Update), nil, nil)
}

// question is given every parameter, and wants every variable that can be bound.
func question(t testing.TB, text string) Question {
	t.Helper()
	p, err := sparql.ParsePattern(text, prefixes)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	q := Question{Pattern: p}
	for i := range p.Params {
		q.Given = append(q.Given, sparql.Name{Kind: sparql.Parameter, Index: i})
	}
	for i, v := range p.Vars {
		if v.Binds {
			q.Wanted = append(q.Wanted, sparql.Name{Kind: sparql.Variable, Index: i})
		}
	}
	return q
}

func short(x any) string {
	return strings.NewReplacer("<"+ex, ":", ex, ":", "<"+rdf.RDF, "", "<"+rdf.RDFS, "", "<"+rdf.OWL, "", ">", "").Replace(fmt.Sprint(x))
}

// show writes an answer's rows between bars, and one without columns as "yes".
func show(a Answer) string {
	if a.Rows > 0 && len(a.Values) == 0 {
		return "yes"
	}
	var text []byte
	for i, v := range a.Values {
		if i > 0 {
			text = append(text, "| "[min(1, i%(len(a.Values)/a.Rows))])
		}
		if text = event.AppendText(text, Plain(v)); v.IsNull() {
			text = append(text, '-')
		}
	}
	return short(string(text))
}
