package aggregate

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/expr"
)

func valuesOf[T any](of func(T) event.Value, all ...T) []pair {
	events := make([]pair, len(all))
	for i, x := range all {
		events[i].x = of(x)
	}
	return events
}

func TestEdgesOfArithmetic(t *testing.T) {
	const huge, tiny = math.MaxFloat64, math.SmallestNonzeroFloat64
	floats := func(all ...float64) []pair { return valuesOf(event.OfFloat, all...) }
	ints := func(all ...int64) []pair { return valuesOf(event.OfInt, all...) }
	for _, c := range []struct {
		why, name string
		events    []pair
		want      event.Value // null for an overflow
	}{
		{"only the result must fit", "sum", ints(math.MaxInt64, 5, -9), event.OfInt(math.MaxInt64 - 4)},
		{"an int result overflows", "sum", ints(math.MaxInt64, 1), event.Value{}},
		{"only the float result must fit", "sum", floats(huge, huge, -huge), event.OfFloat(huge)},
		{"a float result overflows", "sum", floats(huge, huge), event.Value{}},
		{"the least survives the greatest", "sum", floats(huge, tiny, -huge), event.OfFloat(tiny)},
		{"a tie goes to even", "sum", floats(1, 0x1p-53), event.OfFloat(1)},
		{"the least breaks a tie", "sum", floats(1, 0x1p-53, tiny), event.OfFloat(1 + 0x1p-52)},
		{"the sum need not fit", "avg", floats(huge, huge), event.OfFloat(huge)},
		{"large squares", "stddev", floats(-1e300, 0, 1e300), event.OfFloat(1e300)},
		{"small squares", "stddev", floats(-0x1p-1000, 0, 0x1p-1000), event.OfFloat(0x1p-1000)},
		{"a large offset", "stddev", ints(1e18+1, 1e18+3, 1e18+5), event.OfFloat(2)},
		{"no spread", "stddev", floats(0.1, 0.1, 0.1), event.OfFloat(0)},
	} {
		call, _ := NewCall(Lookup(c.name), []*expr.Node{field(0, c.events[0].x.Kind())})
		b := newBench([]*Call{call})
		got := b.stateOf(c.events).Result(b.frame, 0)
		if event.Compare(got, c.want) != 0 || b.frame.Warnings.Overflow != oneIf(c.want.IsNull()) {
			t.Errorf("%s: %s = %v with %+v, want %v", c.why, c.name, got, *b.frame.Warnings, c.want)
		}
	}
}

func TestPercentileInterpolates(t *testing.T) {
	events := make([]pair, 101)
	for i, n := range rand.New(rand.NewPCG(1, 1)).Perm(len(events)) {
		events[i].x = event.OfInt(int64(8 * n))
	}
	for fraction, want := range map[float64]float64{0: 0, 0.125: 100, 0.5: 400, 0.9375: 750, 1: 800} {
		call, _ := NewCall(Lookup("percentile"), []*expr.Node{field(0, event.Int), constant(event.OfFloat(fraction))})
		b := newBench([]*Call{call})
		if got := b.stateOf(events).Result(b.frame, 0); got.Float() != want {
			t.Errorf("percentile %v = %v, want %v", fraction, got, want)
		}
	}
}

func TestAValueThatIsNoNumberIsSkippedWithAWarning(t *testing.T) {
	total, _ := NewCall(Lookup("sum"), []*expr.Node{field(0, event.Any)})
	count, _ := NewCall(Lookup("count"), []*expr.Node{field(0, event.Any)})
	b := newBench([]*Call{total, count})
	s := b.stateOf([]pair{{x: event.OfInt(2)}, {x: event.OfString("3")}})
	if sum, n := s.Result(b.frame, 0), s.Result(b.frame, 1); sum.Int() != 2 || n.Int() != 2 || b.frame.Warnings.Conversion != 1 {
		t.Errorf("sum %v and count %v with %+v, want 2, 2 and one conversion", sum, n, *b.frame.Warnings)
	}
}

func TestAWrongCallSaysWhatToWrite(t *testing.T) {
	number, text := field(0, event.Int), field(0, event.String)
	for _, c := range []struct {
		name string
		args []*expr.Node
		arg  int
		want string
	}{
		{"sum", nil, -1, "sum takes one argument, not 0; write sum(x), as in sum(w.v)"},
		{"sum", []*expr.Node{text}, 0, "of type string; declare the field as a number"},
		{"sum", []*expr.Node{field(0, event.Bool)}, 0, "count_if"},
		{"any", []*expr.Node{number}, 0, "any needs a condition here"},
		{"slope", []*expr.Node{number, text}, 1, "a number, a duration or a time"},
		{"percentile", []*expr.Node{number, constant(event.OfInt(95))}, 1, "0.95 for the 95th"},
		{"top", []*expr.Node{number, text, number}, 0, "a constant whole number"},
		{"top", []*expr.Node{constant(event.OfInt(0)), text, number}, 0, "at least 1"},
	} {
		if _, err := NewCall(Lookup(c.name), c.args); err == nil || err.Arg != c.arg || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %+v, want %q at argument %d", c.name, err, c.want, c.arg)
		}
	}
}

func TestImportRefusesTheStateOfOtherCalls(t *testing.T) {
	for _, call := range everyCall(event.Int, event.Int) {
		s := Compile([]*Call{call}).New()
		if s.Import(listOf()) == nil {
			t.Errorf("%s took the state of no calls", call.Func.Name)
		}
		picksAnyValue := strings.Contains("min max first", call.Func.Name)
		if err := s.Import(listOf(event.OfString("x"))); (err == nil) != picksAnyValue {
			t.Errorf("%s, given a string: %v", call.Func.Name, err)
		}
	}
}

func TestCopiesOfANegativeSumDoNotGrow(t *testing.T) {
	x := exact{}.plus(termOf(event.OfFloat(-0.1)), one)
	for range 100 {
		x = exact{}.plusTimes(x, one)
	}
	if len(x.words) > 6 {
		t.Errorf("it has %d words", len(x.words))
	}
}

func TestASteadyStateAllocatesNothing(t *testing.T) {
	for _, x := range []source{sources[0], sources[3], sources[8]} {
		b, r := newBench(everyCall(x.kind, event.Time)), rand.New(rand.NewPCG(1, 1))
		events := make([]pair, 64)
		for i := range events {
			events[i] = pair{x.next(r), event.OfTime(1.7e18 + int64(i))}
		}
		state, fork, queue, slices := b.set.New(), b.set.New(), b.set.NewQueue(), b.set.NewSlices()
		round := func() {
			state.Reset()
			for i, e := range events {
				f := b.with(e)
				state.Add(f)
				fork.CopyFrom(state)
				queue.Push(f, positionOf(i))
				slices.Add(f, positionOf(i))
				slices.Cut()
				if queue.Len() > 10 {
					queue.Pop(f)
					slices.Pop()
				}
				for j := range b.calls {
					fork.Result(f, j)
					queue.Result(f, j)
					slices.Result(f, j)
				}
			}
		}
		for range 20 {
			round()
		}
		if n := testing.AllocsPerRun(5, round); n > 0 {
			t.Errorf("%s: %v allocations for %d events", x.name, n, len(events))
		}
	}
}
