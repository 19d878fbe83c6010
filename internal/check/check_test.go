package check

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/expr"
	"github.com/weir-cep/weir/internal/syntax"
)

func checkSource(t testing.TB, source *syntax.Source, opts Options) (*Program, syntax.Diagnostics) {
	t.Helper()
	file, diagnostics := syntax.Parse(source)
	if len(diagnostics) > 0 {
		t.Fatalf("does not parse:\n%v", diagnostics)
	}
	return Check([]*syntax.File{file}, opts)
}

func sources(t testing.TB, pattern string) []*syntax.Source {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files match %s: %v", pattern, err)
	}
	var all []*syntax.Source
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, &syntax.Source{Name: filepath.ToSlash(path), Text: string(text)})
	}
	return all
}

const conformance = "../../conformance/*.weir"

func TestConformanceCasesAreClean(t *testing.T) {
	for _, source := range sources(t, conformance) {
		if program, diagnostics := checkSource(t, source, Options{}); program == nil || len(diagnostics) > 0 {
			t.Errorf("%s:\n%v", source.Name, diagnostics)
		} else {
			verify(t, program)
		}
	}
}

func mustCheck(t testing.TB, text string) *Program {
	t.Helper()
	program, diagnostics := checkSource(t, &syntax.Source{Text: text}, Options{})
	if program == nil {
		t.Fatalf("does not check:\n%v", diagnostics)
	}
	verify(t, program)
	return program
}

func typeNamed(p *Program, name string) *Type {
	return p.Types[slices.IndexFunc(p.Types, func(t *Type) bool { return t.Name == name })]
}

func expect(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func TestEventsOfAnInstantRankByDepthNameAndPlace(t *testing.T) {
	p := mustCheck(t, `
		detect Deep { on Zed }
		event B { }  table Rows from "rows.csv" { }  event A { }
		detect Zed { on B }
		machine M { state s { match A emit Zed() goto s  match B emit Mid() goto s  after 1s emit Zed() goto s } }
		detect Zed { on Zed then A }
		detect Tick { on clock every 1h }`)
	var rules []string
	for _, r := range p.Rules {
		rules = append(rules, fmt.Sprintf("%s depth %d cycle %d:", r.Name, r.Depth, r.Cycle))
		for _, o := range r.Outputs {
			rules = append(rules, fmt.Sprint(o.Rank))
		}
	}
	expect(t, []uint32{typeNamed(p, "A").Declaration.Rank, typeNamed(p, "B").Declaration.Rank}, "[1 2]")
	expect(t, rules, "[M depth 1 cycle 0: 6 3 6 Tick depth 1 cycle 0: 4 Zed depth 1 cycle 0: 5 Zed depth 1 cycle 1: 7 Deep depth 2 cycle 0: 8]")
}

func TestAUnionTakesFieldsInAnyOrderAndWidensThem(t *testing.T) {
	p := mustCheck(t, `event A { }
		detect U { on A  emit n: 1, s: null, l: [] }
		detect U { on A  emit l: [2], s: "x", n: 0.5 }`)
	expect(t, typeNamed(p, "U").Fields, "[{n float} {s string} {l [int]}]")
	var values []string
	for _, r := range p.Rules {
		for _, field := range r.Outputs[0].Fields {
			values = append(values, fmt.Sprint(field.Value.Kind(), ":", field.Value))
		}
	}
	expect(t, values, `[float:1 null:null list:[] float:0.5 string:"x" list:[2]]`)
}

func TestAQuotedTimestampJoinsAUnionOfTimes(t *testing.T) {
	p := mustCheck(t, `event A { }
		detect U { on a: A  emit first: "2026-01-01", second: end(a) }
		detect U { on a: A  emit first: end(a), second: "2026-01-01" }`)
	expect(t, typeNamed(p, "U").Fields, "[{first time} {second time}]")
}

func TestRecursiveTypesWidenUntilTheyHold(t *testing.T) {
	p := mustCheck(t, `event A { n: int }
		detect Odd  { on e: Even then A  emit e.*, a: e.b, b: e.c / 2 }
		detect Even { on o: Odd  emit o.* }
		detect Even { on x: A  emit a: x.n, b: x.n, c: x.n }`)
	expect(t, typeNamed(p, "Even").Fields, "[{a float} {b float} {c int}]")
}

func TestSlotsAggregatesAndKeys(t *testing.T) {
	r := mustCheck(t, `event A { k: string  n: int }  event B { x: int  n: float  id: string }
		detect R {
		  match (a: A | a: B keyed id)  g: A(sum(n) < 9 and n > prev(n))+  (B(k != "") keyed id)
		  by k  suppress 1m
		  emit total: sum(g.n), lasted: duration(g), a.n, suppressed
		}`).Rules[0]
	var slots []string
	for _, slot := range r.Slots {
		slots = append(slots, fmt.Sprintf("%s/%d", slot.Name, slot.Kind))
		for _, call := range slot.Aggregates {
			slots = append(slots, call.Func.Name)
		}
	}
	expect(t, slots, "[k/0 a/1 g/2 sum max min /1 /1 suppressed/0]")
	expect(t, []int{r.Keys[0], r.Head.(*Match).Prev, r.Suppress.Count, r.Suppress.Per[0].Slot}, "[0 4 5 0]")
	key := r.Head.Operands()[3].Cond.Args[0]
	expect(t, []any{key.Op == expr.Field, key.Slot, key.Name}, "[true 3 id]")

	frame := expr.NewFrame(len(r.Slots), new(event.Arena), new(expr.Warnings))
	for _, e := range []*event.Event{
		{Type: 0, Fields: []event.Value{{}, event.OfInt(7)}},
		{Type: 1, Fields: []event.Value{{}, event.OfFloat(7), {}}},
	} {
		frame.Events[1] = e
		n := expr.Compile(r.Outputs[0].Fields[2])(frame)
		expect(t, []any{n.Kind(), n}, "[float 7]")
	}
}

func TestAnOperandWithoutAKeyReadsItFromAnEarlierOne(t *testing.T) {
	r := mustCheck(t, `event A { id: int }  event B { n: int }
		detect R { on A keyed id then B(n > k) keyed none  by k }`).Rules[0]
	operands := r.Head.Operands()
	key := operands[1].Cond.Args[1]
	expect(t, []any{key.Op == expr.Field, key.Slot == operands[0].Slot, key.Name, operands[1].Key == nil}, "[true true id true]")
}

func TestFieldsThatOnlyGoRoundACycleAreAnError(t *testing.T) {
	_, diagnostics := checkSource(t, &syntax.Source{Text: "event A { }  detect R { on r: R then A  emit r.* }"}, Options{})
	if len(diagnostics) != 1 || diagnostics[0].Code != "recursive-type" {
		t.Errorf("got:\n%v", diagnostics)
	}
}

func TestAnEventThatMayBeAbsentIsNullAsAValue(t *testing.T) {
	r := mustCheck(t, `event A { n: int }  detect R { on a: A or b: A  emit a, b, gone: b is null, came: a is not null }`).Rules[0]
	frame := expr.NewFrame(len(r.Slots), new(event.Arena), new(expr.Warnings))
	frame.Events[0] = &event.Event{Fields: []event.Value{event.OfInt(1)}}
	var values []event.Value
	for _, field := range r.Outputs[0].Fields {
		values = append(values, expr.Compile(field)(frame))
	}
	expect(t, values, `[{"n":1} null true true]`)
}

// Two intervals with length stand in exactly one of the thirteen relations.
func TestAllensRelationsPartitionIntervals(t *testing.T) {
	names := strings.Fields("before meets overlaps finished_by contains starts coincides started_by during finishes overlapped_by met_by after")
	var items []string
	for _, name := range names {
		items = append(items, fmt.Sprintf("%s: x %[1]s y", name))
	}
	r := mustCheck(t, "event A { }  detect R { on x: A and y: A  emit "+strings.Join(items, ", ")+" }").Rules[0]
	holding := func(xStart, xEnd, yStart, yEnd int64) (held []string) {
		frame := expr.NewFrame(2, new(event.Arena), new(expr.Warnings))
		frame.Events[0], frame.Events[1] = new(event.Event), new(event.Event)
		x, y := frame.Events[0], frame.Events[1]
		x.Start.Time, x.End.Time, y.Start.Time, y.End.Time = xStart, xEnd, yStart, yEnd
		for i, field := range r.Outputs[0].Fields {
			if expr.Condition(field)(frame) {
				held = append(held, names[i])
			}
		}
		return held
	}
	var all []string
	for _, x := range [][2]int64{{0, 1}, {0, 2}, {0, 3}, {0, 5}, {0, 6}, {2, 3}, {2, 5}, {2, 6}, {3, 4}, {3, 5}, {3, 6}, {5, 6}, {6, 7}} {
		all = append(all, holding(x[0], x[1], 2, 5)...)
	}
	expect(t, all, fmt.Sprint(names))
	expect(t, holding(2, 2, 2, 5), "[starts]")
	expect(t, holding(2, 5, 5, 5), "[finished_by]")
}

func TestSpansHangOnOperandsOrOnTheHead(t *testing.T) {
	p := mustCheck(t, `event A { }  const GRACE = 2ns
		detect R { on a: A then b: A  without A from start(b) - 1ns - GRACE to 5ns + end(a)  without A for 1ns before b  without A for 2ns }
		detect W { over w: A last 1m  without A from start(w) to end(w) + 1ns }`)
	var spans []Span
	for _, r := range p.Rules {
		for _, clause := range r.Clauses {
			spans = append(spans, *clause.(*Without).Span)
		}
	}
	whole := Anchor{Slot: WholeHead}
	expect(t, spans, fmt.Sprint([]Span{
		{Kind: Range, From: Anchor{Slot: 1, AtStart: true, Offset: -3}, To: Anchor{Offset: 5}},
		{Kind: Before, Length: 1, From: Anchor{Slot: 1}, To: whole},
		{Kind: After, Length: 2, From: whole, To: whole},
		{Kind: Range, From: Anchor{Slot: WholeHead, AtStart: true}, To: Anchor{Slot: WholeHead, Offset: 1}},
	}))
}

func TestAMessagesPathsAreTypedByWhereTheyStand(t *testing.T) {
	p := mustCheck(t, `const LEAST = 5
		event E when kind == "x" and LEAST < size and ok and code in [1, 2] and id != other {
		  id: int
		  user: string = lower(actor.name)
		  total: float = price * qty
		  took: duration = ended - began
		  due: time = sent + 1h
		  port: int = extract(line, '\d+')
		  level: int = coalesce(severity, 0)
		  place: { lat: float  tags: [string] } = { lat: y, tags: [tag] }
		  spent: duration = busy + idle
		  peak: float = greatest(hi, float(raw))
		  at stamp unit ms
		}
		detect R { on e: E(total > 1)  by id  emit e.port }`)
	d := p.Types[0].Declaration
	var paths []string
	for _, path := range d.Paths {
		typ := path.Type.String()
		if path.Number {
			typ = "number"
		}
		paths = append(paths, strings.Join(path.Names, ".")+":"+typ)
	}
	expect(t, paths, "[id:int actor.name:string price:number qty:number ended:time began:time sent:time line:string severity:int "+
		"y:float tag:string busy:duration idle:duration hi:float raw:any "+
		"kind:string size:number ok:bool code:number other:number stamp:any]")
	expect(t, d.Read, "[true false true false false true false false false false]")
	expect(t, d.Clock.Unit, "1ms")
}

func TestATestsLinesBecomeStampedEvents(t *testing.T) {
	test := mustCheck(t, `event A { x: float  due: [time]  r: { a: int  b: iri } }
		detect R { on a: A  emit a.* }
		test "t" {
		  1s     A { x: 1  r: { b: "urn:x" } }
		  1s..2s A { due: ["1970-01-02"] }
		  expect "1970-01-01T00:00:02Z" R { due: ["1970-01-02"] }
		}`).Tests[0]
	point, interval := test.Events[0], test.Events[1]
	expect(t, []any{point.Start, point.End, point.Rank, point.Fields, point.Fields[0].Kind()},
		`[{1000000000 2} {1000000000 2} 1 [1 null {"a":null,"b":"urn:x"}] float]`)
	expect(t, []any{interval.Start.Seq == event.IntervalStart, interval.End}, "[true {2000000000 3}]")
	expect(t, []any{test.Expect[0].End, test.Expect[0].Interval, test.Expect[0].Fields}, `[2000000000 false map[1:["1970-01-02T00:00:00Z"]]]`)
}

func TestFilesShareNamesAndKeepTheirFolders(t *testing.T) {
	var files []*syntax.File
	for _, source := range []*syntax.Source{
		{Name: "a/rules.weir", Text: `detect R { on A  each t in T  emit n: twice(t.n) }  graph from "../g.ttl"`},
		{Name: "b/data.weir", Text: `event A { }  table T from "t.csv" { n: int }  graph from "https://example.org/g"`},
	} {
		file, _ := syntax.Parse(source)
		files = append(files, file)
	}
	whole := event.Type{Kind: event.Int}
	twice := &expr.Function{Name: "twice", Params: []event.Type{whole}, Result: whole, Go: func(args []event.Value) (event.Value, error) {
		return event.OfInt(2 * args[0].Int()), nil
	}}
	p, diagnostics := Check(files, Options{Functions: []*expr.Function{twice}})
	if p == nil {
		t.Fatal(diagnostics)
	}
	expect(t, []any{filepath.ToSlash(typeNamed(p, "T").Table), p.Graphs[0].Path, p.Graphs[1].Path, typeNamed(p, "R").Fields},
		"[b/t.csv g.ttl https://example.org/g [{n int}]]")
}

func TestAnUndeclaredEventIsNamed(t *testing.T) {
	_, diagnostics := checkSource(t, &syntax.Source{Text: "detect R { on `Order Line` then Other  emit x: nothing }"}, Options{})
	var names []string
	for _, d := range diagnostics {
		names = append(names, Undeclared(d))
	}
	expect(t, fmt.Sprintf("%q", names), `["Order Line" "Other" ""]`)
}

func TestADeclarationThatDidNotParseIsNotMissed(t *testing.T) {
	file, _ := syntax.Parse(&syntax.Source{Text: `
		event A { n: = }
		const N = )
		detect U { on ) }
		event B { }
		detect U { on B }
		detect R { on a: A(n > N) then u: U  emit a.n, u.extra }`})
	if program, diagnostics := Check([]*syntax.File{file}, Options{}); program != nil || len(diagnostics) > 0 {
		t.Errorf("program is %v, with:\n%v", program, diagnostics)
	}
}

func TestValuesThatKeepDoublingAreRefused(t *testing.T) {
	constants, records := `const C0 = "text"`, "event A { }  detect R { on A  let r0 = 1"
	for i := range 60 {
		constants += fmt.Sprintf("\nconst C%d = [C%d, C%[2]d]", i+1, i)
		records += fmt.Sprintf("\nlet r%d = { a: r%d  b: r%[2]d }", i+1, i)
	}
	for _, text := range []string{constants, records + " emit r60 }"} {
		if _, diagnostics := checkSource(t, &syntax.Source{Text: text}, Options{}); len(diagnostics) != 1 || diagnostics[0].Code != "too-large" {
			t.Errorf("got:\n%v", diagnostics)
		}
	}
}
