package sparql

import (
	"fmt"
	"strings"
	"testing"
)

var prefixes = map[string]string{"ex": "http://example.org/"}

func TestPatternListsItsNamesWithTheirPlaces(t *testing.T) {
	const text = "$a.company a ex:Mill ; ex:supplies/^ex:demands $b.`the firm`.$key ex:p ?m.?m ex:q $a.company.ex:s ex:p []\n" +
		"FILTER NOT EXISTS { ?m ex:r ?inner } OPTIONAL { ?m ex:p ?o } FILTER(?o<$limit -1)"
	p, err := ParsePattern(text, prefixes)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, v := range p.Vars {
		got = append(got, fmt.Sprint(text[v.Offset:v.End], " ", v.Binds))
	}
	for _, v := range p.Params {
		got = append(got, text[v.Offset:v.End]+" "+strings.Join(v.Path, "|"))
	}
	for _, m := range p.Mentions {
		got = append(got, fmt.Sprint(text[m.Offset:m.End], " ", m.Class))
	}
	const want = "?m true, ?inner false, ?o true, $a.company a|company, $b.`the firm` b|the firm, $key key, $limit limit, " +
		"a false, ex:Mill true, ex:supplies false, ex:demands false, ex:p false, ex:q false, ex:r false"
	if got := strings.Join(got, ", "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestPatternErrorsNameThePlaceAndCause(t *testing.T) {
	for _, c := range []struct{ text, at, says string }{
		{"?a no:p ?b", "no:p", "not declared"},
		{"?a ex:p ?b ?c ex:p ?d", "?c", "put a dot"},
		{"?a ex:p company", "company", "$name"},
		{"{ SELECT ?a { ?a ex:p ?b } }", "SELECT", "outside"},
		{"GRAPH ?g { ?a ex:p ?b }", "GRAPH", "one graph"},
		{"?a ex:p ?b FILTER(?b < NOW())", "NOW", "event's time"},
		{"?a ex:p ?b FILTER(?b == 1)", "=", "one `=`"},
		{"?a ex:p ?b FILTER(strlen(?b, 1))", "strlen", "takes 1 argument"},
		{`?a ex:p ?b FILTER regex(?b, "(")`, `"("`, "RE2"},
		{"?a ex:p ?b BIND(1 AS ?b)", "?b", "already bound"},
		{"?a ex:p/?q ?b", "?q", "several triples"},
		{"?a ex:p{2} ?b", "{", "counted"},
		{"VALUES (?a ?b) { (1) }", ")", "each variable"},
		{`?a ex:p "open`, `"open`, "not closed"},
		{"?a ex:p " + strings.Repeat("(", 2000), "(", "too deeply"},
	} {
		_, err := ParsePattern(c.text, prefixes)
		if err == nil || c.text[err.Offset:err.End] != c.at || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%.50s: got %#v, want %q at %q", c.text, err, c.says, c.at)
		}
	}
}

func TestTemplateHoldsOnlyWhatItsUseAllows(t *testing.T) {
	for _, c := range []struct {
		text    string
		use     Use
		triples int
		says    string
	}{
		{"", Facts, 0, ""},
		{"@prefix n: <n:> . ex:a n:p (1 2), [ ex:q 'x'@en ]", Facts, 7, ""},
		{"$r.a ex:p [ ex:q $r.b ] .", Rows, 2, ""},
		{"$r.a $p ?x", Update, 1, ""},
		{"$r.a ex:p 1", Facts, 0, "no match or row"},
		{"?a ex:p 1", Rows, 0, "?variable"},
		{"$a ex:p []", Update, 0, "blank node"},
		{"$a ex:p+ $b", Update, 0, "path"},
		{"1 ex:p 2", Facts, 0, "literal"},
		{"$a ex:p 1 . FILTER(true)", Update, 0, "only triples"},
	} {
		got, err := ParseTemplate(c.text, prefixes, c.use)
		if c.says == "" && (err != nil || len(got.Triples) != c.triples) || c.says != "" && (err == nil || !strings.Contains(err.Error(), c.says)) {
			t.Errorf("%s: got %v, %v", c.text, got, err)
		}
	}
}
