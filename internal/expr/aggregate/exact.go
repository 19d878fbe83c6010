package aggregate

import (
	"math"
	"math/bits"
	"slices"

	"github.com/weir-cep/weir/internal/event"
)

// An exact is a sum of ints, floats and their products, without rounding. Each
// of those is an integer times a power of two, so the sum is one long integer in
// two's complement, times 2^(64 low). It has only the words that its terms
// touched, usually four, and one more than any term needs, to take the carries.
//
// Sums of floats that do not overlap (expansions) are as exact, but overflow
// and underflow on the squares of large and small values. math/big allocates.
//
// Methods that return an exact reuse the receiver's words, as append does.
type exact struct {
	words []uint64 // least significant first
	low   int
}

// exactBuffer lets an intermediate result of ordinary size stay on the stack.
type exactBuffer [16]uint64

func (b *exactBuffer) zero() exact { return exact{words: b[:0]} }

// A term is size times 2^exp, or the negative of that.
type term struct {
	size     uint64
	exp      int
	negative bool
}

var one = term{size: 1}

func intTerm(n int64) term {
	if n < 0 {
		return term{size: -uint64(n), negative: true}
	}
	return term{size: uint64(n)}
}

// termOf takes a number, or a time or a duration as its nanoseconds.
func termOf(v event.Value) term {
	if v.Kind() != event.Float {
		return intTerm(v.Int())
	}
	word := math.Float64bits(v.Float())
	t := term{size: word & (1<<52 - 1), exp: -1074, negative: word>>63 != 0}
	if biased := int(word >> 52 & 0x7ff); biased > 0 {
		t.size, t.exp = t.size|1<<52, biased-1075
	}
	return t
}

func (t term) negated() term {
	t.negative = !t.negative
	return t
}

// trimmed returns x, for reading only, without the words that repeat its sign.
// Copying those would make a negative number longer each time.
func (x exact) trimmed() exact {
	for n := len(x.words); n > 1 && int64(x.words[n-1]) == int64(x.words[n-2])>>63; n-- {
		x.words = x.words[:n-1]
	}
	return x
}

// term returns what word i contributes to x.
func (x exact) term(i int) term {
	t := term{size: x.words[i]}
	if i == len(x.words)-1 {
		t = intTerm(int64(t.size))
	}
	t.exp = 64 * (x.low + i)
	return t
}

func (x exact) isNegative() bool { return len(x.words) > 0 && int64(x.words[len(x.words)-1]) < 0 }

func (x exact) sign() int {
	switch {
	case x.isNegative():
		return -1
	case slices.ContainsFunc(x.words, func(word uint64) bool { return word != 0 }):
		return 1
	}
	return 0
}

func (x exact) cleared() exact { return exact{words: x.words[:0]} }

// plus returns x + a*b.
func (x exact) plus(a, b term) exact {
	if a.size == 0 || b.size == 0 {
		return x
	}
	hi, lo := bits.Mul64(a.size, b.size)
	place, shift := (a.exp+b.exp)>>6, uint(a.exp+b.exp)&63
	product := [3]uint64{lo << shift, hi<<shift | lo>>(64-shift), hi >> (64 - shift)}
	if place < x.low || place+len(product) >= x.low+len(x.words) {
		x = x.covering(place, place+len(product))
	}
	// Subtracting from a number is adding to its complement.
	var flip, carry uint64
	if a.negative != b.negative {
		flip = math.MaxUint64
	}
	words := x.words[place-x.low:]
	for i := 0; i < len(product) || carry != 0 && i < len(words); i++ {
		var word uint64
		if i < len(product) {
			word = product[i]
		}
		word, carry = bits.Add64(words[i]^flip, word, carry)
		words[i] = word ^ flip
	}
	return x
}

// covering returns x with words for the places from low to high.
func (x exact) covering(low, high int) exact {
	if len(x.words) == 0 {
		x.low = low
	}
	var fill uint64
	if x.isNegative() {
		fill = math.MaxUint64
	}
	for x.low+len(x.words) <= high {
		x.words = append(x.words, fill)
	}
	if more := x.low - low; more > 0 {
		for range more {
			x.words = append(x.words, 0)
		}
		copy(x.words[more:], x.words)
		clear(x.words[:more])
		x.low = low
	}
	return x
}

// plusTimes returns x + y*factor.
func (x exact) plusTimes(y exact, factor term) exact {
	y = y.trimmed()
	for i := range y.words {
		x = x.plus(y.term(i), factor)
	}
	return x
}

// plusProduct returns x + y*z, or x - y*z if subtract is set.
func (x exact) plusProduct(y, z exact, subtract bool) exact {
	z = z.trimmed()
	for i := range z.words {
		if factor := z.term(i); factor.size != 0 {
			factor.negative = factor.negative != subtract
			x = x.plusTimes(y, factor)
		}
	}
	return x
}

// plusSize returns x + |y|.
func (x exact) plusSize(y exact) exact {
	return x.plusTimes(y, term{size: 1, negative: y.isNegative()})
}

// leading returns the first 128 bits of a positive x, and the power of two of
// the last of them.
func (x exact) leading() (hi, lo uint64, exp int) {
	top := len(x.words) - 1
	for x.words[top] == 0 {
		top--
	}
	var window [3]uint64
	copy(window[max(2-top, 0):], x.words[max(top-2, 0):top+1])
	shift := uint(bits.LeadingZeros64(window[2]))
	return window[2]<<shift | window[1]>>(64-shift), window[1]<<shift | window[0]>>(64-shift), 64*(x.low+top-1) - int(shift)
}

// over returns x/y for a positive y, rounded to the nearest 53 bits, as
// mantissa times 2^exp: the quotient may lie outside the range of floats.
func (x exact) over(y exact) (mantissa float64, exp int) {
	sign := x.sign()
	if sign == 0 {
		return 0, 0
	}
	var buffer exactBuffer
	size := buffer.zero().plusSize(x)
	hi, lo, sizeExp := size.leading()
	divisor, _, divisorExp := y.leading()
	quotient, _ := bits.Div64(hi>>1, hi<<63|lo>>1, divisor)
	exp = sizeExp + 1 - (divisorExp + 64)

	// The quotient has 63 or 64 bits and is off by less than 4. That changes the
	// rounding only next to a tie, where the remainder's sign tells the side.
	half := uint64(1) << (bits.Len64(quotient) - 54)
	if tie := quotient&^(2*half-1) | half; quotient-tie+4 <= 8 {
		quotient = tie + uint64(size.plusTimes(y, term{size: tie, exp: exp, negative: true}).sign())
	}
	return float64(sign) * float64(quotient), exp
}

// export returns the sign, the place of the lowest word that is not 0, and the
// words of the size up to the highest that is not 0.
func (x exact) export() event.Value {
	if x.sign() == 0 {
		return listOf()
	}
	size := exact{}.plusSize(x)
	for size.words[0] == 0 {
		size.words, size.low = size.words[1:], size.low+1
	}
	for size.words[len(size.words)-1] == 0 {
		size.words = size.words[:len(size.words)-1]
	}
	items := []event.Value{event.OfInt(int64(x.sign())), event.OfInt(int64(size.low))}
	for _, word := range size.words {
		items = append(items, event.OfInt(int64(word)))
	}
	return event.OfList(items)
}

// maxPlace is further from 0 than any word of a sum of products of two floats.
const maxPlace = 40

func (x *exact) load(saved event.Value) bool {
	items := saved.Items()
	if len(items) < 3 {
		return saved.Kind() == event.List && len(items) == 0
	}
	low := items[1].Int()
	if low < -maxPlace || low > maxPlace {
		return false
	}
	for i, word := range items[2:] {
		*x = x.plus(term{size: uint64(word.Int()), exp: 64 * (int(low) + i), negative: items[0].Int() < 0}, one)
	}
	return true
}
