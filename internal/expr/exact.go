package expr

import (
	"math"
	"math/bits"

	"github.com/weir-cep/weir/internal/event"
)

// The functions here return a 64-bit result and whether it fits.

func add(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum > a) == (b > 0)
}

func subtract(a, b int64) (int64, bool) {
	difference := a - b
	return difference, (difference < a) == (b > 0)
}

func multiply(a, b int64) (int64, bool) {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	signedHi := int64(hi) - a>>63&b - b>>63&a
	return int64(lo), signedHi == int64(lo)>>63
}

func fitsInt(x float64) bool { return x >= -1<<63 && x < 1<<63 }

func nearest(x float64) (int64, bool) { return int64(math.Round(x)), fitsInt(x) }

// scale multiplies n by a number. The whole part of a float is applied exactly,
// so that 1700000000.25 seconds keeps its nanoseconds.
func scale(n int64, factor event.Value) (int64, bool) {
	if factor.Kind() == event.Int {
		return multiply(n, factor.Int())
	}
	whole, fraction := math.Modf(factor.Float())
	product, productFits := multiply(n, int64(whole))
	rest, restFits := nearest(float64(n) * fraction)
	sum, sumFits := add(product, rest)
	return sum, n == 0 || fitsInt(whole) && productFits && restFits && sumFits
}

func (f *Frame) int(n int64, fits bool) event.Value {
	if !fits {
		return f.overflow()
	}
	return event.OfInt(n)
}

func (f *Frame) time(ns int64, fits bool) event.Value {
	if !fits {
		return f.overflow()
	}
	return event.OfTime(ns)
}

func (f *Frame) duration(ns int64, fits bool) event.Value {
	if !fits {
		return f.overflow()
	}
	return event.OfDuration(ns)
}
