// Package plan decides how a checked program runs: which conditions filter
// events on arrival, which indexes the searches use, when each clause is
// evaluated, and how long every event has to be kept.
package plan

import (
	"github.com/weir-cep/weir/internal/check"
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/expr"
	"github.com/weir-cep/weir/internal/plan/automaton"
	"github.com/weir-cep/weir/internal/syntax"
)

// A Plan is a compiled program. It never changes, so engines share it.
type Plan struct {
	Program *check.Program
	Rules   []*Rule  // in the program's order
	Stages  []*Stage // by round
	// Updated has the predicates that rules insert or delete by name. Each Leaf's Worth
	// takes it that nothing is inferred from them, which only the graph can tell.
	Updated []string

	// What it was compiled from.
	files    []*syntax.File
	checking check.Options
}

// A Rule is how one rule runs.
type Rule struct {
	*check.Rule
	Index int // in the plan

	// Frame has the rule's slots, then the Exact one of each ?variable's, and from
	// FirstPlace on one for each `each`'s place in its list.
	Frame      []check.Slot
	Exact      map[int]int
	FirstPlace int
	// Kept has, for each type that the rule reads, the fields that it reads.
	Kept map[event.TypeID][]int

	Join      *Join                // for `on`
	Automaton *automaton.Automaton // for `match` and machines
	// TracksOwn is whether a pattern must say which events it matched, because a
	// clause looks at events of a type that the pattern names.
	TracksOwn bool

	// Steps has the clauses in the order in which they run.
	Steps []*Step
	// Tiebreak has the slots whose values order the detections of one match.
	Tiebreak []int
	// Waits is whether a match may be decided later than its head ends, and Frozen
	// is what it keeps meanwhile.
	Waits  bool
	Frozen []Frozen

	Split Split

	// The longest that a match can wait, and that a detection can last.
	delay, lasts int64
	notes        []*expr.Node
}

// New plans a checked program.
func New(program *check.Program) (*Plan, syntax.Diagnostics) { return newPlan(program, Options{}) }

func newPlan(program *check.Program, o Options) (*Plan, syntax.Diagnostics) {
	plan := &Plan{Program: program}
	var found syntax.Diagnostics
	// Rules come after those that they read, so what those emit is known.
	lasts := make([]int64, len(program.Types))
	for _, t := range program.Types {
		if t.Declaration != nil && t.Declaration.Start != nil {
			lasts[t.ID] = event.Forever
		}
	}
	changes := changesOf(program)
	plan.Updated = changes.predicates
	for i, rule := range program.Rules {
		p := &planner{Rule: &Rule{Rule: rule, Index: i, notes: o.Notes[rule]}, asWritten: o.AsWritten, typeLasts: lasts, found: &found}
		p.plan()
		if p.Join != nil {
			p.planConditions(changes)
		}
		plan.Rules = append(plan.Rules, p.Rule)
		for _, out := range rule.Outputs {
			lasts[out.Type.ID] = max(lasts[out.Type.ID], p.lasts)
		}
	}
	if !found.HasErrors() {
		plan.planStages()
	}
	return plan, found
}

// A planner plans one rule.
type planner struct {
	*Rule
	asWritten bool
	typeLasts []int64
	found     *syntax.Diagnostics

	// head has the slots that the head binds.
	head slots
	// pushed has the conjuncts of `where` that the join checks.
	pushed map[*expr.Node]bool
	// lets has the values of the `let` names that the join may use.
	lets      map[int]*expr.Node
	knowledge knowledge
	// extent is the longest that the head can last.
	extent int64
	// unbounded is whether the lack of a bound has been reported.
	unbounded bool
}

func (p *planner) plan() {
	p.head = slots{}
	p.head.add(p.Keys...)
	for _, o := range p.Head.Operands() {
		p.head.add(o.Slot)
	}
	switch head := p.Head.(type) {
	case *check.On:
		p.planJoin(head)
	case *check.Over:
		p.extent = min(p.Within, p.windowExtent(head))
	case *check.Match:
		p.planAutomaton(head.Prev)
	case *check.Machine:
		p.planAutomaton(head.Prev)
	}
	p.planSteps()
	p.planKept()
}

func (p *planner) planAutomaton(prev int) {
	if prev >= 0 {
		p.head.add(prev)
	}
	var found syntax.Diagnostics
	p.Automaton, found = automaton.Compile(p.Rule.Rule)
	*p.found = append(*p.found, found...)

	// A match can wait for a preferred one whose first event ends earlier but
	// starts later, and whose `within` therefore runs out later.
	p.extent = sum(p.Within, min(p.Within, p.longestOperand()))
	if m, ok := p.Head.(*check.Match); ok && m.Pattern.OpensWithGap() {
		p.extent = event.Forever // a preferred one that has matched nothing yet never runs out
	}
}

// longestOperand returns the longest that one of the head's events can last.
func (p *planner) longestOperand() (longest int64) {
	for _, o := range p.Head.Operands() {
		longest = max(longest, p.lastsOf(o))
	}
	return longest
}

// zoneSlack covers the longest jump that a time zone has made.
const zoneSlack = 25 * 3600e9

func (p *planner) windowExtent(w *check.Over) int64 {
	switch w.Kind {
	case check.Hopping:
		if w.Zone != nil {
			return sum(w.Length, zoneSlack)
		}
		return w.Length
	case check.Fixed:
		return sum(w.To, -w.From)
	case check.WhileFor:
		return sum(w.Length, p.lastsOf(w.Operand))
	case check.Session, check.While:
		return event.Forever
	default:
		return 0
	}
}

// lastsOf returns the longest that an operand's event can last.
func (p *planner) lastsOf(o *check.Operand) int64 {
	if o.Type == nil {
		return 0
	}
	for _, source := range o.Type.Rules {
		if p.Cycle != 0 && source.Cycle == p.Cycle {
			return event.Forever
		}
	}
	return p.typeLasts[o.Type.ID]
}

// sum adds two bounds, either of which may be event.Forever.
func sum(a, b int64) int64 {
	if a == event.Forever {
		return a
	}
	return max(event.Shift(a, b), -event.Forever)
}
