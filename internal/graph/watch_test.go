package graph

import (
	"testing"

	"github.com/weir-cep/weir/internal/graph/rdf"
	"github.com/weir-cep/weir/internal/graph/sparql"
)

// opaque hides that its lookups are a Reader's.
type opaque struct{ *Reader }

func (o opaque) Prepare(q Question) Lookup { return struct{ Lookup }{o.Reader.Prepare(q)} }

func TestAWatchTellsOnlyOfChangesToItsAnswer(t *testing.T) {
	pattern, _ := sparql.ParsePattern("?s <urn:watched> []", nil)
	fact := func(s, p, o string) []rdf.Triple {
		return []rdf.Triple{{S: rdf.IRI("urn:" + s), P: rdf.IRI("urn:" + p), O: rdf.IRI("urn:" + o)}}
	}
	g := NewBuilder().Build().Fork()
	g.Apply(Change{Inserted: fact("x", "other", "y")})
	q := Question{Pattern: pattern, Wanted: []sparql.Name{{Kind: sparql.Variable}}}
	watches := []*Watch{NewWatch(g.Reader(), q, nil), NewWatch(opaque{g.Reader()}, q, nil)}
	for i, step := range []struct {
		change       Change
		changed      bool
		rows, solved int
	}{
		{Change{Inserted: fact("a", "watched", "b")}, true, 1, 1},
		{Change{Inserted: fact("a", "other", "b")}, false, 1, 1},
		{Change{Inserted: fact("a", "watched", "c")}, false, 1, 2},
		{Change{Deleted: append(fact("a", "watched", "b"), fact("a", "watched", "c")...)}, true, 0, 3},
	} {
		g.Apply(step.change)
		for _, w := range watches {
			if changed := w.Refresh(); changed != step.changed || len(w.Values) != step.rows || watches[0].lookup.(*lookup).solved != step.solved {
				t.Errorf("step %d: changed is %v, with %v after %d searches", i, changed, w.Values, watches[0].lookup.(*lookup).solved)
			}
		}
	}
}
