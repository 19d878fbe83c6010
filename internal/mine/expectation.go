package mine

import (
	"slices"

	"github.com/weir-cep/weir/internal/event"
)

// An expectation is that one kind is nearly always followed by another.
type expectation struct {
	first, second int
	tally
	// What its `without` rule finds. The two leave out the events that are undecided.
	kept, violated int64
}

const nearlyAlways = 0.9

// expectationsAmong returns the best pairs that make expectations.
func expectationsAmong(found []*sequence, top int) []*expectation {
	var all []*expectation
	for _, q := range found {
		if len(q.kinds) != 2 || len(all) == top {
			continue
		}
		sure := slices.DeleteFunc(slices.Clone(q.tallies), func(t tally) bool { return t.score == 0 || t.confidence() < nearlyAlways })
		// The bound is the shortest beyond which waiting hardly helps.
		for _, t := range sure {
			if t.confidence() >= sure[len(sure)-1].confidence()-0.01 {
				all = append(all, &expectation{first: q.kinds[0], second: q.kinds[1], tally: t})
				break
			}
		}
	}
	return all
}

// countViolations judges an event as `without ... for` does, which counts from
// its end and not, as `within` does, from its start.
func (m *Miner) countViolations(expectations []*expectation, first *item) {
	for _, x := range expectations {
		if x.first != first.kind {
			continue
		}
		due, it := event.Shift(first.end.Time, x.within), first.next
		for it != nil && it.end.Time <= due && (it.kind != x.second || it.end == first.end) {
			it = it.next
		}
		if it != nil && it.end.Time <= due {
			x.kept++
		} else if due <= m.last {
			x.violated++
		}
	}
}
