package automaton_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/weir-cep/weir/internal/check"
	"github.com/weir-cep/weir/internal/plan"
	"github.com/weir-cep/weir/internal/syntax"
)

func compile(rule string) (*plan.Plan, syntax.Diagnostics) {
	text := "event A { x: int  y: int }\nevent B { x: int }\n" + rule
	return plan.Compile([]*syntax.Source{{Name: "test.weir", Text: text}}, check.Options{})
}

func TestDescribeGivesTheSizeAndWhatKeepsMatchesApart(t *testing.T) {
	for pattern, want := range map[string]string{
		`(A | A)* B`:                       "automaton of 2 states and 3 transitions\nopen matches merge when they are in the same state",
		`A* A* A* B`:                       "4 states and 9 transitions",
		`A+?`:                              "2 states and 1 transition\n",
		`A{1,10000}`:                       "10001 states and 10000 transitions",
		`a: A g: A(x > 0)+ B(x > a.y + 1)`: "agree on a.y",
		`g: A(sum(g.x) < 9)+`:              "agree on sum of g",
		`A B within 1m`:                    "set aside",
	} {
		p, diagnostics := compile("detect M { match " + pattern + " }")
		if p == nil {
			t.Fatal(diagnostics)
		}
		if got := p.Rules[0].Automaton.Describe(); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q in it", pattern, got, want)
		}
	}
}

func TestAPatternBeyondTheLimitsIsAnError(t *testing.T) {
	for pattern, want := range map[string]string{
		`A{10001}`:                         "count-too-large",
		`A{2,9000000000000000000}`:         "count-too-large",
		`(A{1000}){1000}`:                  "pattern-too-large",
		`B (((A{0}){10000}){10000}){9999}`: "pattern-too-large",
		`(A?){2000} B`:                     "pattern-too-large",
	} {
		p, diagnostics := compile("detect M { match " + pattern + " }")
		if p != nil || !slices.ContainsFunc(diagnostics, func(d *syntax.Diagnostic) bool { return d.Code == want }) {
			t.Errorf("%s: got %v, want %s", pattern, diagnostics, want)
		}
	}
}

func TestAHandlerThatCanNeverWinIsFound(t *testing.T) {
	for _, c := range []struct {
		first, second string
		loser         int // 1, 2, or 0 for neither
	}{
		{`match A`, `match A(x > 1)`, 2},
		{`match A(x > 1)`, `match A`, 0},
		{`match A`, `match B`, 0},
		{`match A A`, `match A`, 1},
		{`match B`, `match A B A`, 2},
		{`match a: A(x > 90)`, `match b: A(x > 100 and y == 1)`, 2},
		{`match A(x > 100)`, `match A(x > 90)`, 0},
		{`match A(x > 90)`, `match A(x >= 90)`, 0},
		{`match A(x <= 90)`, `match A(x == 90 or x < 3)`, 2},
		{`match A(x > 90)`, `match A(y > 90)`, 0},
		{`match A(x > 90)`, `match A(x < 95)`, 0},
		{`match ^ A`, `match A`, 0},
		{`match A`, `match ^ A`, 2},
		{`match ^ A(x == 1) A`, `match ^ A A`, 0},
		{`match A{3}`, `match A+ B`, 0},
		{`match A{3}`, `match A{3,} B`, 2},
		{`match a: A A(x > a.x)`, `match A A`, 0},
		{`after 2m`, `after 1m`, 1},
		{`after 1m`, `after 1m`, 2},
	} {
		p, warnings := compile("machine M { state s {\n" + c.first + " goto s\n" + c.second + " goto s\n}\nstate t { match B goto s } }")
		if p == nil {
			t.Fatal(warnings)
		}
		loser := 0
		for _, w := range warnings {
			if line, _ := w.Span.LineColumn(); w.Code == "handler-never-wins" {
				loser += line - 3
			}
		}
		if loser != c.loser {
			t.Errorf("of `%s` and `%s`, handler %d was said to lose, not %d", c.first, c.second, loser, c.loser)
		}
	}
}

func TestAStateThatCannotBeReachedIsFound(t *testing.T) {
	_, warnings := compile(`machine M {
	  state one    { match A goto two  match A(x > 1) goto beaten }
	  state two    { after 1m goto one }
	  state beaten { match B goto one }
	  state island { match B goto island } }`)
	var got []string
	for _, w := range warnings {
		if w.Code == "unreachable-state" {
			got = append(got, w.Span.Text())
		}
	}
	if want := []string{"beaten", "island"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
