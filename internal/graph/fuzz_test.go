package graph

import (
	"testing"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/graph/sparql"
)

// FuzzPattern requires that a pattern is either refused at a place in its text,
// or answered and explained alike.
func FuzzPattern(f *testing.F) {
	f.Add(`$a.b a :Mill ; (:plantIn/^:partOf*)|!a ?m OPTIONAL { ?m $p [] } FILTER(REGEX(STR(?m), "E") || ?n + 1 IN (2, $c))`)
	f.Add(`VALUES (?x ?y) { (:STL UNDEF) ($a 1) } { ?x :staff ?n } UNION { BIND(SUBSTR("abc", 2) AS ?n) } MINUS { ?x :name (1) } NOT EXISTS { ?x a ?c }`)
	g := build(f, firms)
	f.Fuzz(func(t *testing.T, text string) {
		p, err := sparql.ParsePattern(text, prefixes)
		if err != nil {
			if err.Offset > err.End || err.End > len(text) {
				t.Fatalf("%#v", err)
			}
			return
		}
		if len(p.Vars)+len(p.Blanks) > 5 {
			return // a cross product is slow by its nature
		}
		q, given := question(t, text), make([]event.Value, len(p.Params))
		for i := 0; i < len(given); i += 2 {
			given[i] = iri("STL")
		}
		if _, holds := g.Reader().Why(q, given); holds != (g.Reader().Prepare(q).Ask(given).Rows > 0) {
			t.Fatal("Why and Ask disagree")
		}
	})
}
