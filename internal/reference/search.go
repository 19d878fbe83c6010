package reference

import (
	"slices"

	"github.com/weir-cep/weir/internal/check"
	"github.com/weir-cep/weir/internal/event"
)

// A search is a `match` head. At every instant it runs the pattern afresh from
// each key's earliest start that is not settled. The first path that neither
// fails nor has run out of time says what happens: a complete one is the match,
// and one that wants another event keeps everything after it waiting.
type search struct {
	*rule
	match *check.Match
	keys  keyed[progress]
	// common has the events that are `keyed none`, and so in every key's sequence.
	common []*event.Event
}

type progress struct {
	sequence
	start int
}

func (s *search) step() []*match {
	operands := s.match.Operands()
	for _, e := range s.w.arrivals(operands) {
		if o := operandFor(operands, e); s.keyedNone(o) {
			s.common = extended(s.common, e)
			for _, p := range s.keys.all {
				p.events = extended(p.events, e)
			}
		} else if key, ok := s.empty.keyOf(o, e); ok {
			p := s.keys.get(key, progress{sequence: sequence{scope: s.empty.withKey(s.Keys, key), events: s.common}})
			p.events = extended(p.events, e)
		}
	}
	var matches []*match
	for _, p := range s.keys.all {
		matches = append(matches, s.settle(p)...)
	}
	return matches
}

func (s *search) settle(p *progress) (matches []*match) {
	b := backtracker{rule: s.rule, events: p.events, prev: s.match.Prev, starved: s.canComplete}
	for p.start < len(p.events) {
		var found *path
		over := b.try(s.match.Pattern, path{scope: p.scope, next: p.start}, func(complete path) bool {
			found = &complete
			return true
		})
		switch {
		case found != nil:
			start, _ := extent(found.own)
			matches = append(matches, &match{scope: found.scope, start: start, end: s.w.now, own: found.own, age: p.events[p.start:][:1], key: p.scope.keyText(s.Keys)})
			p.start = max(p.start+1, s.resume(p, *found))
		case over:
			return matches
		default:
			p.start++
		}
	}
	return matches
}

// canComplete reports whether a path may still get the event that it wants.
func (s *search) canComplete(at path) bool {
	if s.Within == event.Forever || len(at.own) == 0 {
		return !s.w.ended()
	}
	start, _ := extent(at.own)
	return !s.w.reached(event.DeadlineOf(event.Shift(start.Time, s.Within)))
}

func (s *search) resume(p *progress, found path) int {
	if s.match.Skip == check.ToNext {
		return p.start + 1
	}
	if s.match.Skip == check.ToLast {
		if g := found.scope.group(s.match.SkipSlot); len(g) > 0 {
			return slices.Index(p.events, g[len(g)-1])
		}
	}
	return found.next
}
