package ruletest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weir-cep/weir/internal/check"
	"github.com/weir-cep/weir/internal/event"
)

// maxUnexpected is how many unexpected detections are shown.
const maxUnexpected = 20

// Difference returns lines that show why the test failed. A missing detection
// is shown beside the unexpected one that is most like it, and detections are
// written as in an `expect` line.
func (r *Result) Difference() []string {
	var lines []string
	unexpected := slices.Clone(r.Unexpected)
	for n, x := range r.Missing {
		expected := strings.TrimPrefix(strings.Join(strings.Fields(x.Span.Text()), " "), "expect ")
		i := nearest(x, unexpected)
		if i < 0 {
			lines = append(lines, fmt.Sprintf("missing     %s  (%s)", expected, x.Span))
			lines = append(lines, r.reasons(n)...)
			continue
		}
		lines = append(lines, fmt.Sprintf("expected    %s  (%s)", expected, x.Span), "  but got   "+r.describe(unexpected[i]))
		for _, d := range differences(x, unexpected[i]) {
			lines = append(lines, fmt.Sprintf("            %s is %s, not %s", d.name, literal(d.got), literal(d.want)))
		}
		if unexpected[i].End.Time != x.End {
			lines = append(lines, r.reasons(n)...)
		}
		unexpected = slices.Delete(unexpected, i, i+1)
	}
	for _, d := range unexpected[:min(len(unexpected), maxUnexpected)] {
		lines = append(lines, "unexpected  "+r.describe(d))
	}
	if more := len(unexpected) - maxUnexpected; more > 0 {
		lines = append(lines, fmt.Sprintf("            and %d more", more))
	}
	return lines
}

// reasons returns the lines that tell why the n'th missing detection is missing.
func (r *Result) reasons(n int) (lines []string) {
	if n >= maxExplained {
		return nil
	}
	margin := "  why not   "
	for _, line := range r.whyNot(r.Missing[n]) {
		lines, margin = append(lines, margin+line), "            "
	}
	return lines
}

// nearest returns the index of the detection of x's type that differs least, or -1.
func nearest(x *check.Expectation, detections []*event.Event) int {
	best, least := -1, 0
	for i, d := range detections {
		if d.Type != x.Type.ID {
			continue
		}
		if n := len(differences(x, d)); best < 0 || n < least {
			best, least = i, n
		}
	}
	return best
}

func (r *Result) describe(d *event.Event) string {
	var b strings.Builder
	if d.Start.Time != d.End.Time {
		b.WriteString(literal(event.OfTime(d.Start.Time)) + "..")
	}
	t := r.types[d.Type]
	fmt.Fprintf(&b, "%s %s {", literal(event.OfTime(d.End.Time)), t.Name)
	for i, f := range t.Fields {
		fmt.Fprintf(&b, " %s: %s", f.Name, literal(d.Fields[i]))
	}
	return b.String() + " }"
}

// literal writes v as a test would: a time early in 1970 as an offset.
func literal(v event.Value) string {
	const year = int64(365 * 24 * time.Hour)
	if v.Kind() != event.Duration && (v.Kind() != event.Time || v.Int() < 0 || v.Int() >= year) {
		return v.String()
	}
	text := strings.Replace(time.Duration(v.Int()).String(), "µ", "u", 1)
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(text)
}
