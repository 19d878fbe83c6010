package aggregate

import (
	"math"
	"time"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/expr"
)

// moments has the sums behind `stddev`, `slope` and `intercept`. The textbook
// formulas, such as n·Σx² − (Σx)², lose all their digits in floats when x is a
// timestamp. On exact sums they lose none, and unlike Welford's method they can
// be undone and merged in any order with the same result.
type moments struct {
	n    int64
	sums [4]exact
}

// The places in moments.sums. A deviation uses only the first two.
const (
	sumX = iota
	sumXX
	sumY
	sumXY
)

// momentary is an accumulator that embeds moments.
type momentary interface{ totals() *moments }

func (a *moments) totals() *moments { return a }

// count adds v to the sum at place, and v·x to the next one.
func (a *moments) count(place int, v, x term) {
	a.sums[place] = a.sums[place].plus(v, one)
	a.sums[place+1] = a.sums[place+1].plus(v, x)
}

func (a *moments) combine(other accumulator, sign int64) {
	b := other.(momentary).totals()
	a.n += sign * b.n
	for i, sum := range b.sums {
		a.sums[i] = a.sums[i].plusTimes(sum, intTerm(sign))
	}
}

func (a *moments) merge(later accumulator)      { a.combine(later, 1) }
func (a *moments) unmerge(earliest accumulator) { a.combine(earliest, -1) }

func (a *moments) reset() {
	a.n = 0
	for i, sum := range a.sums {
		a.sums[i] = sum.cleared()
	}
}

func (a *moments) export() event.Value {
	items := []event.Value{event.OfInt(a.n)}
	for _, sum := range a.sums {
		items = append(items, sum.export())
	}
	return event.OfList(items)
}

func (a *moments) load(saved event.Value) bool {
	items, ok := itemsOf(saved, 1+len(a.sums))
	for i := range a.sums {
		ok = ok && a.sums[i].load(items[1+i])
	}
	return ok && loadCount(&a.n, items[0])
}

// scatter returns n·Σvx − Σv·Σx, where Σv is the sum at place.
func (a *moments) scatter(buffer *exactBuffer, place int) exact {
	return buffer.zero().plusTimes(a.sums[place+1], intTerm(a.n)).plusProduct(a.sums[place], a.sums[sumX], true)
}

// deviation computes `stddev`.
type deviation struct{ moments }

func (a *deviation) add(x, _ event.Value) {
	a.n++
	t := termOf(x)
	a.count(sumX, t, t)
}

func (a *deviation) remove(x, _ event.Value) {
	a.n--
	t := termOf(x)
	a.count(sumX, t.negated(), t)
}

func (a *deviation) result(c *Call, f *expr.Frame) event.Value {
	if a.n < 2 {
		return event.Value{}
	}
	var buffers [2]exactBuffer
	variance, exp := a.scatter(&buffers[0], sumX).over(buffers[1].zero().plus(intTerm(a.n), intTerm(a.n-1)))
	root := math.Ldexp(math.Sqrt(math.Ldexp(variance, exp&1)), exp>>1)
	switch {
	case c.Type.Kind != event.Duration:
		return finite(root, f)
	case root < 1<<63:
		return event.OfDuration(int64(math.Round(root)))
	}
	return overflow(f)
}

// line is the state of a least-squares line.
type line struct{ moments }

func (a *line) add(y, x event.Value) {
	a.n++
	t := termOf(x)
	a.count(sumX, t, t)
	a.count(sumY, termOf(y), t)
}

func (a *line) remove(y, x event.Value) {
	a.n--
	t := termOf(x)
	a.count(sumX, t.negated(), t)
	a.count(sumY, termOf(y).negated(), t)
}

// coefficient divides by the scatter of x, and by the unit of y.
func (a *line) coefficient(numerator exact, c *Call, f *expr.Frame) event.Value {
	var buffers [2]exactBuffer
	divisor := buffers[0].zero().plusTimes(a.scatter(&buffers[1], sumX), unit(c.Args[0]))
	if divisor.sign() <= 0 {
		return event.Value{}
	}
	return finite(math.Ldexp(numerator.over(divisor)), f)
}

// unit returns how much of an argument counts as 1.
func unit(arg *expr.Node) term {
	if inNanoseconds(arg.Type.Kind) {
		return intTerm(int64(time.Second))
	}
	return one
}

type slope struct{ line }

func (a *slope) result(c *Call, f *expr.Frame) event.Value {
	var buffers [2]exactBuffer
	return a.coefficient(buffers[0].zero().plusTimes(a.scatter(&buffers[1], sumY), unit(c.Args[1])), c, f)
}

type intercept struct{ line }

func (a *intercept) result(c *Call, f *expr.Frame) event.Value {
	var buffer exactBuffer
	s := &a.sums
	return a.coefficient(buffer.zero().plusProduct(s[sumY], s[sumXX], false).plusProduct(s[sumX], s[sumXY], true), c, f)
}
