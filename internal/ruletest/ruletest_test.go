package ruletest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir-cep/weir/internal/load"
	"github.com/weir-cep/weir/internal/syntax"
	"github.com/weir-cep/weir/internal/testenv"
)

func compile(t *testing.T, source *syntax.Source) *load.Program {
	t.Helper()
	program, diagnostics := load.Compile([]*syntax.Source{source}, load.Options{})
	if program == nil {
		t.Fatal(diagnostics)
	}
	return program
}

func TestConformance(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testenv.Root(t), "conformance", "*.weir"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no cases: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source, err := load.Source(path)
			if err != nil {
				t.Fatal(err)
			}
			program := compile(t, source)
			for _, test := range program.Plan.Program.Tests {
				t.Run(test.Name, func(t *testing.T) {
					if r := Run(program, test); !r.Passed() {
						t.Errorf("%s:\n%s", test.Span, strings.Join(r.Difference(), "\n"))
					}
				})
			}
		})
	}
}

func TestExpectationsAndDetectionsPairOffOneToOne(t *testing.T) {
	const rules = `
		event A { n: int }
		detect D { on a: A  emit a.n, third: a.n / 3, both: [a.n / 3], rec: { n: a.n } }
		detect Wait { on a: A(n == 9)  wait 1s  emit a.n }`
	for body, passes := range map[string]bool{
		`{ 1s A {n: 1}  1s A {n: 2}  expect 1s D {}  expect 1s D {n: 1} }`:  true,
		`{ 1s A {n: 1}  1s A {n: 1}  expect 1s D {n: 1} }`:                  false,
		`{ 1s A {n: 1}  expect 1s D {n: 1}  expect 1s D {n: 1} }`:           false,
		`{ 1s A {n: 1}  expect 2s D {n: 1} }`:                               false,
		`{ 1s A {n: 1}  expect nothing }`:                                   false,
		`{ 1s A {n: 1}  expect 1s D {n: null} }`:                            false,
		`{ 1s A {}      expect 1s D {n: null} }`:                            true,
		`{ 1s A {n: 4}  expect 1s D {third: 1.33333333} }`:                  true,
		`{ 1s A {n: 4}  expect 1s D {third: 1.3333333} }`:                   false,
		`{ 1s A {n: 4}  expect 1s D {both: [1.33333333]  rec: {n: 4}} }`:    true,
		`{ 1s A {n: 4}  expect 1s D {rec: {n: 5}} }`:                        false,
		`{ 1s A {n: 9007199254740993}  expect 1s D {n: 9007199254740992} }`: false,
		`of Wait { 1s A {n: 9}  expect 1s..2s Wait {} }`:                    true,
		`of Wait { 1s A {n: 9}  expect 0s..2s Wait {} }`:                    false,
		`of Wait { 1s A {n: 1}  expect nothing }`:                           true,
	} {
		program := compile(t, &syntax.Source{Name: "case", Text: rules + ` test "case" ` + body})
		r := Run(program, program.Plan.Program.Tests[0])
		if r.Passed() != passes || (len(r.Difference()) == 0) != passes {
			t.Errorf("%s: passed is %v, with the difference %q", body, r.Passed(), r.Difference())
		}
	}
}
