package weir_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/weir-cep/weir"
)

func TestExtendedAggregatesMatchBuiltInOnesAcrossARestore(t *testing.T) {
	const rules = `
		prefix ex: <http://example.org/>
		graph { ex:odd ex:causes ex:1, ex:3 .  ex:low ex:causes ex:0, ex:1, ex:2 }
		event A { n: int }
		define Learnt { on a: A(n == 4)  insert { ex:odd ex:causes ex:4 }  emit a.n }
		detect D { over w: A last 3s  FIELDS }
		detect D { over w: A last 4s every 2s  FIELDS }
		detect D { over w: A session 5s  FIELDS }
		detect D { on a: A  collect w: A(n > a.n) for 2s  FIELDS }
		detect D { match w: A(n > 0)+ A(n == 0)  wait 2s  FIELDS }`
	scaled := func(values []int, by int) []int {
		for i := range values {
			values[i] *= by
		}
		return values
	}
	run := func(twice, thrice string, restoreAt int) string {
		fields := "emit a: " + twice + ", b: " + thrice + ", d: diagnose(iri(ex:, w.n), ex:causes)"
		program := compile(t, strings.ReplaceAll(rules, "FIELDS", fields), weir.Aggregate("scaled", scaled))
		var out strings.Builder
		handle := func(d weir.Detection) { fmt.Fprintln(&out, d) }
		e := program.NewEngine(handle)
		for i := range 12 {
			if i == restoreAt {
				snapshot, err := e.Snapshot()
				wantError(t, err, nil)
				e, err = program.Restore(snapshot, handle)
				wantError(t, err, nil)
			}
			wantError(t, e.Push("A", message{"time": i, "n": i % 5}), nil)
		}
		wantError(t, e.CloseForever(), nil)
		return out.String()
	}
	want := run("list(2 * w.n)", "list(3 * w.n)", -1)
	if !strings.Contains(want, `"missing":["http://example.org/4"]`) {
		t.Fatalf("no diagnosis shows the change to the graph:\n%s", want)
	}
	for at := range 12 {
		if got := run("scaled(w.n, 2)", "scaled(w.n, 3)", at); got != want {
			t.Fatalf("restored at %d, got\n%swant\n%s", at, got, want)
		}
	}
}

func TestAnAggregateThatPanicsIsNullAndCounted(t *testing.T) {
	second := weir.Aggregate("second", func(values []int) int { return values[1] })
	e, got := collect(compile(t, `event A { n: int }  detect D { over w: A last 1h  emit v: second(w.n) }`, second))
	for n := range 2 {
		wantError(t, e.Push("A", message{"time": n, "n": n + 7}), nil)
	}
	if first, then, s := (*got)[0].Field("v"), (*got)[1].Field("v"), stats(t, e); first != nil || then != int64(8) || s.Warnings != 1 {
		t.Errorf("got %v, then %v, with %d warnings", first, then, s.Warnings)
	}
}

func TestUnfitAggregatesAreRefused(t *testing.T) {
	size := func(values []int) int { return len(values) }
	for want, options := range map[string][]weir.Option{
		`"diagnose": the name is taken`: {weir.Aggregate("diagnose", size)},
		`function "size": the name is`:  {weir.Aggregate("size", size), weir.Function("size", size)},
		"must be a slice":               {weir.Aggregate("size", math.Abs)},
		"unbounded-aggregate":           {weir.Aggregate("size", size)},
	} {
		_, err := weir.Compile(`event A { n: int }  detect D { over w: A since start  emit v: size(w.n) }`, options...)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
