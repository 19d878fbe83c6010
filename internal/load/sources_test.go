package load

import (
	"strings"
	"testing"

	"github.com/weir-cep/weir/internal/syntax"
)

func TestACommentEndsAtAnyLineEnd(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		source, err := ReadSource("rules", strings.NewReader("# rules"+end+"event A { }"+end+"detect D { on A }"))
		if err != nil {
			t.Fatal(err)
		}
		if p, found := Compile([]*syntax.Source{source}, Options{}); p == nil || len(p.Outputs()) != 1 {
			t.Errorf("%q: the rule is lost: %v", end, found)
		}
	}
}
