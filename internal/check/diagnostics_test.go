package check

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weir-cep/weir/internal/syntax"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// mark is `#! codes` for a line's errors, or `#? codes` for its warnings.
var mark = regexp.MustCompile(`  #([!?]) (.*)`)

// Each file marks what is to be reported on each line, and its golden file has
// the messages in full.
func TestDiagnostics(t *testing.T) {
	for _, source := range sources(t, "testdata/*.weir") {
		t.Run(source.Name, func(t *testing.T) {
			want := marks(source.Text)
			source.Text = mark.ReplaceAllString(source.Text, "")
			program, diagnostics := checkSource(t, source, Options{})
			if (program == nil) != diagnostics.HasErrors() {
				t.Errorf("program is %v, but HasErrors is %v", program, diagnostics.HasErrors())
			}
			for _, d := range diagnostics {
				line, _ := d.Span.LineColumn()
				if i := slices.Index(want, fmt.Sprint(line, " ", d.Severity, " ", d.Code)); i >= 0 {
					want = slices.Delete(want, i, i+1)
				} else {
					t.Errorf("not marked:\n%v", d)
				}
				if d.Fix == "" {
					t.Errorf("no fix is proposed:\n%v", d)
				}
			}
			for _, missing := range want {
				t.Errorf("not reported: line %s", missing)
			}
			golden(t, strings.TrimSuffix(source.Name, ".weir")+".golden", diagnostics.Error()+"\n")
		})
	}
}

func marks(text string) []string {
	var all []string
	for i, line := range strings.Split(text, "\n") {
		if m := mark.FindStringSubmatch(line); m != nil {
			severity := map[string]syntax.Severity{"!": syntax.Error, "?": syntax.Warning}[m[1]]
			for code := range strings.FieldsSeq(m[2]) {
				all = append(all, fmt.Sprint(i+1, " ", severity, " ", code))
			}
		}
	}
	return all
}

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || string(want) != got {
		t.Errorf("the messages differ from %s; run the test with -update and review the change (%v)", path, err)
	}
}
