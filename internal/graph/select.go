package graph

import (
	"github.com/weir-cep/weir/internal/graph/rdf"
	"github.com/weir-cep/weir/internal/graph/sparql"
)

// Select answers a pattern that has no parameters, once. It returns the names of
// the variables that the pattern can bind, and the rows of an Answer for them. An
// unbound variable is the zero term.
func (g *Graph) Select(p *sparql.Pattern) (names []string, rows [][]rdf.Term) {
	q := Question{Pattern: p}
	for i, v := range p.Vars {
		if v.Binds {
			names, q.Wanted = append(names, v.Name), append(q.Wanted, sparql.Name{Kind: sparql.Variable, Index: i})
		}
	}
	answer := g.Reader().Prepare(q).Ask(nil)
	rows = make([][]rdf.Term, answer.Rows)
	for i, v := range answer.Values {
		rows[i/len(names)] = append(rows[i/len(names)], termOfExact(v))
	}
	return names, rows
}
