package store

import "slices"

// loaded is the triples that a store began with. It never changes, so any
// number of stores and goroutines share it.
type loaded struct {
	terms      dictionary
	index      [2]adjacency // by subject, by object
	predicates map[ID]*predicate
}

type predicate struct {
	ends    [2][]ID // its distinct subjects, and objects
	triples int
}

// An edge is a predicate and the node at the other end, and sorts in that order.
type edge uint64

func edgeTo(p, node ID) edge { return edge(p)<<32 | edge(node) }
func (e edge) predicate() ID { return ID(e >> 32) }
func (e edge) node() ID      { return ID(e) }

// An adjacency has each node's edges, sorted, in one array.
type adjacency struct {
	starts []uint32
	edges  []edge
}

func (a *adjacency) at(node ID) []edge {
	if int(node) >= len(a.starts)-1 {
		return nil
	}
	return a.edges[a.starts[node]:a.starts[node+1]]
}

func (a *adjacency) along(node, p ID) []edge {
	edges := a.at(node)
	from, _ := slices.BinarySearch(edges, edgeTo(p, 0))
	return firstRun(edges[from:], p)
}

// firstRun returns the edges of predicate p that edges begins with.
func firstRun(edges []edge, p ID) []edge {
	n, _ := slices.BinarySearch(edges, edgeTo(p+1, 0))
	return edges[:n]
}

// eachRun visits each node and predicate with the number of their edges.
func (a *adjacency) eachRun(visit func(node, p ID, n int)) {
	for node := range ID(len(a.starts) - 1) {
		for edges := a.at(node); len(edges) > 0; {
			p := edges[0].predicate()
			n := len(firstRun(edges, p))
			visit(node, p, n)
			edges = edges[n:]
		}
	}
}

func (l *loaded) has(t Triple) bool {
	_, found := slices.BinarySearch(l.index[0].at(t.S), edgeTo(t.P, t.O))
	return found
}
