package reference

import (
	"slices"

	"github.com/weir-cep/weir/internal/check"
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/expr"
)

// A scope is what a rule's names stand for. It is never changed: binding a name
// gives a new one, so a search backtracks by forgetting.
type scope struct {
	w     *world
	slots []check.Slot
	frame expr.Frame
}

func newScope(w *world, slots []check.Slot) *scope {
	s := &scope{w: w, slots: slots, frame: *expr.NewFrame(len(slots), new(event.Arena), new(expr.Warnings))}
	for slot := range slots {
		s.frame.Groups[slot] = &group{scope: s, slot: slot}
	}
	return s
}

func replaced[T any](items []T, i int, item T) []T {
	items = slices.Clone(items)
	items[i] = item
	return items
}

// extended returns a new slice, so that branches of a search share nothing.
func extended[T any](items []T, more ...T) []T { return slices.Concat(items, more) }

func (s scope) withEvent(slot int, e *event.Event) *scope {
	s.frame.Events = replaced(s.frame.Events, slot, e)
	return &s
}

func (s scope) withValue(slot int, v event.Value) *scope {
	s.frame.Values = replaced(s.frame.Values, slot, v)
	return &s
}

func (s scope) withGroup(slot int, events []*event.Event) *scope {
	s.frame.Groups = replaced[expr.Group](s.frame.Groups, slot, &group{scope: &s, slot: slot, events: events})
	return &s
}

func (s *scope) withKey(slots []int, key []event.Value) *scope {
	for i, slot := range slots {
		s = s.withValue(slot, key[i])
	}
	return s
}

func (s *scope) group(slot int) []*event.Event { return s.frame.Groups[slot].(*group).events }

func (s *scope) eval(n *expr.Node) event.Value {
	s.w.spend(1)
	if s.w.compiled[n] == nil {
		s.w.compiled[n] = expr.Compile(n)
	}
	return s.w.compiled[n](&s.frame)
}

func (s *scope) evalAll(nodes []*expr.Node) []event.Value {
	values := make([]event.Value, len(nodes))
	for i, n := range nodes {
		values[i] = s.eval(n)
	}
	return values
}

func (s *scope) holds(cond *expr.Node) bool { return cond == nil || s.eval(cond).IsTrue() }

// keyOf returns the key that e has as operand o, and false if a part is null.
func (s *scope) keyOf(o *check.Operand, e *event.Event) ([]event.Value, bool) {
	key := s.withEvent(o.Slot, e).evalAll(o.Key)
	return key, !slices.ContainsFunc(key, event.Value.IsNull)
}

// admits reports whether e has the scope's key, and meets o's condition.
func (s *scope) admits(keys []int, o *check.Operand, e *event.Event) bool {
	s = s.withEvent(o.Slot, e)
	for i, part := range o.Key {
		if !event.Equal(s.eval(part), s.frame.Values[keys[i]]) {
			return false
		}
	}
	return s.holds(o.Cond)
}

func (s *scope) keyText(keys []int) (texts []string) {
	for _, slot := range keys {
		texts = append(texts, string(event.AppendText(nil, s.frame.Values[slot])))
	}
	return texts
}

// identity returns text that is the same for equal values.
func identity(values ...event.Value) string {
	return string(event.AppendKey(nil, event.OfList(values)))
}

// keyed holds one T for each key, in the order of each key's first event.
type keyed[T any] struct {
	all   []*T
	byKey map[string]*T
}

func (k *keyed[T]) get(key []event.Value, fresh T) *T {
	id := identity(key...)
	if k.byKey == nil {
		k.byKey = map[string]*T{}
	}
	if k.byKey[id] == nil {
		k.byKey[id] = &fresh
		k.all = append(k.all, &fresh)
	}
	return k.byKey[id]
}
