package graph

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"testing"
	"time"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/graph/rdf"
	"github.com/weir-cep/weir/internal/graph/sparql"
)

// A supplyChain is N-Triples made as it is read: 20 triples and 5 terms for each company.
type supplyChain struct {
	companies, next int
	random          *rand.Rand
	bytes.Buffer
}

func newSupplyChain(triples int) *supplyChain {
	return &supplyChain{companies: triples / 20, random: rand.New(rand.NewPCG(1, 1))}
}

func (s *supplyChain) Read(p []byte) (int, error) {
	for ; s.Len() < len(p) && s.next < s.companies; s.next++ {
		s.line(rdf.Type+"> <"+ex+"Class", s.next%4)
		for i := range 19 {
			s.line([]string{ex + "supplies> <" + ex + "m", ex + "demands> <" + ex + "m"}[min(i/3, 1)], s.random.IntN(4*s.companies))
		}
	}
	return s.Buffer.Read(p)
}

func (s *supplyChain) line(middle string, object int) {
	line := strconv.AppendInt(append(s.AvailableBuffer(), "<"+ex+"c"...), int64(s.next), 10)
	line = strconv.AppendInt(append(append(line, "> <"...), middle...), int64(object), 10)
	s.Write(append(line, "> .\n"...))
}

func loadSupplyChain(b *testing.B, r io.Reader) *Graph {
	builder := NewBuilder()
	if err := builder.Read("chain.nt", r); err != nil {
		b.Fatal(err)
	}
	return builder.Build()
}

func heapInUse() float64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}

// BenchmarkLoad includes making the text. Its peak counts garbage not yet collected.
func BenchmarkLoad(b *testing.B) {
	for _, triples := range []int{1e5, 1e6, 1e7} {
		b.Run(fmt.Sprint(triples), func(b *testing.B) {
			var peak, kept float64
			for b.Loop() {
				debug.FreeOSMemory()
				before, done := heapInUse(), make(chan *Graph)
				go func() { done <- loadSupplyChain(b, newSupplyChain(triples)) }()
				var g *Graph
				for g == nil {
					select {
					case g = <-done:
					case <-time.After(2 * time.Millisecond):
					}
					peak = max(peak, heapInUse()-before)
				}
				runtime.GC()
				kept = heapInUse() - before
				runtime.KeepAlive(g)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*triples), "ns/triple")
			b.ReportMetric(peak/float64(triples), "peak-B/triple")
			b.ReportMetric(kept/float64(triples), "kept-B/triple")
		})
	}
}

func BenchmarkAsk(b *testing.B) {
	g := loadSupplyChain(b, newSupplyChain(1e6))
	q := question(b, "$a a :Class0 ; :supplies ?m . $b :demands ?m")
	q.Given, q.Wanted = q.Given[1:], q.Given[:1]
	companies := make([]event.Value, 50_000)
	for i, n := range rand.Perm(len(companies)) {
		companies[i] = iri(fmt.Sprint("c", n))
	}
	for name, budget := range map[string]int{"remembered": memoBudget, "first": 0} {
		b.Run(name, func(b *testing.B) {
			r := g.Reader()
			r.budget = budget
			l := r.Prepare(q)
			for i := range companies {
				l.Ask(companies[i : i+1])
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				l.Ask(companies[i%len(companies):][:1])
			}
		})
	}
}

// BenchmarkProcessTree inserts a process, asks about its ancestors, and deletes an
// old one. The tree is some 5 deep.
func BenchmarkProcessTree(b *testing.B) {
	const alive = 10_000
	g := build(b, ":parent a owl:TransitiveProperty . :p0 a :Office").Fork()
	l, link := g.Reader().Prepare(question(b, "$p :parent/a :Office")), template(b, "$p :parent $q", sparql.Update)
	edge := func(i int) []event.Value {
		return []event.Value{iri("p" + strconv.Itoa(i)), iri("p" + strconv.Itoa(i/64*64+i%64/2))}
	}
	var c Change
	for i := 1; b.Loop(); i++ {
		pair := edge(i)
		c.Deleted, c.Inserted = AppendTriples(c.Deleted[:0], link, edge(i-alive), nil), AppendTriples(c.Inserted[:0], link, pair, nil)
		g.Apply(c)
		l.Ask(pair[:1])
	}
}
