package aggregate

import (
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/expr"
)

// A counter computes `count`, and is the state of the aggregates of conditions.
type counter struct{ n int64 }

// counting is a counter or an accumulator that embeds one.
type counting interface{ count() int64 }

func (a *counter) count() int64                          { return a.n }
func (a *counter) add(_, _ event.Value)                  { a.n++ }
func (a *counter) remove(_, _ event.Value)               { a.n-- }
func (a *counter) merge(later accumulator)               { a.n += later.(counting).count() }
func (a *counter) unmerge(earliest accumulator)          { a.n -= earliest.(counting).count() }
func (a *counter) reset()                                { a.n = 0 }
func (a *counter) result(*Call, *expr.Frame) event.Value { return event.OfInt(a.n) }
func (a *counter) export() event.Value                   { return event.OfInt(a.n) }
func (a *counter) load(saved event.Value) bool           { return loadCount(&a.n, saved) }

func oneIf(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

type countIf struct{ counter }

func (a *countIf) add(x, _ event.Value)    { a.n += oneIf(x.IsTrue()) }
func (a *countIf) remove(x, _ event.Value) { a.n -= oneIf(x.IsTrue()) }

// some computes `any`.
type some struct{ countIf }

func (a *some) result(*Call, *expr.Frame) event.Value { return event.OfBool(a.n > 0) }

// every computes `all` by counting the events that fail.
type every struct{ counter }

func (a *every) add(x, _ event.Value)                  { a.n += oneIf(!x.IsTrue()) }
func (a *every) remove(x, _ event.Value)               { a.n -= oneIf(!x.IsTrue()) }
func (a *every) result(*Call, *expr.Frame) event.Value { return event.OfBool(a.n == 0) }
