package weir_test

import (
	"errors"
	"fmt"
	"log"
	"path"
	"slices"
	"time"

	"github.com/weir-cep/weir"
)

const overdueRules = `
event Order   { id: string  qty: int }
event Shipped { id: string }

detect Overdue {
  on      o: Order
  without Shipped(id == o.id) for 6h
  emit    o.id, o.qty
}`

var morning = time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	program, err := weir.Compile(overdueRules)
	must(err)
	engine := program.NewEngine(func(d weir.Detection) {
		fmt.Println(d.Type, d.Field("id"), "at", d.Time.Format(time.Kitchen))
	})

	type order struct {
		ID   string    `json:"id"`
		Qty  int       `json:"qty"`
		Time time.Time `json:"time"`
	}
	must(engine.Push("Order", order{"a", 3, morning}))
	must(engine.Push("Order", order{"b", 1, morning.Add(time.Hour)}))
	must(engine.Push("Shipped", map[string]any{"id": "a", "time": morning.Add(2 * time.Hour)}))

	// Nothing more happens, so only time can tell that b is overdue.
	must(engine.Advance(morning.Add(8 * time.Hour)))
	// Output: Overdue b at 4:00PM
}

func ExampleEngine_PushRaw() {
	program, err := weir.Compile(overdueRules)
	must(err)
	engine := program.NewEngine(func(d weir.Detection) { fmt.Println(d) })
	for _, message := range []string{
		`{"type":"Order","time":"2026-01-05T09:00:00Z","id":"a","qty":3}`,
		`{"type":"Order","time":"2026-01-05T08:00:00Z","id":"b","qty":1}`,
	} {
		if err := engine.PushRaw("", []byte(message)); errors.Is(err, weir.ErrLate) {
			fmt.Println(err)
		}
	}
	must(engine.CloseForever())
	// Output:
	// weir: late event: "2026-01-05T08:00:00Z" is before "2026-01-05T09:00:00Z"
	// {"type":"Overdue","time":"2026-01-05T15:00:00Z","start":"2026-01-05T09:00:00Z","id":"a","qty":3}
}

func ExampleFunction() {
	program, err := weir.Compile(`
		event Open { file: string }
		detect Key { on o: Open(glob("*.pem", file))  emit o.file }`,
		weir.Function("glob", path.Match))
	must(err)
	engine := program.NewEngine(func(d weir.Detection) { fmt.Println(d.Field("file")) })
	must(engine.PushRaw("Open", []byte(`{"time":1,"file":"notes.txt"}`)))
	must(engine.PushRaw("Open", []byte(`{"time":2,"file":"server.pem"}`)))
	// Output: server.pem
}

func ExampleAggregate() {
	// The mean, once so many of the lowest and of the highest values are set aside.
	trimmedMean := func(values []float64, trim int) *float64 {
		if trim < 0 || len(values) <= 2*trim {
			return nil
		}
		slices.Sort(values)
		mean := 0.0
		for _, v := range values[trim : len(values)-trim] {
			mean += v / float64(len(values)-2*trim)
		}
		return &mean
	}
	program, err := weir.Compile(`
		event Reading { celsius: float }
		detect Level { over w: Reading last 4 events  emit level: trimmed_mean(w.celsius, 1) }`,
		weir.Aggregate("trimmed_mean", trimmedMean))
	must(err)
	engine := program.NewEngine(func(d weir.Detection) { fmt.Println(d.Field("level")) })
	for i, celsius := range []float64{20, 21, 900, 22, 23} {
		must(engine.Push("Reading", map[string]any{"time": i, "celsius": celsius}))
	}
	// Output:
	// 21.5
	// 22.5
}

func ExampleProgram_Restore() {
	program, err := weir.Compile(overdueRules)
	must(err)
	report := func(d weir.Detection) { fmt.Println(d.Type, d.Field("id")) }

	engine := program.NewEngine(report)
	must(engine.Push("Order", map[string]any{"id": "a", "time": morning}))
	snapshot, err := engine.Snapshot()
	must(err)

	// In another process, the order is still awaited.
	engine, err = program.Restore(snapshot, report)
	must(err)
	must(engine.CloseAt(morning.Add(6 * time.Hour)))
	// Output: Overdue a
}

func ExampleCompileError() {
	_, err := weir.Compile(`event Order { qty: int }
detect Large { on o: Order(qyt > 100)  emit o.qty }`)
	if compileErr, ok := errors.AsType[*weir.CompileError](err); ok {
		for _, d := range compileErr.Diagnostics {
			fmt.Printf("line %d, column %d: %s\n", d.Line, d.Column, d.Fix)
		}
	}
	// Output: line 2, column 28: did you mean `qty`?
}
