package automaton

import (
	"maps"
	"slices"

	"github.com/weir-cep/weir/internal/check"
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/expr"
)

// A Step is an operand with its condition in two parts, either of which may be nil.
type Step struct {
	*check.Operand
	// Plain reads only the event, the one before it and the key, so it has one
	// answer for all open matches. It is the leading conjuncts alone, since a
	// later one may rely on being guarded.
	Plain *expr.Node
	// Rest also reads the events matched so far.
	Rest *expr.Node
	// Running is set if Rest aggregates the operand's own group.
	Running bool
}

// findReads splits the conditions, and notes in each state what the conditions
// that can follow it read. Two open matches that agree on that have one future.
func (a *Automaton) findReads() {
	operands := a.rule.Head.Operands()
	bound := map[int]bool{}
	for _, o := range operands {
		bound[o.Slot] = true
	}
	var readers []map[int32]bool // the steps that read each of Memory
	for i, o := range operands {
		step := Step{Operand: o}
		var plain, rest []*expr.Node
		for _, conjunct := range o.Cond.Conjuncts() {
			reads := remembered(conjunct, o.Slot, bound)
			if len(reads) == 0 && rest == nil {
				plain = append(plain, conjunct)
				continue
			}
			rest = append(rest, conjunct)
			for _, n := range reads {
				step.Running = step.Running || n.Slot == o.Slot
				at := slices.IndexFunc(a.Memory, func(m *expr.Node) bool { return sameRead(m, n) })
				if at < 0 {
					at, a.Memory, readers = len(a.Memory), append(a.Memory, n), append(readers, map[int32]bool{})
				}
				readers[at][int32(i)] = true
			}
		}
		step.Plain, step.Rest = conjunction(plain), conjunction(rest)
		a.Steps = append(a.Steps, step)
	}
	a.spreadReads(readers)
}

// remembered returns what a condition on slot own reads of earlier events.
func remembered(cond *expr.Node, own int, bound map[int]bool) []*expr.Node {
	var reads []*expr.Node
	cond.Walk(func(n *expr.Node) {
		if n.Op == expr.Aggregate || readsEvent(n) && n.Slot != own && bound[n.Slot] {
			reads = append(reads, n)
		}
	})
	return reads
}

func readsEvent(n *expr.Node) bool {
	return n.Op == expr.Field || n.Op == expr.Start || n.Op == expr.End || n.Op == expr.Bound
}

func sameRead(m, n *expr.Node) bool {
	return m.Op == n.Op && m.Slot == n.Slot && m.Index == n.Index && maps.Equal(m.ByType, n.ByType)
}

func conjunction(parts []*expr.Node) *expr.Node {
	switch len(parts) {
	case 0:
		return nil
	case 1:
		return parts[0]
	}
	return &expr.Node{Op: expr.And, Type: event.Type{Kind: event.Bool}, Args: parts}
}

// spreadReads walks back from the edges that make each read.
func (a *Automaton) spreadReads(readers []map[int32]bool) {
	before := make([][]int32, len(a.States))
	using := map[int32][]int32{} // the states with an edge for each step
	for from, state := range a.States {
		for _, e := range state.Edges {
			before[e.To] = append(before[e.To], int32(from))
			using[e.Step] = append(using[e.Step], int32(from))
		}
	}
	for i, steps := range readers {
		var todo []int32
		for step := range steps {
			todo = append(todo, using[step]...)
		}
		for len(todo) > 0 {
			id := todo[len(todo)-1]
			todo = todo[:len(todo)-1]
			if reads := a.States[id].Reads; len(reads) == 0 || reads[len(reads)-1] != int32(i) {
				a.States[id].Reads = append(reads, int32(i))
				todo = append(todo, before[id]...)
			}
		}
	}
}
