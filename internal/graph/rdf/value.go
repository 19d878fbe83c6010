package rdf

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weir-cep/weir/internal/event"
)

// Of returns the canonical term for v, which borrows v's text. Null, a list
// and a record have none, and give the zero Term.
func Of(v event.Value) Term {
	switch v.Kind() {
	case event.IRI:
		return IRI(v.Text())
	case event.String:
		return String(v.Text())
	case event.Bool:
		return Term{strconv.FormatBool(v.IsTrue()), XSDBoolean}
	case event.Int:
		return Term{strconv.FormatInt(v.Int(), 10), XSDInteger}
	case event.Float:
		if x := v.Float(); x == math.Trunc(x) && -1<<63 <= x && x < 1<<63 {
			return Term{strconv.FormatInt(int64(x), 10), XSDInteger}
		}
		return Term{strconv.FormatFloat(v.Float(), 'g', -1, 64), XSDDouble}
	case event.Time:
		return Term{time.Unix(0, v.Int()).UTC().Format(time.RFC3339Nano), XSDDateTime}
	case event.Duration:
		return Term{formatDuration(v.Int()), XSDDuration}
	}
	return Term{}
}

// Value returns what a rule sees of t, borrowing its text. A blank node is an
// iri that begins with "_:". A literal that is no number, bool, time or
// duration that weir can hold is the string of its lexical form.
func (t Term) Value() event.Value {
	switch {
	case t.IsZero():
		return event.Value{}
	case t.Type == Resource:
		return event.OfIRI(t.Text)
	}
	if v := t.scalar(); !v.IsNull() {
		return v
	}
	return event.OfString(t.Text)
}

// Canonical returns the one term that stands for all literals of t's value, so
// that 5, 5.0 and "05"^^xsd:int are one node, which an event's 5 finds. A date
// and an integer beyond 64 bits stay as they are, since that would lose digits
// or the datatype's meaning.
func (t Term) Canonical() Term {
	if t.Type == Resource || t.Type == XSDString || t.Type == XSD+"date" {
		return t
	}
	v := t.scalar()
	if v.IsNull() || v.Kind() == event.Float && isIntegerType(t.Type) {
		return t
	}
	return Of(v)
}

// scalar returns the value of a well-formed literal that is not text, or null.
func (t Term) scalar() event.Value {
	name, ok := strings.CutPrefix(t.Type, XSD)
	if !ok {
		return event.Value{}
	}
	switch name {
	case "boolean":
		if yes := t.Text == "true" || t.Text == "1"; yes || t.Text == "false" || t.Text == "0" {
			return event.OfBool(yes)
		}
	case "decimal", "double", "float":
		return parseNumber(t.Text, "+-.eE0123456789")
	case "dateTime", "dateTimeStamp":
		return parseTime(t.Text, "2006-01-02T15:04:05")
	case "date":
		return parseTime(t.Text, time.DateOnly)
	case "duration", "dayTimeDuration":
		return parseDuration(t.Text)
	default:
		if isIntegerType(t.Type) {
			return parseNumber(t.Text, "+-0123456789")
		}
	}
	return event.Value{}
}

func isIntegerType(iri string) bool {
	switch strings.TrimPrefix(iri, XSD) {
	case "integer", "long", "int", "short", "byte", "unsignedLong", "unsignedInt", "unsignedShort", "unsignedByte",
		"positiveInteger", "negativeInteger", "nonPositiveInteger", "nonNegativeInteger":
		return true
	}
	return false
}

func parseNumber(s, alphabet string) event.Value {
	if !strings.ContainsAny(s, ".eE") {
		if n, err := strconv.ParseInt(s, 10, 64); err == nil {
			return event.OfInt(n)
		}
	}
	if x, err := strconv.ParseFloat(s, 64); err == nil && strings.Trim(s, alphabet) == "" {
		return event.OfFloat(x)
	}
	return event.Value{}
}

// parseTime reads a time with or without a zone; without one it is in UTC.
func parseTime(s, layout string) event.Value {
	t, err := time.Parse(layout+"Z07:00", s)
	if err != nil {
		t, err = time.Parse(layout, s)
	}
	if err != nil || !time.Unix(0, t.UnixNano()).Equal(t) {
		return event.Value{}
	}
	return event.OfTime(t.UnixNano())
}

var durationForm = regexp.MustCompile(`^(-?)P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$`)

// parseDuration reads days and less. Months and years have no fixed length.
func parseDuration(s string) event.Value {
	m := durationForm.FindStringSubmatch(s)
	if m == nil || strings.HasSuffix(s, "P") || strings.HasSuffix(s, "T") {
		return event.Value{}
	}
	days := strings.Repeat("0"+m[2]+"h", 24)
	d, err := time.ParseDuration(m[1] + days + "0" + m[3] + "h0" + m[4] + "m0" + m[5] + "s")
	if err != nil {
		return event.Value{}
	}
	return event.OfDuration(int64(d))
}

func formatDuration(ns int64) string {
	sign, size := "", uint64(ns)
	if ns < 0 {
		sign, size = "-", -size
	}
	fraction := strings.TrimRight("."+strconv.FormatUint(1e9+size%1e9, 10)[1:], ".0")
	return sign + "PT" + strconv.FormatUint(size/1e9, 10) + fraction + "S"
}
