package check

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weir-cep/weir/internal/expr"
	"github.com/weir-cep/weir/internal/syntax"
)

// verify fails unless the program keeps the promises of the model: nothing is
// missing, and every expression compiles and reads slots of the right kind.
func verify(t testing.TB, p *Program) {
	t.Helper()
	for _, typ := range p.Types {
		if d := typ.Declaration; d != nil {
			verifyNodes(t, make([]Slot, len(d.Paths)), d.Fields...)
		}
	}
	for _, r := range p.Rules {
		verifyNodes(t, r.Slots, expressionsOf(r)...)
		for _, o := range r.Reads() {
			if (o.Type == nil) == (o.Clock == nil) || o.Key != nil && len(o.Key) != len(r.Keys) {
				t.Fatalf("%s: a broken operand: %+v", r.Name, o)
			}
		}
		for _, o := range r.Outputs {
			for i, field := range o.Type.Fields {
				if !o.Fields[i].Type.Equal(field.Type) {
					t.Fatalf("%s emits %s as %s, not %s", r.Name, field.Name, o.Fields[i].Type, field.Type)
				}
			}
		}
	}
}

func expressionsOf(r *Rule) (all []*expr.Node) {
	for _, o := range r.Reads() {
		all = slices.Concat(all, o.Key, o.Cond.Conjuncts())
	}
	for _, slot := range r.Slots {
		for _, call := range slot.Aggregates {
			all = append(all, call.Args...)
		}
	}
	for _, clause := range r.Clauses {
		switch c := clause.(type) {
		case *Where:
			all = append(all, c.Cond)
		case *Let:
			all = append(all, c.Value)
		case *Each:
			if c.Table == nil {
				all = append(all, c.List)
			}
		case *Know:
			all = append(all, c.Params...)
		}
	}
	for _, update := range r.Updates {
		all = append(all, update.Params...)
	}
	if r.Suppress != nil {
		all = append(all, r.Suppress.Per...)
	}
	for _, o := range r.Outputs {
		all = append(all, o.Fields...)
	}
	return all
}

func verifyNodes(t testing.TB, slots []Slot, nodes ...*expr.Node) {
	t.Helper()
	for _, node := range nodes {
		if node == nil {
			t.Fatal("an expression is missing")
		}
		expr.Compile(node)
		node.Walk(func(n *expr.Node) {
			sound := true
			switch n.Op {
			case expr.Var:
				sound = slots[n.Slot].Kind == ValueSlot
			case expr.Field, expr.Start, expr.End, expr.Bound:
				sound = slots[n.Slot].Kind != ValueSlot
			case expr.Aggregate:
				sound = n.Index < len(slots[n.Slot].Aggregates)
			default:
			}
			if !sound {
				t.Fatalf("%q reads the wrong slot", n.Span.Text())
			}
		})
	}
}

// parseAndCheck gives either a sound program, or an error that says why not.
func parseAndCheck(t *testing.T, text string) (accepted bool) {
	file, diagnostics := syntax.Parse(&syntax.Source{Text: text})
	program, more := Check([]*syntax.File{file}, Options{})
	diagnostics = append(diagnostics, more...)
	if report := diagnostics.Error(); strings.Contains(report, "%!") && !strings.Contains(text, "%") {
		t.Fatalf("a garbled message:\n%s", report)
	}
	if program != nil {
		verify(t, program)
	} else if !diagnostics.HasErrors() {
		t.Fatal("there is neither a program nor an error")
	}
	return program != nil
}

func seeds(t testing.TB) []*syntax.Source {
	return append(sources(t, conformance), sources(t, "testdata/*.weir")...)
}

func FuzzCheck(f *testing.F) {
	for _, source := range seeds(f) {
		f.Add(source.Text)
	}
	f.Fuzz(func(t *testing.T, text string) { parseAndCheck(t, text) })
}

// Random bytes seldom get past the parser. Swapping a program's words does.
func TestProgramsWithSwappedWordsAreAcceptedOrExplained(t *testing.T) {
	word, tests := regexp.MustCompile(`\w+(\.\w+)?`), regexp.MustCompile(`(?ms)^test .*?^}|#.*?$`)
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for _, source := range seeds(t) {
		text := tests.ReplaceAllString(source.Text, "")
		places := word.FindAllStringIndex(text, -1)
		for range 60 {
			at, from := places[random.IntN(len(places))], places[random.IntN(len(places))]
			changed := text[:at[0]] + text[from[0]:from[1]] + text[at[1]:]
			if parseAndCheck(t, changed) {
				accepted++
			}
		}
	}
	if accepted < 50 {
		t.Errorf("only %d were accepted, so the model was hardly tried", accepted)
	}
}

// shapes has programs of n rules that a careless checker takes quadratic time for.
var shapes = map[string]func(i, n int) string{
	"union": func(i, _ int) string {
		return fmt.Sprintf("detect U { on a: A(n > %d)  emit a.* }  detect V { on U }", i)
	},
	"chain":  func(i, _ int) string { return fmt.Sprintf("detect R%d { on r: R%d  emit r.n }", i+1, i) },
	"errors": func(i, _ int) string { return fmt.Sprintf("detect E%d { on a: A then Wrong%[1]d  emit wrong }", i) },
	"cycle": func(i, n int) string {
		return fmt.Sprintf("detect R%d { on r: R%d then A  emit n: r.n / 2 }", (i+1)%n, i)
	},
	"cycles": func(i, _ int) string { return fmt.Sprintf("detect C%d { on C%[1]d then A }", i) },
}

func BenchmarkCheck(b *testing.B) {
	for name, rule := range shapes {
		for _, n := range []int{1000, 10000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				lines := []string{"event A { n: int }  detect R0 { on a: A  emit a.n }"}
				for i := range n {
					lines = append(lines, rule(i, n))
				}
				file, _ := syntax.Parse(&syntax.Source{Text: strings.Join(lines, "\n")})
				for b.Loop() {
					if program, diagnostics := Check([]*syntax.File{file}, Options{}); (program == nil) != (name == "errors") {
						b.Fatal(diagnostics)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/rule")
			})
		}
	}
}
