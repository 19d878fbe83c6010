package random

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weir-cep/weir/internal/check"
	"github.com/weir-cep/weir/internal/event"
)

const second = int64(time.Second)

var inputs = []string{"A", "B", "C"}

// A record has the fields that are not null.
type record map[string]event.Value

// A message is of each of its types, which may be none.
type message struct {
	types      []string
	start, end int64
	fields     record
}

func (g *generator) messages() []message {
	gaps := []int64{0, 0, 0, 0, second / 2, second, second, second, second, 2 * second, 3 * second, 8 * second}
	now := int64(g.between(-1, 4)) * second
	keys := g.between(1, 3)
	messages := make([]message, []int{g.between(4, 28), g.between(20, 60)}[g.IntN(8)/7])
	for i := range messages {
		now += gaps[g.IntN(len(gaps))]
		m := message{start: now, end: now, fields: g.record(keys, now)}
		switch {
		case g.chance(4):
			g.use("message of no type")
		case g.chance(8):
			g.use("message of several types")
			out := g.IntN(len(inputs))
			m.types = slices.Concat(inputs[:out], inputs[out+1:])
		default:
			m.types = []string{g.pick("A", "A", "A", "B", "B", "C", "C")}
			if g.intervals[m.types[0]] && g.chance(70) {
				g.use("interval")
				m.start -= int64(g.between(1, 4)) * second
			}
		}
		messages[i] = m
	}
	return messages
}

func (g *generator) record(keys int, now int64) record {
	key := func() string { return string(rune('x' + g.IntN(keys))) }
	small := func() event.Value { return event.OfInt(int64(g.IntN(4))) }
	r := record{
		"k": event.OfString(key()), "j": event.OfString(key()), "n": small(),
		"f":    event.OfFloat(float64(g.between(-4, 8)) / 2),
		"v":    []event.Value{small(), event.OfFloat(float64(g.IntN(3))), event.OfString(key()), event.OfInt(1)}[g.IntN(4)],
		"l":    event.OfList([]event.Value{small(), small(), small()}[:g.IntN(4)]),
		"due":  event.OfTime(now + int64(g.between(-1, 5))*second),
		"node": event.OfIRI(namespace + g.pick(nodes...)),
	}
	for _, name := range slices.Sorted(maps.Keys(r)) {
		if g.chance(7) {
			delete(r, name)
		}
	}
	return r
}

func (g *generator) rows() []record {
	rows := make([]record, g.between(0, 4))
	for i := range rows {
		rows[i] = g.record(3, 0)
	}
	return rows
}

func (g *generator) until(messages []message) *int64 {
	switch g.use(g.pick("end of input", "--until TIME", "--until forever")) {
	case "--until TIME":
		return new(messages[len(messages)-1].end + int64(g.between(0, 6))*second)
	case "--until forever":
		return new(event.Forever)
	}
	return nil
}

// Events returns the stream, stamped, for the program compiled from Source.
func (c Case) Events(program *check.Program) []event.Event {
	var events []event.Event
	for i, m := range c.messages {
		e := event.Event{Type: event.NoType}
		e.Start.Time, e.End.Time = m.start, m.end
		e.Stamp(event.FirstMessage + uint64(i))
		if len(m.types) == 0 {
			events = append(events, e)
		}
		for _, name := range m.types {
			t := typeNamed(program, name)
			e.Type, e.Rank, e.Fields = t.ID, t.Declaration.Rank, m.fields.values(t)
			events = append(events, e)
		}
	}
	return events
}

// Tables returns the rows of the program's one table.
func (c Case) Tables(program *check.Program) map[event.TypeID][]event.Event {
	t := typeNamed(program, "T")
	rows := make([]event.Event, len(c.rows))
	for i, r := range c.rows {
		rows[i] = event.Event{Position: event.Position{Ord: uint32(i)}, Type: t.ID, Fields: r.values(t)}
	}
	return map[event.TypeID][]event.Event{t.ID: rows}
}

func typeNamed(program *check.Program, name string) *check.Type {
	return program.Types[slices.IndexFunc(program.Types, func(t *check.Type) bool { return t.Name == name })]
}

func (r record) values(t *check.Type) []event.Value {
	values := make([]event.Value, len(t.Fields))
	for i, field := range t.Fields {
		values[i] = r[field.Name]
	}
	return values
}

func (r record) String() string {
	text := "{"
	for _, name := range slices.Sorted(maps.Keys(r)) {
		text += fmt.Sprintf(" %s: %s", name, strings.Replace(r[name].String(), `"`+namespace, `"ex:`, 1))
	}
	return text + " }"
}

// String returns the program, and its input much as a test would give it.
func (c Case) String() string {
	var b strings.Builder
	b.WriteString(c.Source())
	for _, r := range c.rows {
		fmt.Fprintln(&b, "  row T", r)
	}
	for _, m := range c.messages {
		when := time.Duration(m.end).String()
		if m.start != m.end {
			when = time.Duration(m.start).String() + ".." + when
		}
		fmt.Fprintln(&b, " ", when, strings.Join(m.types, "+"), m.fields)
	}
	switch {
	case c.Until == nil:
	case *c.Until == event.Forever:
		b.WriteString("--until forever\n")
	default:
		fmt.Fprintln(&b, "--until", time.Duration(*c.Until))
	}
	return b.String()
}
