package endpoint_test

import (
	"strings"
	"testing"
)

func TestExplainingOverAnEndpointChangesNoDetection(t *testing.T) {
	url, rules, events := publish(t, millGraph), write(t, "rules.weir", millRules), write(t, "events.jsonl", quotes(0, 0, 1, 2))
	for _, plan := range []string{"poll", "steps", "rewrite", "two-phase"} {
		o := weir(t, "run", rules, events, "--graph", url, "--graph-plan", plan, "--why", "--why-not", "Mill company=ex:c1")
		if contains(t, o.stderr, "the graph has no solution for"); o.status != 0 || strings.Count(o.stdout, "\n") != 1 {
			t.Errorf("%s: %+v", plan, o)
		}
		contains(t, o.stdout, `example.org/c0","@why":`)
	}
}
