package check

import (
	"strings"
	"testing"
)

func TestAFingerprintCoversWhatARuleReadsAndNothingElse(t *testing.T) {
	const program = `prefix ex: <urn:a/>  prefix in: <urn:b/>  const N = 1  const SPARE = 1
		event A { n: int }  event Apart { n: int }
		define Step { on a: A(n > N)  emit a.n }
		define Step { on s: Step then A  within 1m  emit n: s.n + 1 }
		detect Other { on Apart }
		detect Top { on s: Step  know { ?x ex:p $s.n }  emit s.n, kind: in:k }`
	of := func(text string) string { return typeNamed(mustCheck(t, text), "Top").Rules[0].Fingerprint }
	for _, edit := range []struct {
		old, new string
		same     bool
	}{
		{"on s: Step  know", "on s:\tStep # why\n know", true},
		{"?x ex:p", "?x # why\n  ex:p", true},
		{"SPARE = 1", "SPARE = 2", true},
		{"on Apart", "on Apart(n > 1)", true},
		{"event A {", "event First { }  event A {", true},
		{"N = 1", "N = 2", false},
		{"urn:a/", "urn:c/", false},
		{"urn:b/", "urn:c/", false},
		{"event A { n: int }", "event A { n: int = m }", false},
		{"within 1m", "within 2m", false},
		{"ex:p", "ex:q", false},
		{"s.n + 1", "s.n - 1", false},
	} {
		if same := of(program) == of(strings.Replace(program, edit.old, edit.new, 1)); same != edit.same {
			t.Errorf("with %q for %q, same is %v", edit.new, edit.old, same)
		}
	}
}

func TestCopiesOfARuleHaveFingerprintsOfTheirOwn(t *testing.T) {
	rules := mustCheck(t, "event A { }  detect R { on A }  detect R { on A }").Rules
	if rules[0].Fingerprint == rules[1].Fingerprint {
		t.Errorf("both are %s", rules[0].Fingerprint)
	}
}
