package output

import (
	"bytes"
	"math"
	"testing"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/graph"
	"github.com/weir-cep/weir/internal/graph/sparql"
)

func TestTurtleGivesEveryValueBack(t *testing.T) {
	const field = "<https://github.com/weir-cep/weir/detection#Order%20%3E%20ID>"
	text, one, null := event.OfString, event.OfInt(1), event.Value{}
	list := func(items ...event.Value) event.Value { return event.OfList(items) }
	type example struct {
		v    event.Value
		path string
		want event.Value
	}
	examples := []example{
		{text("a\xffb"), "", text("a\uFFFDb")},
		{event.OfIRI("http://example.org/a> b"), "", event.OfIRI("http://example.org/a%3E%20b")},
		{list(), "", null},
		{list(null, one, null), "", one},
		{list(list(null, one)), "/rdf:rest/rdf:first", one},
		{event.OfRecord([]event.Value{text("a"), null, text("b"), text(""), text("c"), list(one)}), "/out:c", one},
	}
	for _, v := range []event.Value{
		null, event.OfBool(false), event.OfInt(math.MinInt64), event.OfFloat(-0.1), event.OfFloat(1e300), event.OfFloat(1e-7),
		event.OfTime(-1), event.OfDuration(-1500e6), text(""), text("\"\"\" .\n\\ \x1b[2J\x00 é\u0085"),
		event.OfIRI("http://example.org/é#x"), event.OfIRI("http://www.w3.org/2001/XMLSchema#odd."),
	} {
		examples = append(examples, example{v, "", v})
	}
	for _, e := range examples {
		var out bytes.Buffer
		w := NewWriter(&out, Turtle, []*event.Schema{{Name: "Größe", Fields: []event.Field{{Name: "Order > ID"}}}}, false)
		w.Write(&event.Event{Fields: []event.Value{e.v}})
		if err := w.Close(); err != nil || bytes.ContainsAny(out.Bytes(), "\x1b\x00") {
			t.Fatalf("%v in %q", err, &out)
		}
		b := graph.NewBuilder()
		if err := b.Read("out.ttl", bytes.NewReader(out.Bytes())); err != nil {
			t.Fatalf("%v in\n%s", err, &out)
		}
		pattern, _ := sparql.ParsePattern("[] a weir:ComplexEvent OPTIONAL { [] "+field+e.path+" ?v }", turtlePrefixes)
		if _, rows := b.Build().Select(pattern); len(rows) != 1 || event.Compare(rows[0][0].Value(), e.want) != 0 {
			t.Errorf("%v came back as %v from\n%s", e.v, rows, &out)
		}
	}
}
