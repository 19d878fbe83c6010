package engine

import (
	"slices"

	"github.com/weir-cep/weir/internal/engine/state"
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/plan"
)

// warmAhead is how many events are warmed for at once (see state.Cache).
const warmAhead = 64

// A warmer warms the caches in which one type is looked up by the same fields.
type warmer struct {
	typ    event.TypeID
	fields []int
	hints  []state.Hint
	hashes []uint64
}

// warming has the warmers of the caches that are large enough to need one.
type warming struct {
	all, large []*warmer
	byType     [][]*warmer
}

func newWarming(types int, rules []*rule) warming {
	w := warming{byType: make([][]*warmer, types)}
	for _, r := range rules {
		// A rule that routing shields from most events would warm for nothing.
		if len(rules) > fewReaders && slices.ContainsFunc(r.Subscriptions(), func(s plan.Subscription) bool { return len(s.Tests) > 0 }) {
			continue
		}
		for _, hint := range slices.Concat(r.head.Hints(), r.pipeline.Hints()) {
			w.add(hint)
		}
	}
	return w
}

func (w *warming) add(hint state.Hint) {
	i := slices.IndexFunc(w.all, func(x *warmer) bool { return x.typ == hint.Type && slices.Equal(x.fields, hint.Fields) })
	if i < 0 {
		i, w.all = len(w.all), append(w.all, &warmer{typ: hint.Type, fields: hint.Fields})
	}
	w.all[i].hints = append(w.all[i].hints, hint)
}

// choose finds which warmers are worth their cost as the state now is.
func (w *warming) choose() {
	for _, x := range w.large {
		w.byType[x.typ] = w.byType[x.typ][:0]
	}
	w.large = w.large[:0]
	for _, x := range w.all {
		if slices.ContainsFunc(x.hints, func(h state.Hint) bool { return h.Cache.Len() > state.Large }) {
			w.large, w.byType[x.typ] = append(w.large, x), append(w.byType[x.typ], x)
		}
	}
}

func (w *warming) warm(events []event.Event) {
	for i := range events {
		e := &events[i]
		if e.Type == event.NoType {
			continue
		}
		for _, x := range w.byType[e.Type] {
			var hash uint64
			for _, field := range x.fields {
				hash = event.Hash(hash, e.Fields[field])
			}
			x.hashes = append(x.hashes, hash)
		}
	}
	for _, x := range w.large {
		for _, hint := range x.hints {
			hint.Cache.Warm(hint.Index, x.hashes)
		}
		x.hashes = x.hashes[:0]
	}
}
