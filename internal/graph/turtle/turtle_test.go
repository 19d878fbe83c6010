package turtle

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/weir-cep/weir/internal/graph/rdf"
)

type lines struct {
	all    []string
	blanks int
}

func (l *lines) Node(t rdf.Term) string { return t.String() }
func (l *lines) Triple(s, p, o string)  { l.all = append(l.all, s+" "+p+" "+o+" .\n") }
func (l *lines) Fresh() string {
	l.blanks++
	return "_:fresh" + strconv.Itoa(l.blanks)
}

// FuzzTurtle requires that what is read, a byte at a time, is written as
// N-Triples that reads the same, and that an error lies within the text.
func FuzzTurtle(f *testing.F) {
	f.Add("@prefix : <e:> . :a\\.b a [ :p '''x\n\"y''', 'z'@en-GB ; ] , (1 -2.0 3e1 true) .")
	f.Add(`BASE <a://b/c/> _:x <../d> "\u00e9\n"^^<t> . # end`)
	f.Fuzz(func(t *testing.T, text string) {
		var first, second lines
		if err := Read(iotest.OneByteReader(strings.NewReader(text)), "e://base/", &first); err != nil {
			if err.Line < 1 || err.Line > 1+strings.Count(text, "\n") || err.End > len(text) {
				t.Fatalf("%#v", err)
			}
			return
		}
		if err := ReadNTriples(strings.NewReader(strings.Join(first.all, "")), &second); err != nil || !slices.Equal(first.all, second.all) {
			t.Fatalf("%v\n%q\n%q", err, first.all, second.all)
		}
	})
}
