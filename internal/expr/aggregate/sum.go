package aggregate

import (
	"math"
	"math/bits"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/expr"
)

// A sum keeps ints, times and durations in 128 bits, and floats apart from
// them. Only an argument of type `any` has both.
type sum struct {
	n, floats int64
	whole     int128
	rest      exact
}

// summing is a sum or an accumulator that embeds one.
type summing interface{ total() *sum }

func (a *sum) total() *sum { return a }

func (a *sum) add(x, _ event.Value) {
	if x.Kind() != event.Float {
		a.addWord(x)
		return
	}
	a.n++
	a.floats++
	a.rest = a.rest.plus(termOf(x), one)
}

func (a *sum) addWord(x event.Value) { a.n, a.whole = a.n+1, a.whole.plus(widen(x.Int())) }

func (a *sum) remove(x, _ event.Value) {
	a.n--
	if x.Kind() != event.Float {
		a.whole = a.whole.minus(widen(x.Int()))
		return
	}
	a.floats--
	a.rest = a.rest.plus(termOf(x).negated(), one)
}

func (a *sum) merge(later accumulator) {
	b := later.(summing).total()
	*a = sum{a.n + b.n, a.floats + b.floats, a.whole.plus(b.whole), a.rest.plusTimes(b.rest, one)}
}

func (a *sum) unmerge(earliest accumulator) {
	b := earliest.(summing).total()
	*a = sum{a.n - b.n, a.floats - b.floats, a.whole.minus(b.whole), a.rest.plusTimes(b.rest, one.negated())}
}

func (a *sum) reset() { *a = sum{rest: a.rest.cleared()} }

func (a *sum) result(c *Call, f *expr.Frame) event.Value {
	switch {
	case a.n == 0:
		return event.Value{}
	case a.floats > 0 || c.Type.Kind == event.Float:
		return finite(a.over(1), f)
	case a.whole != widen(int64(a.whole.lo)):
		return overflow(f)
	}
	return whole(c.Type.Kind, int64(a.whole.lo))
}

// over returns the float nearest to the total divided by n.
func (a *sum) over(n int64) float64 {
	if small := int64(a.whole.lo); a.floats == 0 && a.whole == widen(small) && intTerm(small).size <= 1<<53 {
		return float64(small) / float64(n)
	}
	var totalBuffer, divisorBuffer exactBuffer
	high := intTerm(int64(a.whole.hi))
	high.exp = 64
	total := totalBuffer.zero().plusTimes(a.rest, one).plus(high, one).plus(term{size: a.whole.lo}, one)
	return math.Ldexp(total.over(divisorBuffer.zero().plus(intTerm(n), one)))
}

func (a *sum) export() event.Value {
	return listOf(event.OfInt(a.n), event.OfInt(a.floats), event.OfInt(int64(a.whole.hi)), event.OfInt(int64(a.whole.lo)), a.rest.export())
}

func (a *sum) load(saved event.Value) bool {
	items, ok := itemsOf(saved, 5)
	if !ok {
		return false
	}
	a.whole = int128{hi: uint64(items[2].Int()), lo: uint64(items[3].Int())}
	return loadCount(&a.n, items[0]) && loadCount(&a.floats, items[1]) && a.rest.load(items[4]) &&
		a.whole.size().hi <= uint64(a.n)/2
}

// mean computes `avg`.
type mean struct{ sum }

func (a *mean) result(c *Call, f *expr.Frame) event.Value {
	switch {
	case a.n == 0:
		return event.Value{}
	case inNanoseconds(c.Type.Kind):
		return whole(c.Type.Kind, a.whole.over(uint64(a.n)))
	}
	return finite(a.over(a.n), f)
}

// An int128 is in two's complement. No count of int64s that fits an int64 can
// overflow it.
type int128 struct{ hi, lo uint64 }

func widen(n int64) int128 { return int128{hi: uint64(n >> 63), lo: uint64(n)} }

func (x int128) plus(y int128) int128 {
	lo, carry := bits.Add64(x.lo, y.lo, 0)
	return int128{hi: x.hi + y.hi + carry, lo: lo}
}

func (x int128) minus(y int128) int128 {
	lo, borrow := bits.Sub64(x.lo, y.lo, 0)
	return int128{hi: x.hi - y.hi - borrow, lo: lo}
}

func (x int128) size() int128 {
	if int64(x.hi) < 0 {
		return int128{}.minus(x)
	}
	return x
}

// over returns the mean of the n int64s whose sum is x, halves away from zero.
func (x int128) over(n uint64) int64 {
	size := x.size()
	quotient, rest := bits.Div64(size.hi, size.lo, n)
	if rest >= n-rest {
		quotient++
	}
	if size != x {
		quotient = -quotient
	}
	return int64(quotient)
}
