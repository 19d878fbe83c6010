package weir

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/expr"
	"github.com/weir-cep/weir/internal/expr/aggregate"
	"github.com/weir-cep/weir/internal/graph"
	"github.com/weir-cep/weir/internal/load"
)

// Aggregate lets rules use fn by name over any window, collection or group of a
// pattern, as they use sum.
//
// fn is as for [Function], but its first parameter is a slice. That receives the
// first argument's value for each of the group's events, in stream order and
// without nulls, and is fn's to change. Any further arguments must be constants.
// The engine keeps the values, in snapshots too, so fn needs no state.
func Aggregate(name string, fn any) Option {
	return Option{func(o *load.Options) error {
		f, err := newFunction(name, reflect.ValueOf(fn), o.Check)
		if err == nil && (len(f.Params) == 0 || f.Params[0].Kind != event.List) {
			err = errors.New("its first parameter must be a slice, for the group's values")
		}
		if err != nil {
			return fmt.Errorf("weir: cannot register the aggregate %q: %w", name, err)
		}
		e := &aggregate.Extension{
			Name: name, Value: *f.Params[0].Elem, Constants: f.Params[1:], Result: f.Result,
			Start: func(graph.Source) expr.GoFunc { return f.Go },
		}
		o.Check.Aggregates = append(o.Check.Aggregates, e.Function())
		return nil
	}}
}
