package graph

import (
	"encoding/xml"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weir-cep/weir/internal/graph/rdf"
	"github.com/weir-cep/weir/internal/graph/sparql"
	"github.com/weir-cep/weir/internal/graph/turtle"
	"github.com/weir-cep/weir/internal/testenv"
)

// A document is a turtle.Sink that keeps terms as they were written.
type document struct {
	triples []rdf.Triple
	blanks  int
}

func (d *document) Node(t rdf.Term) rdf.Term { return t.Clone() }
func (d *document) Triple(s, p, o rdf.Term) {
	d.triples = append(d.triples, rdf.Triple{S: s, P: p, O: o})
}

func (d *document) Fresh() rdf.Term {
	d.blanks++
	return rdf.Blank("-" + strconv.Itoa(d.blanks))
}

// all returns the objects of a predicate's local name. A zero subject is any.
func (d *document) all(s rdf.Term, local string) (found []rdf.Term) {
	for _, t := range d.triples {
		if (s.IsZero() || t.S == s) && strings.HasSuffix(t.P.Text, "#"+local) {
			found = append(found, t.O)
		}
	}
	return found
}

func (d *document) one(s rdf.Term, local string) rdf.Term {
	return append(d.all(s, local), rdf.Term{})[0]
}

// list returns a collection's items, or the term itself if it is none.
func (d *document) list(cell rdf.Term) (items []rdf.Term) {
	if !cell.IsBlank() {
		return []rdf.Term{cell}
	}
	for ; cell.Text != rdf.Nil; cell = d.one(cell, "rest") {
		items = append(items, d.one(cell, "first"))
	}
	return items
}

type suite struct {
	*document
	dir string
}

func openSuite(t *testing.T, name string) (s suite, entries []rdf.Term) {
	s.dir = testenv.Shared(t, "data/w3c/"+name)
	s.document = s.must(t, rdf.IRI("http://w3c.invalid/manifest.ttl"))
	return s, s.list(s.one(rdf.Term{}, "entries"))
}

func (s suite) text(t *testing.T, file rdf.Term) string {
	text, err := os.ReadFile(filepath.Join(s.dir, path.Base(file.Text)))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func (s suite) parse(t *testing.T, file rdf.Term, base string) (*document, *rdf.Error) {
	d, in := &document{}, strings.NewReader(s.text(t, file))
	if strings.HasSuffix(file.Text, ".nt") {
		return d, turtle.ReadNTriples(in, d)
	}
	return d, turtle.Read(in, base, d)
}

func (s suite) must(t *testing.T, file rdf.Term) *document {
	d, err := s.parse(t, file, file.Text)
	if err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	return d
}

// isomorphic tries every renaming of blank nodes that fits the triples so far.
func isomorphic(a []rdf.Triple, b map[rdf.Triple]bool, names map[rdf.Term]rdf.Term) bool {
	if len(a) == 0 {
		return true
	}
	for candidate := range b {
		tried := maps.Clone(names)
		fits := func(from, to rdf.Term) bool {
			if from.IsBlank() && to.IsBlank() && tried[from].IsZero() && !slices.Contains(slices.Collect(maps.Values(tried)), to) {
				tried[from] = to
			}
			return tried[from] == to || !from.IsBlank() && from == to
		}
		if a[0].P == candidate.P && fits(a[0].S, candidate.S) && fits(a[0].O, candidate.O) && isomorphic(a[1:], b, tried) {
			return true
		}
	}
	return false
}

func TestW3CSyntaxSuites(t *testing.T) {
	for name, count := range map[string]int{"rdf11/rdf-turtle": 313, "rdf11/rdf-n-triples": 70} {
		s, entries := openSuite(t, name)
		if len(entries) != count {
			t.Errorf("%s has %d tests, want %d", name, len(entries), count)
		}
		for _, e := range entries {
			file := s.one(e, "action")
			got, err := s.parse(t, file, s.one(rdf.Term{}, "assumedTestBase").Text+path.Base(file.Text))
			if bad := strings.Contains(s.one(e, "type").Text, "Negative"); bad != (err != nil) {
				t.Errorf("%s: error %v", file, err)
			} else if result := s.one(e, "result"); !result.IsZero() {
				want := setOf(s.must(t, result).triples)
				if len(setOf(got.triples)) != len(want) || !isomorphic(got.triples, want, map[rdf.Term]rdf.Term{}) {
					t.Errorf("%s: got %v", file, got.triples)
				}
			}
		}
	}
}

// binding writes one variable's value. Blank nodes are all alike.
func binding(name string, t rdf.Term) string {
	if t.IsBlank() {
		t = rdf.Blank("b")
	}
	return name + "=" + t.Canonical().String()
}

func row(bindings []string) string { return strings.Join(slices.Sorted(slices.Values(bindings)), " ") }

// expected returns a result's variables and rows. An ASK has one empty row, or none.
func (s suite) expected(t *testing.T, file rdf.Term) (vars []string, rows map[string]bool) {
	rows = map[string]bool{}
	if strings.HasSuffix(file.Text, ".ttl") {
		d := s.must(t, file)
		for _, v := range d.all(rdf.Term{}, "resultVariable") {
			vars = append(vars, v.Text)
		}
		for _, solution := range d.all(rdf.Term{}, "solution") {
			var all []string
			for _, b := range d.all(solution, "binding") {
				all = append(all, binding(d.one(b, "variable").Text, d.one(b, "value")))
			}
			rows[row(all)] = true
		}
		return vars, rows
	}
	var srx struct {
		Vars []struct {
			Name string `xml:"name,attr"`
		} `xml:"head>variable"`
		Boolean bool `xml:"boolean"`
		Results []struct {
			Bindings []srxBinding `xml:"binding"`
		} `xml:"results>result"`
	}
	if err := xml.Unmarshal([]byte(s.text(t, file)), &srx); err != nil {
		t.Fatal(err)
	}
	for _, v := range srx.Vars {
		vars = append(vars, v.Name)
	}
	for _, result := range srx.Results {
		var all []string
		for _, b := range result.Bindings {
			all = append(all, binding(b.Name, b.term()))
		}
		rows[row(all)] = true
	}
	if srx.Boolean {
		rows[""] = true
	}
	return vars, rows
}

type srxBinding struct {
	Name  string `xml:"name,attr"`
	Value struct {
		XMLName  xml.Name
		Text     string `xml:",chardata"`
		Datatype string `xml:"datatype,attr"`
		Lang     string `xml:"lang,attr"`
	} `xml:",any"`
}

func (b srxBinding) term() rdf.Term {
	switch v := b.Value; {
	case v.XMLName.Local == "uri":
		return rdf.IRI(v.Text)
	case v.XMLName.Local == "bnode":
		return rdf.Blank(v.Text)
	case v.Lang != "":
		return rdf.Tagged(v.Text, v.Lang)
	case v.Datatype != "":
		return rdf.Term{Text: v.Text, Type: v.Datatype}
	}
	return rdf.String(b.Value.Text)
}

var (
	queryParts     = regexp.MustCompile(`(?ism)\A(.*?)^\s*(?:select|ask)\b[^{]*\{(.*)\}`)
	commentLine    = regexp.MustCompile(`(?m)^#.*`)
	dollarVariable = regexp.MustCompile(`\$(\w)`)
)

// solve runs a test's WHERE clause, and returns the rows of those variables.
func (s suite) solve(t *testing.T, action rdf.Term, vars []string) (map[string]bool, *rdf.Error) {
	parts := queryParts.FindStringSubmatch(commentLine.ReplaceAllString(s.text(t, s.one(action, "query")), ""))
	p, err := sparql.ParsePattern(dollarVariable.ReplaceAllString(parts[1]+"\n"+parts[2], "?$1"), nil)
	if err != nil {
		return nil, err
	}
	b := NewBuilder()
	for _, file := range s.all(action, "data") {
		if err := b.Read(file.Text, strings.NewReader(s.text(t, file))); err != nil {
			t.Fatal(err)
		}
	}
	q := Question{Pattern: p}
	for i, v := range p.Vars {
		if slices.Contains(vars, v.Name) {
			q.Wanted = append(q.Wanted, sparql.Name{Kind: sparql.Variable, Index: i})
		}
	}
	answer, rows := b.Build().Reader().Prepare(q).Ask(nil), map[string]bool{}
	for i := range answer.Rows {
		var all []string
		for j, name := range q.Wanted {
			if term := termOfExact(answer.Values[i*len(q.Wanted)+j]); !term.IsZero() {
				all = append(all, binding(p.Vars[name.Index].Name, term))
			}
		}
		rows[row(all)] = true
	}
	return rows, nil
}

func TestW3CQuerySuites(t *testing.T) {
	// By suite: the tests that pass, and those that are refused for their named graphs.
	for name, want := range map[string][2]int{
		"sparql10/basic": {27, 0}, "sparql10/triple-match": {4, 0}, "sparql10/optional": {4, 3},
		"sparql11/property-path": {29, 4}, "sparql11/entailment": {36, 0},
	} {
		s, entries := openSuite(t, name)
		var counts [2]int
		for _, e := range entries {
			action := s.one(e, "action")
			regimes := s.list(s.one(action, "entailmentRegime"))
			if !regimes[0].IsZero() && !slices.Contains(regimes, rdf.IRI("http://www.w3.org/ns/entailment/RDFS")) {
				continue
			}
			vars, rows := s.expected(t, s.one(e, "result"))
			got, err := s.solve(t, action, vars)
			switch _, id := splitIRI(e.Text); {
			case err != nil && strings.HasPrefix(err.Cause, "GRAPH is outside"):
				counts[1]++
			case err == nil && maps.Equal(got, rows):
				counts[0]++
			default:
				t.Errorf("%s: error %v\ngot  %v\nwant %v", id, err, got, rows)
			}
		}
		if counts != want {
			t.Errorf("%s: %v, want %v", name, counts, want)
		}
	}
}

func TestRealOntologiesLoadWhole(t *testing.T) {
	read := func(names ...string) *Graph {
		b := NewBuilder()
		for _, name := range names {
			f, err := os.Open(testenv.Shared(t, "data/"+name))
			if err == nil {
				defer f.Close()
				err = b.Read(name, f)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		return b.Build()
	}
	// Brick 1.4 writes 53,960 triples, two of which differ only as "a" does from
	// "a"^^xsd:string. Since RDF 1.1 those are one term.
	for name, want := range map[string]int{
		"brick/Brick-1.2.ttl": 31598, "brick/Brick-1.4.ttl": 53959, "brick/soda_brick.ttl": 3774,
		"ontologies/schemaorg-30.0.ttl": 17949, "ontologies/schemaorg-30.0.nt": 17949, "ontologies/time.ttl": 1364,
		"ontologies/sosa.ttl": 345, "ontologies/ssn.ttl": 520, "ontologies/prov-o.ttl": 1146,
	} {
		if got := read(name).Len(); got != want {
			t.Errorf("%s has %d triples, want %d", name, got, want)
		}
	}
	// Soda Hall states only that one thing feeds another, and each one's own class.
	r := read("brick/Brick-1.4.ttl", "brick/soda_brick.ttl", "ontologies/prov-o.ttl").Reader()
	count := func(pattern string) int {
		return r.Prepare(question(t, "PREFIX b: <https://brickschema.org/schema/Brick#> "+pattern)).Ask(nil).Rows
	}
	stated, inferred := count("?x b:feeds+ ?y . ?x a b:AHU"), count("?y b:isFedBy+ ?x . ?x a b:Air_Handling_Unit, b:Equipment")
	if stated == 0 || inferred != stated {
		t.Errorf("air handlers feed %d, and %d by inference", stated, inferred)
	}
}
