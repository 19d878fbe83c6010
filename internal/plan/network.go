package plan

import (
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/expr"
)

// A network holds what is known about the times of one alternative's events, as
// a simple temporal network (Dechter, Meiri and Pearl, 1991). Its nodes are the
// starts and ends of the operands, and an edge from x to y of length d says that
// y - x <= d. The shortest path is then the tightest bound that follows, and a
// cycle of negative length is a contradiction.
type network struct {
	nodes map[point]int
	dist  [][]int64
}

// A point is the start or the end of the event in a slot.
type point struct {
	slot  int
	start bool
}

func startOf(slot int) point { return point{slot: slot, start: true} }
func endOf(slot int) point   { return point{slot: slot} }

func newNetwork(slots []int) *network {
	n := &network{nodes: map[point]int{}, dist: make([][]int64, 2*len(slots))}
	for i, slot := range slots {
		n.nodes[startOf(slot)], n.nodes[endOf(slot)] = 2*i, 2*i+1
	}
	for x := range n.dist {
		n.dist[x] = make([]int64, len(n.dist))
		for y := range n.dist {
			if x != y {
				n.dist[x][y] = event.Forever
			}
		}
	}
	return n
}

func (n *network) has(slot int) bool {
	_, ok := n.nodes[endOf(slot)]
	return ok
}

// limit records that y - x <= d.
func (n *network) limit(x, y point, d int64) {
	edge := &n.dist[n.nodes[x]][n.nodes[y]]
	*edge = min(*edge, d)
}

// most returns the most that y - x can be. The network must be solved.
func (n *network) most(x, y point) int64 { return n.dist[n.nodes[x]][n.nodes[y]] }

// solve finds all shortest paths, and reports whether any times satisfy the network.
func (n *network) solve() bool {
	d := n.dist
	for via := range d {
		for x := range d {
			for y := range d {
				d[x][y] = min(d[x][y], sum(d[x][via], d[via][y]))
			}
		}
	}
	for x := range d {
		if d[x][x] < 0 {
			return false
		}
	}
	return true
}

// assume records what a condition says about times. It reports false if the
// condition compares the time of an operand that is absent, and so never holds.
func (n *network) assume(c *expr.Node) bool {
	switch c.Op {
	case expr.Le:
		return n.atMost(c.Args[0], c.Args[1], 0)
	case expr.Lt:
		return n.atMost(c.Args[0], c.Args[1], -1)
	case expr.Ge:
		return n.atMost(c.Args[1], c.Args[0], 0)
	case expr.Gt:
		return n.atMost(c.Args[1], c.Args[0], -1)
	case expr.Eq:
		return n.atMost(c.Args[0], c.Args[1], 0) && n.atMost(c.Args[1], c.Args[0], 0)
	case expr.Between:
		return n.atMost(c.Args[1], c.Args[0], 0) && n.atMost(c.Args[0], c.Args[2], 0)
	default:
		return true
	}
}

// atMost records that left - right <= slack, if that is a bound on the distance
// of two points.
func (n *network) atMost(left, right *expr.Node, slack int64) bool {
	if left.Op == expr.Call && left.Func.Name == "abs" {
		negated := &expr.Node{Op: expr.Neg, Args: left.Args}
		return n.atMost(left.Args[0], right, slack) && n.atMost(negated, right, slack)
	}
	form := linear{terms: map[point]int{}}
	if !form.add(left, 1) || !form.add(right, -1) {
		return true
	}
	var x, y []point
	for p, factor := range form.terms {
		switch {
		case !n.has(p.slot):
			return false
		case factor == 1:
			y = append(y, p)
		case factor == -1:
			x = append(x, p)
		case factor != 0:
			x, y = append(x, p, p), append(y, p, p) // no plain distance
		}
	}
	if len(x) == 1 && len(y) == 1 {
		n.limit(x[0], y[0], sum(-form.constant, slack))
	}
	return true
}

// linear is a sum of points and a constant.
type linear struct {
	terms    map[point]int
	constant int64
}

// add adds sign times an expression, if that is a sum of points and durations.
func (l *linear) add(n *expr.Node, sign int) bool {
	switch n.Op {
	case expr.Start, expr.End:
		l.terms[point{slot: n.Slot, start: n.Op == expr.Start}] += sign
		return true
	case expr.Const:
		l.constant = sum(l.constant, int64(sign)*n.Value.Int())
		return n.Value.Kind() == event.Duration && l.constant != event.Forever && l.constant != -event.Forever
	case expr.Add:
		return l.add(n.Args[0], sign) && l.add(n.Args[1], sign)
	case expr.Sub:
		return l.add(n.Args[0], sign) && l.add(n.Args[1], -sign)
	case expr.Neg:
		return l.add(n.Args[0], -sign)
	default:
		return false
	}
}
