package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weir-cep/weir/internal/check"
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/plan"
	"github.com/weir-cep/weir/internal/syntax"
)

// randomFilters draws its constants from so few values that events often lie on a bound.
func randomFilters(rng *rand.Rand) string {
	var text strings.Builder
	text.WriteString("event A { x: int  y: int  s: string }  event B { x: int  y: int  s: string }\n")
	for i := range 3 + rng.IntN(12) {
		y := rng.IntN(20) - 10
		tests := []string{
			fmt.Sprintf("y >= %d", y), fmt.Sprintf("y <= %d", y), fmt.Sprintf("%d.5 > y", y),
			fmt.Sprintf("y in %d..%d", y, y+rng.IntN(4)), fmt.Sprintf("y in [%d, 3]", y),
			fmt.Sprintf("x == %d", rng.IntN(3)), fmt.Sprintf("x > %d", rng.IntN(2)),
		}
		filter := tests[rng.IntN(len(tests))]
		if rng.IntN(4) == 0 {
			filter += " and " + tests[rng.IntN(len(tests))]
		}
		if rng.IntN(4) > 0 {
			filter += fmt.Sprintf(` and s == "%d"`, rng.IntN(3))
		}
		fmt.Fprintf(&text, "detect D { on a: A(%s) emit rule: %d, a.* }\n", filter, i)
	}
	return text.String()
}

func TestRoutingFindsWhatShowingEveryRuleEveryEventFinds(t *testing.T) {
	detections := 0
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 0))
		rules := randomFilters(rng)
		p, diagnostics := plan.Compile([]*syntax.Source{{Name: "rules.weir", Text: rules}}, check.Options{})
		if p == nil {
			t.Fatal(rules, diagnostics)
		}
		events := steadyStream(p, rng)
		detect := func(routed bool) (output []string) {
			e := New(p, Data{}, func(e *event.Event) { output = append(output, fmt.Sprint(e.End, e.Fields[0].Int())) })
			if stage := e.runner.(*Stage); !routed {
				stage.routes[events[0].Type] = &route{always: stage.rules}
			}
			e.Push(events)
			return output
		}
		got, want := detect(true), detect(false)
		if detections += len(want); !slices.Equal(got, want) {
			t.Fatalf("%sgot %d detections, want %d", rules, len(got), len(want))
		}
	}
	if detections == 0 {
		t.Error("no rule detected anything")
	}
}
