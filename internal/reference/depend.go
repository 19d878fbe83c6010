package reference

import (
	"maps"
	"slices"

	"github.com/weir-cep/weir/internal/check"
	"github.com/weir-cep/weir/internal/expr"
)

// slotsOf returns the slots that expressions read.
func slotsOf(nodes ...*expr.Node) []int {
	var slots []int
	for _, root := range nodes {
		root.Walk(func(n *expr.Node) {
			switch n.Op {
			case expr.Var, expr.Field, expr.Start, expr.End, expr.Bound, expr.Aggregate:
				slots = append(slots, n.Slot)
			default:
			}
		})
	}
	return slots
}

// names returns the slots that a clause uses, and those that it binds.
func names(c check.Clause) (uses, binds []int) {
	if o := check.OperandOf(c); o != nil {
		uses, binds = slotsOf(o.Cond), []int{o.Slot}
	}
	if span := spanOf(c); span != nil {
		uses = append(uses, slotsOf(span.Until)...)
	}
	switch c := c.(type) {
	case *check.Where:
		uses = slotsOf(c.Cond)
	case *check.Let:
		uses, binds = slotsOf(c.Value), []int{c.Slot}
	case *check.Each:
		uses, binds = append(uses, slotsOf(c.List)...), []int{c.Slot}
	case *check.Know:
		binds = slices.Collect(maps.Values(c.Vars))
		uses = append(slotsOf(c.Params...), binds...)
	}
	return uses, binds
}

func anyOf(set map[int]bool, slots []int) bool {
	return slices.ContainsFunc(slots, func(slot int) bool { return set[slot] })
}

func include(set map[int]bool, slots []int) {
	for _, slot := range slots {
		set[slot] = true
	}
}

// outputUses returns the slots on which `emit`, `per`, `insert` or `delete`
// depends, also through other names.
func outputUses(r *check.Rule) map[int]bool {
	used := map[int]bool{}
	for _, out := range r.Outputs {
		include(used, slotsOf(out.Fields...))
	}
	if r.Suppress != nil {
		include(used, slotsOf(r.Suppress.Per...))
	}
	for _, u := range r.Updates {
		include(used, slices.AppendSeq(slotsOf(u.Params...), maps.Values(u.Vars)))
	}
	for _, c := range slices.Backward(r.Clauses) {
		if _, isKnow := c.(*check.Know); !isKnow {
			if uses, binds := names(c); anyOf(used, binds) {
				include(used, uses)
			}
		}
	}
	return used
}

// choiceClauses returns the clauses that count in the choice of `consume`: all
// but the spans that may look ahead, and the conditions that need them.
func choiceClauses(r *check.Rule) []check.Clause {
	var counted []check.Clause
	later := map[int]bool{}
	for _, whole := range r.Clauses {
		for _, c := range conditionsApart(whole) {
			span := spanOf(c)
			uses, binds := names(c)
			if anyOf(later, uses) || span != nil && span.Kind != check.Before && span.Kind != check.Between {
				include(later, binds)
			} else {
				counted = append(counted, c)
			}
		}
	}
	return counted
}

// conditionsApart reads `where p and q` as `where p where q`.
func conditionsApart(c check.Clause) []check.Clause {
	where, ok := c.(*check.Where)
	if !ok {
		return []check.Clause{c}
	}
	var parts []check.Clause
	for _, cond := range where.Cond.Conjuncts() {
		parts = append(parts, &check.Where{Cond: cond})
	}
	return parts
}
