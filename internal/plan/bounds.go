package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weir-cep/weir/internal/check"
	"github.com/weir-cep/weir/internal/event"
)

// StateBounds says for each rule what it keeps and for how long. Rules that
// share a name and keep the same are told once.
func (p *Plan) StateBounds() string {
	var out outline
	told := map[string]bool{}
	for _, r := range p.Rules {
		text := r.Name + " keeps nothing"
		switch bounds := r.Bounds(); len(bounds) {
		case 0:
		case 1:
			text = r.Name + " keeps " + bounds[0]
		default:
			text = r.Name + " keeps\n  " + strings.Join(bounds, "\n  ")
		}
		if !told[text] {
			told[text] = true
			out.line(0, "%s", text)
		}
	}
	return out.String()
}

// Bounds says what the rule keeps and for how long, and why where that is without end.
func (r *Rule) Bounds() []string {
	bounds := r.headBounds()
	for _, step := range r.Steps {
		if step.Store != nil && !step.IsTable() {
			bounds = append(bounds, r.stepBound(step))
		}
	}
	switch {
	case r.Waits && r.delay == event.Forever:
		bounds = append(bounds, "each match until the time that `until` computes")
	case r.Waits && r.delay > 0:
		bounds = append(bounds, "each match for up to "+Length(r.delay))
	}
	if s := r.Suppress; s != nil && s.Count >= 0 {
		bounds = append(bounds, "a count for each suppressed key indefinitely, since `suppressed` reports it with the next detection")
	} else if s != nil {
		bounds = append(bounds, "each suppressed key for "+Length(s.Length))
	}
	if slices.ContainsFunc(r.Updates, func(u *check.Update) bool { return !u.Delete }) {
		bounds = append(bounds, "the triples that it inserts indefinitely, since only a `delete` removes them")
	}
	return bounds
}

func (r *Rule) headBounds() []string {
	perKey := ""
	if len(r.Keys) > 0 {
		perKey = " for each key"
	}
	switch head := r.Head.(type) {
	case *check.Over:
		return []string{windowBound(head, perKey)}
	case *check.Machine:
		return []string{"a state" + perKey + " indefinitely, since a machine never ends"}
	case *check.Match:
		bounds := []string{"open matches" + perKey + " indefinitely, since there is no `within`"}
		if r.Within != event.Forever {
			bounds[0] = "open matches" + perKey + " for " + Length(r.Within)
		}
		if r.Within != event.Forever && head.Pattern.OpensWithGap() {
			bounds = append(bounds, "a search"+perKey+" indefinitely, since the pattern can begin with `...`")
		}
		if len(r.Keys) > 0 && slices.ContainsFunc(head.Operands(), func(o *check.Operand) bool { return o.Key == nil }) {
			bounds = append(bounds, "the latest events that are `keyed none` indefinitely, since a new key reads them")
		}
		if head.Prev >= 0 {
			bounds = append(bounds, "the last event"+perKey+" indefinitely, since `prev` reads it")
		}
		return bounds
	}
	var bounds []string
	for _, leaf := range r.Join.Leaves {
		if leaf.Store != nil {
			bounds = append(bounds, "each "+r.label(leaf.Operand)+keptFor(leaf.Store.Reach))
		}
	}
	return bounds
}

func keptFor(reach int64) string {
	if reach == event.Forever {
		return " indefinitely, since `within forever` waives the bound"
	}
	return " for " + Length(reach)
}

func windowBound(w *check.Over, perKey string) string {
	switch w.Kind {
	case check.Sliding:
		return "each " + w.Operand.Type.Name + " for " + Length(w.Length)
	case check.Running:
		return "aggregates" + perKey + " for " + Length(w.Every)
	case check.Hopping:
		return "aggregates" + perKey + " for " + Length(w.Length)
	case check.Fixed:
		return "aggregates" + perKey + " until the window ends"
	case check.Session:
		return "aggregates" + perKey + " until " + Length(w.Length) + " after the session's last event"
	case check.Counting:
		return fmt.Sprintf("the last %d events%s indefinitely, since a count window has no end in time", w.Length, perKey)
	case check.Since:
		return "aggregates" + perKey + " indefinitely, since a `since` window never ends"
	default:
		return "a run" + perKey + " indefinitely, since only an event ends a `while`"
	}
}

func (r *Rule) stepBound(s *Step) string {
	name := s.Operand.Type.Name
	switch {
	case s.Newest > 0 && s.Store.Reach == event.Forever:
		if len(s.Key) > 0 {
			name += " for each " + texts(s.Key, " and ")
		}
		return "the last " + name + " indefinitely, since `latest` has no `for`"
	case s.Open && s.Store.Reach == event.Forever:
		return "each " + name + " indefinitely, since an event of the head may have started at any time and there is no `within`"
	case s.Open && s.Newest == 0:
		return "each " + name + " from " + Length(s.Store.Reach) + " before the oldest open match, which may last indefinitely"
	case s.Phase == Deferred && s.Store.Reach == 0:
		return "each " + name + " while an earlier match waits"
	case s.Phase == Deferred:
		return "each " + name + keptFor(s.Store.Reach) + ", and while a match waits for it"
	}
	return "each " + name + keptFor(s.Store.Reach)
}
