package syntax

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Severity tells an error, which stops a program from compiling, from a warning.
type Severity int

// The severities. The zero Severity is Error.
const (
	Error Severity = iota
	Warning
)

// String returns "error" or "warning".
func (s Severity) String() string {
	if s == Warning {
		return "warning"
	}
	return "error"
}

// A Diagnostic is one thing that is wrong with a program, in the rule author's words.
type Diagnostic struct {
	Severity Severity
	Code     string  // stable, in lower case with hyphens: "unknown-field"
	Span     Span    // the place
	Message  string  // the cause: lower case, with no full stop
	Labels   []Label // other places that explain it
	Fix      string  // what to write instead, or ""; it may have several lines
}

// A Label is a second place that a diagnostic points at.
type Label struct {
	Span    Span
	Message string
}

// WithFix sets the proposed fix and returns d.
func (d *Diagnostic) WithFix(format string, args ...any) *Diagnostic {
	d.Fix = fmt.Sprintf(format, args...)
	return d
}

// WithLabel adds a second place and returns d.
func (d *Diagnostic) WithLabel(at Span, format string, args ...any) *Diagnostic {
	d.Labels = append(d.Labels, Label{at, fmt.Sprintf(format, args...)})
	return d
}

// WithSpelling proposes the candidate that word is a misspelling of, if there is one, in place of
// any earlier fix. It returns d.
func (d *Diagnostic) WithSpelling(word string, candidates []string) *Diagnostic {
	if name := Closest(word, candidates); name != "" {
		d.WithFix("did you mean `%s`?", name)
	}
	return d
}

// Diagnostics is all that one run found. As an error it renders each with its source line.
type Diagnostics []*Diagnostic

// Errorf adds an error and returns it, for a fix or labels.
func (ds *Diagnostics) Errorf(at Span, code, format string, args ...any) *Diagnostic {
	d := &Diagnostic{Code: code, Span: at, Message: fmt.Sprintf(format, args...)}
	*ds = append(*ds, d)
	return d
}

// Warnf adds a warning and returns it, for a fix or labels.
func (ds *Diagnostics) Warnf(at Span, code, format string, args ...any) *Diagnostic {
	d := ds.Errorf(at, code, format, args...)
	d.Severity = Warning
	return d
}

// HasErrors reports whether ds holds more than warnings.
func (ds Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(ds, func(d *Diagnostic) bool { return d.Severity == Error })
}

// Sort orders ds by file name and place. Those of one place keep their order.
func (ds Diagnostics) Sort() {
	file := func(d *Diagnostic) string {
		if d.Span.Source == nil {
			return ""
		}
		return d.Span.Source.Name
	}
	slices.SortStableFunc(ds, func(a, b *Diagnostic) int {
		return cmp.Or(cmp.Compare(file(a), file(b)), cmp.Compare(a.Span.From, b.Span.From))
	})
}

// Error renders every diagnostic, with an empty line between them and no line break at the end.
func (ds Diagnostics) Error() string {
	texts := make([]string, len(ds))
	for i, d := range ds {
		texts[i] = d.String()
	}
	return strings.Join(texts, "\n\n")
}
