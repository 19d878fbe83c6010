package output

import (
	"encoding/csv"
	"errors"
	"strings"
	"testing"

	"github.com/weir-cep/weir/internal/event"
)

var (
	hot  = &event.Schema{ID: 1, Name: "Hot", Fields: []event.Field{{Name: "id"}, {Name: "temp"}}}
	gone = &event.Schema{ID: 3, Name: "Gone", Fields: []event.Field{{Name: "id"}, {Name: "after"}}}
)

func detection(t *event.Schema, start, end int64, fields ...event.Value) *event.Event {
	e := &event.Event{Type: t.ID, Fields: fields}
	e.Start.Time, e.End.Time = start*1e9, end*1e9
	return e
}

func written(t *testing.T, form Form, types []*event.Schema, detections ...*event.Event) string {
	t.Helper()
	var b strings.Builder
	w := NewWriter(&b, form, types, false)
	for _, e := range detections {
		w.Write(e)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestEachFormWritesSeveralTypes(t *testing.T) {
	for form, want := range map[Form]string{
		JSONLines: `{"type":"Hot","time":"1970-01-01T00:00:01Z","id":"a,b","temp":91.5}
{"type":"Gone","time":"1970-01-01T00:01:30Z","start":"1970-01-01T00:00:00Z","id":null,"after":"1m30s"}
`,
		CSV: `type,time,start,id,temp,after
Hot,1970-01-01T00:00:01Z,,"a,b",91.5,
Gone,1970-01-01T00:01:30Z,1970-01-01T00:00:00Z,,,1m30s
`,
		Table: `type  time                  start                 fields
Hot   1970-01-01T00:00:01Z                        id="a,b" temp=91.5
Gone  1970-01-01T00:01:30Z  1970-01-01T00:00:00Z  id=null after="1m30s"
`,
	} {
		got := written(t, form, []*event.Schema{hot, gone},
			detection(hot, 1, 1, event.OfString("a,b"), event.OfFloat(91.5)),
			detection(gone, 0, 90, event.Value{}, event.OfDuration(90e9)))
		if got != want {
			t.Errorf("%s:\n%swant:\n%s", form, got, want)
		}
	}
}

func TestTableAlignsWideTextAndEscapesControls(t *testing.T) {
	got := written(t, Table, []*event.Schema{hot},
		detection(hot, 1, 1, event.OfString("東京"), event.OfInt(1)),
		detection(hot, 2, 2, event.OfString("\x1b[2J\n\xff\u202e"), event.OfInt(2)))
	want := `type  time                  id                   temp
Hot   1970-01-01T00:00:01Z  東京                 1
Hot   1970-01-01T00:00:02Z  \x1b[2J\n\xff\u202e  2
`
	if got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestLiveTableHoldsNothingBack(t *testing.T) {
	var b strings.Builder
	w := NewWriter(&b, Table, []*event.Schema{hot}, true)
	w.Write(detection(hot, 1, 1, event.OfString("a"), event.OfInt(1)))
	if err := w.Flush(); err != nil || strings.Count(b.String(), "\n") != 2 {
		t.Errorf("flushed %q, %v; want the header and a row", b.String(), err)
	}
}

func TestCSVKeepsTextFromBecomingAFormula(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", " =A1": "' =A1", "@SUM(A1)": "'@SUM(A1)", "-2+3": "'-2+3", "+cmd": "'+cmd", "\t=1": "'\t=1",
		"-1.5": "-1.5", "-": "-", "a=b": "a=b", `say "x"`: `say "x"`, "a;=1": "a;=1", "two\nlines": "two\nlines",
	} {
		out := written(t, CSV, []*event.Schema{hot}, detection(hot, 1, 1, event.OfString(text), event.OfInt(-3)))
		rows, err := csv.NewReader(strings.NewReader(out)).ReadAll()
		if err != nil || rows[1][3] != want || rows[1][4] != "-3" {
			t.Errorf("%q was written as %q (%v), want the cell %q", text, out, err, want)
		}
	}
}

type fullDisk struct{}

var errFull = errors.New("full")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestWriterReportsAFailedWrite(t *testing.T) {
	w := NewWriter(fullDisk{}, JSONLines, []*event.Schema{hot}, false)
	w.Write(detection(hot, 1, 1, event.Value{}, event.Value{}))
	if err := w.Close(); !errors.Is(err, errFull) {
		t.Errorf("Close gave %v", err)
	}
}
