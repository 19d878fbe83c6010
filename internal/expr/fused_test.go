package expr

import (
	"math"
	"math/big"
	"testing"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/syntax"
)

var edgeInts = []int64{math.MinInt64, math.MinInt64 + 1, -1 << 32, -2, -1, 0, 1, 2, 1 << 31, 1 << 32, 1<<53 + 1, math.MaxInt64}

// forms returns each way in which a comparison can be given the value in a slot.
func forms(slot int, v event.Value, kind event.Kind) []*Node {
	t := event.Type{Kind: kind}
	field := &Node{Op: Field, Slot: slot, Type: t}
	return []*Node{
		{Op: Const, Value: v, Type: t}, {Op: Var, Slot: slot, Type: t}, field,
		{Op: If, Type: t, Args: []*Node{NewConst(syntax.Span{}, event.OfBool(true)), field, field}},
		{Op: Var, Slot: slot, Type: event.Type{Kind: event.Any}},
	}
}

func TestFusedComparisonsAgreeWithThePlainOne(t *testing.T) {
	type typed struct {
		v    event.Value
		kind event.Kind
	}
	values := []typed{{kind: event.Int}, {kind: event.Float}, {kind: event.String}}
	for _, v := range []event.Value{
		event.OfInt(math.MinInt64), event.OfInt(0), event.OfInt(1), event.OfInt(1<<53 + 1), event.OfInt(math.MaxInt64),
		event.OfFloat(-0.5), event.OfFloat(0), event.OfFloat(1), event.OfFloat(1 << 53),
		event.OfBool(false), event.OfBool(true), event.OfTime(0), event.OfTime(1), event.OfString(""), event.OfString("a"), event.OfIRI("a"), event.OfString("b"),
	} {
		values = append(values, typed{v, v.Kind()})
	}
	f := NewFrame(2, new(event.Arena), new(Warnings))
	for _, a := range values {
		for _, b := range values {
			f.Values = []event.Value{a.v, b.v}
			f.Events = []*event.Event{{Fields: f.Values[:1]}, {Fields: f.Values[1:]}}
			c, comparable := event.Compare(a.v, b.v), event.Comparable(a.v.Kind(), b.v.Kind())
			for op, holds := range map[Op]bool{Eq: c == 0, Ne: c != 0, Lt: c < 0, Le: c <= 0, Gt: c > 0, Ge: c >= 0, Between: c == 0} {
				for i, left := range forms(0, a.v, a.kind) {
					for j, right := range forms(1, b.v, b.kind) {
						if got := Condition(&Node{Op: op, Args: []*Node{left, right, right}})(f); got != (holds && comparable) {
							t.Errorf("%s %s %s is %t in forms %d and %d", a.v, symbols[op], b.v, got, i, j)
						}
					}
				}
			}
		}
	}
}

func TestAFusedRunAgreesWithItsParts(t *testing.T) {
	values := []event.Value{{}, event.OfInt(0), event.OfInt(1)}
	events := []*event.Event{nil}
	for _, x := range values {
		for _, y := range values {
			events = append(events, &event.Event{Fields: []event.Value{x, y}})
		}
	}
	compare := func(op Op, left, index int) *Node {
		t := event.Type{Kind: event.Int}
		return &Node{Op: op, Args: []*Node{{Op: Field, Slot: left, Index: index, Type: t}, {Op: Field, Slot: 1 - left, Index: index, Type: t}}}
	}
	for _, op := range []Op{Eq, Ne, Lt, Ge} {
		parts := []*Node{compare(op, 0, 0), compare(op, 0, 1), compare(Le, 1, 0)}
		for _, a := range events {
			for _, b := range events {
				f := &Frame{Events: []*event.Event{a, b}}
				x, y, z := Condition(parts[0])(f), Condition(parts[1])(f), Condition(parts[2])(f)
				all, some := Condition(&Node{Op: And, Args: parts})(f), Condition(&Node{Op: Or, Args: parts})(f)
				if all != (x && y && z) || some != (x || y || z) {
					t.Errorf("%s on %v and %v: the parts are %t %t %t, `and` is %t, `or` is %t", symbols[op], a, b, x, y, z, all, some)
				}
			}
		}
	}
}

func TestIntArithmeticIsExactOrDoesNotFit(t *testing.T) {
	for name, op := range map[string]struct {
		fast  func(a, b int64) (int64, bool)
		exact func(z, a, b *big.Int) *big.Int
	}{"+": {add, (*big.Int).Add}, "-": {subtract, (*big.Int).Sub}, "*": {multiply, (*big.Int).Mul}} {
		for _, a := range edgeInts {
			for _, b := range edgeInts {
				want := op.exact(new(big.Int), big.NewInt(a), big.NewInt(b))
				if got, fits := op.fast(a, b); fits != want.IsInt64() || fits && got != want.Int64() {
					t.Errorf("%d %s %d = %d, %t; want %s", a, name, b, got, fits, want)
				}
			}
		}
	}
}
