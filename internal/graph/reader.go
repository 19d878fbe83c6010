package graph

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/graph/query"
	"github.com/weir-cep/weir/internal/graph/rdf"
	"github.com/weir-cep/weir/internal/graph/reason"
	"github.com/weir-cep/weir/internal/graph/sparql"
	"github.com/weir-cep/weir/internal/graph/store"
)

// A Reader is a Source that answers from a Graph, and remembers each answer
// until something that it depends on changes or the memory is needed.
//
// Answers live in two generations. When the young one has half the budget, the
// old one is dropped and the young one takes its place; an old answer that is
// asked for again moves back. That keeps what is in use, at no cost for a hit.
type Reader struct {
	graph      *reason.Graph
	reasoner   *reason.Reasoner
	young, old map[string]*memo // by lookup and given values
	size       int              // of the young
	budget     int
	lookups    int
	solved     int // questions that were not answered from memory
}

type memo struct {
	Answer
	trace reason.Trace
	size  int
}

// memoBudget is about the most bytes that a Reader remembers.
const memoBudget = 64 << 20

// Reader returns a new reader of g.
func (g *Graph) Reader() *Reader {
	return &Reader{graph: g.facts, reasoner: g.facts.Reasoner(), young: map[string]*memo{}, budget: memoBudget}
}

type lookup struct {
	*Reader
	Question
	query  *query.Query
	prefix int // the length of what key always begins with
	key    []byte
	given  []rdf.Term

	// The rows found so far, and what finds them.
	rows    []store.ID
	count   int
	seen    map[string]struct{}
	row     []byte
	collect func() bool
}

// Prepare implements Source.
func (r *Reader) Prepare(q Question) Lookup { return r.prepare(q) }

func (r *Reader) prepare(q Question) *lookup {
	r.lookups++
	l := &lookup{Reader: r, Question: q, query: query.Compile(r.reasoner, q.Pattern, q.Given, q.Wanted, q.Limit)}
	l.key = binary.AppendUvarint(nil, uint64(r.lookups))
	l.prefix, l.collect = len(l.key), l.addSolution
	return l
}

func (l *lookup) Ask(given []event.Value) Answer {
	l.key = l.key[:l.prefix]
	for _, v := range given {
		l.key = event.AppendPacked(l.key, v)
	}
	m := l.young[string(l.key)]
	if m != nil && l.graph.Holds(&m.trace) {
		return m.Answer
	}
	if m != nil {
		l.size -= m.size
	}
	if m = l.old[string(l.key)]; m == nil || !l.graph.Holds(&m.trace) {
		m = l.solve(given)
	}
	if l.size += m.size; l.size > l.budget/2 {
		l.young, l.old, l.size = map[string]*memo{}, l.young, m.size
	}
	l.young[string(l.key)] = m
	return m.Answer
}

func (l *lookup) terms(given []event.Value) []rdf.Term {
	l.given = l.given[:0]
	for i, v := range given {
		if l.Given[i].Kind == sparql.Variable {
			l.given = append(l.given, termOfExact(v))
		} else {
			l.given = append(l.given, rdf.Of(v))
		}
	}
	return l.given
}

func (l *lookup) solve(given []event.Value) *memo {
	const overhead = int(unsafe.Sizeof(memo{})) + 48 // with its place in a map
	l.solved++
	l.rows, l.count, l.seen = l.rows[:0], 0, nil
	gaveUp := l.query.Solve(l.terms(given), l.collect)
	m := &memo{Answer: Answer{Rows: TooMany}, trace: l.reasoner.Trace()}
	if !gaveUp && !l.overflows() {
		m.Answer, m.size = l.answer()
	}
	m.size += overhead + len(l.key) + m.trace.Size()
	return m
}

func (l *lookup) overflows() bool { return l.Limit > 0 && l.count > l.Limit }

func (l *lookup) addSolution() bool {
	from := len(l.rows)
	for i := range l.Wanted {
		l.rows = append(l.rows, l.query.Wanted(i))
	}
	if l.repeats(l.rows[from:]) {
		l.rows = l.rows[:from]
		return true
	}
	l.count++
	for column, name := range l.Wanted {
		if name.Kind == sparql.Parameter {
			l.addAliases(from, column)
		}
	}
	return !l.overflows()
}

// repeats reports whether the last row is among those before it. Most answers
// are so short that a search beats a set.
func (l *lookup) repeats(row []store.ID) bool {
	const short = 16
	earlier := l.rows[:len(l.rows)-len(row)]
	if len(row) == 0 {
		return l.count > 0
	}
	if l.count < short {
		for other := range slices.Chunk(earlier, len(row)) {
			if slices.Equal(other, row) {
				return true
			}
		}
		return false
	}
	if l.seen == nil {
		l.seen = map[string]struct{}{}
		for other := range slices.Chunk(earlier, len(row)) {
			l.see(other)
		}
	}
	return l.see(row)
}

func (l *lookup) see(row []store.ID) (before bool) {
	l.row = l.row[:0]
	for _, id := range row {
		l.row = binary.LittleEndian.AppendUint32(l.row, uint32(id))
	}
	if _, before = l.seen[string(l.row)]; !before {
		l.seen[string(l.row)] = struct{}{}
	}
	return before
}

// addAliases repeats the rows from that place on with each alias in a column.
func (l *lookup) addAliases(from, column int) {
	var room [4]store.ID
	least, end := l.rows[from+column], len(l.rows)
	for _, alias := range l.reasoner.AppendAliases(room[:0], least) {
		for i := from; i < end && alias != least; i += len(l.Wanted) {
			l.rows = append(l.rows, l.rows[i:i+len(l.Wanted)]...)
			l.rows[len(l.rows)-len(l.Wanted)+column] = alias
			l.count++
		}
	}
}

func (l *lookup) term(id store.ID) rdf.Term {
	if id == 0 {
		return rdf.Term{}
	}
	return l.reasoner.Term(id)
}

// answer returns the rows as values, and the bytes that those take.
func (l *lookup) answer() (a Answer, size int) {
	if a.Rows = l.count; len(l.rows) == 0 {
		return a, 0
	}
	rows := slices.AppendSeq(make([][]store.ID, 0, l.count), slices.Chunk(l.rows, len(l.Wanted)))
	slices.SortFunc(rows, func(x, y []store.ID) int {
		return slices.CompareFunc(x, y, func(i, j store.ID) int { return compareTerms(l.term(i), l.term(j)) })
	})
	a.Values = make([]event.Value, 0, len(l.rows))
	for _, row := range rows {
		for column, id := range row {
			t := l.term(id)
			if id >= store.Foreign {
				t, size = t.Clone(), size+len(t.Text)
			}
			if l.Wanted[column].Kind == sparql.Variable {
				a.Values = append(a.Values, exact(t))
			} else {
				a.Values = append(a.Values, t.Value())
			}
		}
	}
	return a, size + len(a.Values)*int(unsafe.Sizeof(event.Value{}))
}
