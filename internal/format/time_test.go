package format_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/weir-cep/weir/internal/format"
)

func TestWhereTheTimeIs(t *testing.T) {
	for _, c := range []reading{
		{name: "the first of the usual names", decls: `event A { }`, input: `{"@timestamp":3,"timestamp":2,"time":null}`, want: "1970-01-01T00:00:02Z A"},
		{name: "units by size", decls: `event A { }`, input: "ts\n1700000000\n1700000000001\n1700000000000002\n1700000000000000003\n-1.5",
			want: "2023-11-14T22:13:20Z A\n2023-11-14T22:13:20.001Z A\n2023-11-14T22:13:20.000002Z A\n2023-11-14T22:13:20.000000003Z A\n1969-12-31T23:59:58.5Z A"},
		{name: "a unit", decls: `event A { at t unit ms }`, input: `{"t":5}`, want: "1970-01-01T00:00:00.005Z A"},
		{name: "a format and a zone", decls: `event A { at t format "%d.%m.%Y %H:%M" zone "Europe/Berlin" }`, input: "t\n01.07.2026 12:00\n31.02.2026 12:00",
			want: "2026-07-01T10:00:00Z A\nline 3: \"31.02.2026 12:00\" is not a time in the format..."},
		{name: "two columns", decls: `event A { at concat(date, " ", time) }`, input: "date,time\n2026-01-03,9:05 PM", want: "2026-01-03T21:05:00Z A"},
		{name: "a time of day", decls: `event A { }`, input: "date,time\n2026-01-03,21:05", want: `line 2: "21:05" is a time of day without a date; join the two...`},
		{name: "a date as a number", decls: `event A { }`, input: "time\n20260103", want: "1970-08-23T11:48:23Z A", warning: "if it is a date"},
		{name: "a spreadsheet's day", decls: `event A { }`, input: "time\n46025.5", want: "1970-01-01T12:47:05.5Z A", warning: "`at round((time - 25569) * 86400)`"},
		{name: "a spreadsheet's day, as advised", decls: `event A { at round((time - 25569) * 86400) }`, input: "time\n46025.5", want: "2026-01-03T12:00:00Z A"},
		{name: "weir's own output", decls: `event A { from start to time }`, input: "time,start\n2,1\n3,",
			want: "1970-01-01T00:00:01Z..1970-01-01T00:00:02Z A\n1970-01-01T00:00:03Z A"},
		{name: "a start and a length", decls: `event A { d: duration  from a to a + d }`, input: "a,d\n2026-01-03,90s",
			want: `2026-01-03T00:00:00Z..2026-01-03T00:01:30Z A "1m30s"`},
		{name: "a declared start and a length", decls: `event A { a: time  from a to a + d }`, input: "a,d\n2026-01-03,90",
			want: `2026-01-03T00:00:00Z..2026-01-03T00:01:30Z A "2026-01-03T00:00:00Z"`},
		{name: "a sum of two texts", decls: `event A { from a to a + d }`, input: "a,d\n2026-01-03,90s",
			want: "line 2: the message has no time: `a + d` gives null...", warning: "failed conversion"},
		{name: "an interval", decls: `event A { from a to b }`, input: "a,b\n1,5\n5,1\n1,",
			want: "1970-01-01T00:00:01Z..1970-01-01T00:00:05Z A\nline 3: it starts at ...\nline 4: the message has no time: `b` is missing or empty..."},
	} {
		c.run(t)
	}
}

func TestTheRestOfAFileSettlesWhatIsAmbiguous(t *testing.T) {
	const decls = `event A { x: float }`
	far := strings.Repeat(";\n", 200_000) // beyond the head, and several chunks
	for _, c := range []reading{
		{name: "day first", input: "time;x\n03/04/2026;1\n" + far + "13/04/2026;1", want: "2026-04-03T00:00:00Z A 1\n2026-04-13T00:00:00Z A 1"},
		{name: "month first", input: "time;x\n03/04/2026;1\n04/13/2026;1\n13/04/2026;1",
			want: "2026-03-04T00:00:00Z A 1\n2026-04-13T00:00:00Z A 1\nline 4: \"13/04/2026\" is not in the order of this input's dates..."},
		{name: "dates that do not tell", input: "time;x\n03/03/2026;1\n03/04/2026;1",
			want: `error: line 3: "03/04/2026" could be day/month or month/day, and the rest of the file does not tell; set --date-order...`},
		{name: "a short year", input: "time;x\n26/01/03;1", want: "2003-01-26T00:00:00Z A 1", warning: "as day, month, year; set --date-order"},
		{name: "year first", input: "time;x\n26/01/03;1", options: format.Options{DateOrder: "ymd"}, want: "2026-01-03T00:00:00Z A 1"},
		{name: "date order given", input: "time;x\n03/04/26;1", options: format.Options{DateOrder: "mdy"}, want: "2026-03-04T00:00:00Z A 1"},
		{name: "decimal comma", input: "ts;x\n1;1.234\n" + far + "2;2,5", want: "1970-01-01T00:00:01Z A 1234\n1970-01-01T00:00:02Z A 2.5"},
		{name: "decimal point", input: "ts;x\n1;1.234\n1;1,234\n2;2.5", want: "1970-01-01T00:00:01Z A 1.234\n1970-01-01T00:00:01Z A 1234\n1970-01-01T00:00:02Z A 2.5"},
		{name: "numbers that do not tell", input: "ts;x\n1;1.234", want: `error: line 2: x: "1.234" could be 1234 or 1.234, and the rest of the file does not tell; set --decimal...`},
		{name: "mark given", input: "ts;x\n1;1,234", options: format.Options{Decimal: "comma"}, want: "1970-01-01T00:00:01Z A 1.234"},
	} {
		c.decls = decls
		c.run(t)
	}
}

func TestAPipeRejectsWhatItsBeginningDoesNotSettle(t *testing.T) {
	lines, _ := read(declare(t, `event A { }`), inPieces("time\n", "03/04/2026\n", "13/04/2026\n"), format.Options{})
	expect(t, lines, "line 2: \"03/04/2026\" could be day/month or month/day; set --date-order...\n2026-04-13T00:00:00Z A")
}

func inPieces(pieces ...string) io.Reader {
	var readers []io.Reader
	for _, piece := range pieces {
		readers = append(readers, strings.NewReader(piece))
	}
	return io.MultiReader(readers...)
}

func TestTimesThatDependOnEarlierRecordsDoNotDependOnChunks(t *testing.T) {
	berlin := format.Options{Zone: zone("Europe/Berlin")}
	for _, c := range []reading{
		{name: "New Year", options: format.Options{Year: 2023},
			input: "Dec 31 23:59:59 a\nJan  1 00:00:01 b\nDec 31 23:59:58 late\nFeb 29 00:00:00 c\nOct  1 00:00:00 d\nJan  2 00:00:00 e\n",
			want:  "2023-12-31T23:59:59Z A\n2024-01-01T00:00:01Z A\n2023-12-31T23:59:58Z A\n2024-02-29T00:00:00Z A\n2024-10-01T00:00:00Z A\n2025-01-02T00:00:00Z A"},
		{name: "newest first", options: format.Options{Now: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)}, input: "Jan  1 00:00:01 b\nDec 31 23:59:59 a\n",
			want: "2026-01-01T00:00:01Z A\n2025-12-31T23:59:59Z A", warning: "taken to be in 2026; set --year"},
		{name: "never in the future", options: format.Options{Now: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)}, input: "Dec 31 23:59:59 a\n",
			want: "2025-12-31T23:59:59Z A", warning: "taken to be in 2025"},
		{name: "no such day", options: format.Options{Year: 2023}, input: "Feb 29 00:00:00 c\n", want: `line 1: "Feb 29 00:00:00" has no year, and is not a day of 2023...`},
		{name: "clocks go back", options: berlin, input: "time\n2025-10-26 02:10\n2025-10-26 02:50\n2025-10-26 02:10\n2025-10-26 02:55\n2025-10-26 03:00\n",
			want: "2025-10-26T00:10:00Z A\n2025-10-26T00:50:00Z A\n2025-10-26T01:10:00Z A\n2025-10-26T01:55:00Z A\n2025-10-26T02:00:00Z A", warning: "occurs twice in Europe/Berlin"},
		{name: "clocks go back, newest first", options: berlin, input: "time\n2025-10-26 04:00\n2025-10-26 03:00\n2025-10-26 02:10\n2025-10-26 02:50\n",
			want: "2025-10-26T03:00:00Z A\n2025-10-26T02:00:00Z A\n2025-10-26T01:10:00Z A\n2025-10-26T00:50:00Z A", warning: "occurs twice"},
		{name: "clocks go forward", options: berlin, input: "time\n2025-03-30 02:30\n", want: `line 2: "2025-03-30 02:30" does not occur in Europe/Berlin...`},
	} {
		c.decls = `event A { }`
		c.run(t)
		lines, _ := read(declare(t, c.decls), inPieces(strings.SplitAfter(c.input, "\n")...), c.options)
		expect(t, lines, c.want)
	}
}

func TestARestartedDecoderGoesByNowAlone(t *testing.T) {
	decls := declare(t, `event A { }`)
	m, err := format.NewMessageDecoder(decls, format.Options{Zone: zone("Europe/Berlin")})
	if err != nil {
		t.Fatal(err)
	}
	var b format.Batch
	for _, want := range []string{"2025-10-26T01:30:00Z", "2025-10-26T00:30:00Z", "2020-10-26T01:30:00Z"} {
		at, _ := time.Parse(time.RFC3339, want)
		m.Restart(at.Add(time.Second))
		m.Decode("", []byte("Oct 26 02:30:00 up"), &b)
		expect(t, render(decls, &b), want+" A")
	}
}
