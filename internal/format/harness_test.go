package format_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/weir-cep/weir/internal/check"
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/format"
	"github.com/weir-cep/weir/internal/syntax"
)

// declare compiles declarations as if rules read all of their fields.
func declare(t testing.TB, text string) []*format.Declaration {
	t.Helper()
	file, diagnostics := syntax.Parse(&syntax.Source{Name: "test.weir", Text: text})
	program, more := check.Check([]*syntax.File{file}, check.Options{})
	if program == nil || diagnostics.HasErrors() {
		t.Fatalf("%s\n%v\n%v", text, diagnostics, more)
		return nil
	}
	var decls []*format.Declaration
	for _, typ := range program.Types {
		if d := typ.Declaration; d != nil {
			d.Read = nil
			decls = append(decls, d)
		}
	}
	return decls
}

func zone(name string) *time.Location {
	z, err := time.LoadLocation(name)
	if err != nil {
		panic(err)
	}
	return z
}

// asFile lets an input be read again.
func asFile(o format.Options, input string) format.Options {
	o.Reopen = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(input)), nil }
	return o
}

// render returns a line for each event and each reject of a batch.
func render(decls []*format.Declaration, b *format.Batch) (lines []string) {
	rejects := b.Rejects
	flush := func(line int) {
		for ; len(rejects) > 0 && rejects[0].Line <= line; rejects = rejects[1:] {
			lines = append(lines, fmt.Sprintf("line %d: %s", rejects[0].Line, rejects[0].Error()))
		}
	}
	for _, m := range b.Messages {
		flush(m.Line)
		for _, e := range b.Events[m.First:m.End] {
			lines = append(lines, renderEvent(decls, e))
		}
	}
	flush(1 << 30)
	return lines
}

func renderEvent(decls []*format.Declaration, e event.Event) string {
	line, name := string(event.AppendText(nil, event.OfTime(e.End.Time))), "-"
	if e.Start.Time != e.End.Time {
		line = string(event.AppendText(nil, event.OfTime(e.Start.Time))) + ".." + line
	}
	for _, d := range decls {
		if d.Schema.ID == e.Type {
			name = d.Schema.Name
		}
	}
	line += " " + name
	for _, v := range e.Fields {
		line += " " + v.String()
	}
	return line
}

// read returns what r is read as, then any error and the warnings. It decodes
// every batch before it settles any, as the slowest of schedules would.
func read(decls []*format.Declaration, r io.Reader, o format.Options) (lines, warnings []string) {
	s, err := format.Open(r, decls, o)
	if err != nil {
		return []string{"error: " + err.Error()}, nil
	}
	defer s.Close()
	var batches []*format.Batch
	for err == nil {
		b := new(format.Batch)
		if err = s.Read(b); err == nil {
			s.NewDecoder().Decode(b)
			batches = append(batches, b)
		}
	}
	for _, b := range batches {
		if err := s.Settle(b); err != nil {
			return []string{"error: " + err.Error()}, nil
		}
		lines = append(lines, render(decls, b)...)
	}
	if !errors.Is(err, io.EOF) {
		lines = append(lines, "error: "+err.Error())
	}
	for _, w := range format.Warnings(s) {
		warnings = append(warnings, w.Text)
	}
	return lines, warnings
}

// A reading is an input and what it is read as. A wanted line that ends in "..."
// gives only its beginning.
type reading struct {
	name, decls, input string
	options            format.Options
	want, warning      string
}

func (c reading) run(t *testing.T) {
	t.Run(c.name, func(t *testing.T) {
		lines, warnings := read(declare(t, c.decls), strings.NewReader(c.input), asFile(c.options, c.input))
		expect(t, lines, c.want)
		if got := strings.Join(warnings, "\n"); !strings.Contains(got, c.warning) || c.warning == "" && got != "" {
			t.Errorf("warnings:\n%s\nwant:\n%s", got, c.warning)
		}
	})
}

func expect(t *testing.T, lines []string, want string) {
	t.Helper()
	var wanted []string
	for line := range strings.Lines(strings.TrimSpace(want)) {
		wanted = append(wanted, strings.TrimSpace(line))
	}
	same := len(lines) == len(wanted)
	for i := 0; same && i < len(lines); i++ {
		prefix, open := strings.CutSuffix(wanted[i], "...")
		same = lines[i] == prefix || open && strings.HasPrefix(lines[i], prefix)
	}
	if !same {
		t.Errorf("got:\n%.2000s\nwant:\n%s", strings.Join(lines, "\n"), strings.Join(wanted, "\n"))
	}
}
