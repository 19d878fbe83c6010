package aggregate

import (
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/expr"
)

// A list keeps its values packed, in order.
type list struct {
	packed fifo
	n      int
}

// listing is a list or an accumulator that embeds one.
type listing interface{ values() *list }

func (a *list) values() *list { return a }

func (a *list) add(x, _ event.Value) {
	a.packed.data = event.AppendPacked(a.packed.back(), x)
	a.n++
}

func (a *list) remove(_, _ event.Value) {
	_, size := event.Unpack(a.packed.bytes())
	a.packed.front += size
	a.n--
}

func (a *list) merge(later accumulator) {
	b := later.(listing).values()
	a.packed.data = append(a.packed.back(), b.packed.bytes()...)
	a.n += b.n
}

func (a *list) unmerge(earliest accumulator) {
	b := earliest.(listing).values()
	a.packed.front += len(b.packed.bytes())
	a.n -= b.n
}

func (a *list) reset() {
	a.packed.reset()
	a.n = 0
}

func (a *list) unpack(scratch *event.Arena) []event.Value {
	values := scratch.Values(a.n)
	unpackRow(values, a.packed.bytes())
	return values
}

func (a *list) result(_ *Call, f *expr.Frame) event.Value { return event.OfList(a.unpack(f.Scratch)) }

func (a *list) export() event.Value { return event.OfList(a.unpack(new(event.Arena))).Clone() }

func (a *list) load(saved event.Value) bool {
	for _, v := range saved.Items() {
		a.add(v, v)
	}
	return saved.Kind() == event.List
}

type percentile struct{ list }

func (a *percentile) result(c *Call, f *expr.Frame) event.Value {
	if a.n == 0 {
		return event.Value{}
	}
	values := a.unpack(f.Scratch)
	place, fraction := math.Modf(c.Constant.Float() * float64(a.n-1))
	rest := selectFrom(values, int(place))
	below, above := rest[0], rest[0]
	if fraction > 0 {
		above = slices.MinFunc(rest[1:], compare)
	}
	// The conversions keep a product from being fused with its sum, which only
	// some processors would do.
	if inNanoseconds(c.Type.Kind) {
		gap := float64(uint64(above.Int() - below.Int()))
		return whole(c.Type.Kind, below.Int()+int64(uint64(math.Round(gap*fraction))))
	}
	low, high := below.Float(), above.Float()
	if gap := high - low; !math.IsInf(gap, 0) {
		return finite(low+float64(gap*fraction), f)
	}
	return finite(float64(low*(1-fraction))+float64(high*fraction), f)
}

// selectFrom moves the value that sorts to place k there, with no lesser one
// after it, and returns values[k:]. It is quickselect, and sorts what is left if
// the pivots have been poor.
func selectFrom(values []event.Value, k int) []event.Value {
	low, high := 0, len(values)-1
	for rounds := 2 * bits.Len(uint(len(values))); rounds > 0 && low < high; rounds-- {
		pivot, i, j := values[k], low, high
		for i <= j {
			for compare(values[i], pivot) < 0 {
				i++
			}
			for compare(values[j], pivot) > 0 {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		if j < k {
			low = i
		}
		if k < i {
			high = j
		}
	}
	if low < high {
		slices.SortFunc(values[low:high+1], compare)
	}
	return values[k:]
}

// top keeps the best n, in order.
type top struct {
	best []ranked
	n    int64
}

type ranked struct{ x, rank held }

func (a *top) add(x, rank event.Value) {
	size := len(a.best)
	switch {
	case int64(size) < a.n:
		a.best = slices.Grow(a.best, 1)[:size+1]
	case compare(rank, a.best[size-1].rank.value) <= 0:
		return
	}
	// The last place gives up its buffers, and the lower ranks move down.
	end := len(a.best) - 1
	at := sort.Search(end, func(i int) bool { return compare(a.best[i].rank.value, rank) < 0 })
	entry := a.best[end]
	entry.x.set(x)
	entry.rank.set(rank)
	copy(a.best[at+1:], a.best[at:end])
	a.best[at] = entry
}

func (a *top) merge(later accumulator) {
	for _, r := range later.(*top).best {
		a.add(r.x.value, r.rank.value)
	}
}

func (a *top) reset() { a.best = a.best[:0] }

// result copies its text, since a sliding window computes it afresh for each use.
func (a *top) result(_ *Call, f *expr.Frame) event.Value {
	values := f.Scratch.Values(len(a.best))
	for i, r := range a.best {
		values[i] = f.Scratch.Own(r.x.value)
	}
	return event.OfList(values)
}

func (a *top) export() event.Value {
	var pairs []event.Value
	for _, r := range a.best {
		pairs = append(pairs, listOf(r.x.value.Clone(), r.rank.value.Clone()))
	}
	return event.OfList(pairs)
}

func (a *top) load(saved event.Value) bool {
	for _, item := range saved.Items() {
		pair, ok := itemsOf(item, 2)
		if !ok {
			return false
		}
		a.add(pair[0], pair[1])
	}
	return saved.Kind() == event.List
}
