package format_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/format"
	"github.com/weir-cep/weir/internal/testenv"
)

func TestInferredDeclarations(t *testing.T) {
	for input, want := range map[string]string{
		`{"type":"Order","ts":1,"n":1,"who":{"name":"a"},"tags":["x"]}` + "\n" + `{"type":"Order","ts":2,"n":1.5}` + "\n" + `{"type":"order.shipped","ts":3,"id":"7"}`: `
			event Order { n: float who: { name: string } tags: [string] }
			event OrderShipped when type == "order.shipped" { id: string }`,
		"Order ID;Paid;Price;Type;Created\n1;yes;1,5;a;13.01.2026\n2;no;NA;b;14.01.2026": "event MyLog { order_id: int = `Order ID` Paid: bool Price: float type: string = Type at Created }",
		"date,time,x\n2026-01-03,10:00,":                                                 `event MyLog { x: string at concat(date, " ", time) }`,
		"id,timeout\n1,30":                                                               "event MyLog { id: int timeout: int # No time was found. Say where it is with `at`, or declare these rows as a `table`. }",
		`{"ts":1,"start":"cold"}`:                                                        `event MyLog { event_start: string = start }`,
		"start_at,end_at\n1,2":                                                           `event MyLog { from start_at to end_at }`,
		`{"meta":{"sent":"2026-01-03T10:00:00Z"}}`:                                       `event MyLog { meta: { sent: time } at meta.sent }`,
		`<a><r ts="1"><t>1</t></r><r ts="2"><t>2</t><t>3</t></r></a>`:                    `event MyLog { t: [int] }`,
		"INFO [2026-01-03 10:00:00] up":                                                  `event MyLog matching '^\S+ +\[?(?P<time>\d+[-+]\d+[-+]\d+ +\d+:\d+:\d+)\]? *(?P<message>.*)' { message: string }`,
	} {
		text, err := format.Infer(strings.NewReader(input), "my-log.txt", format.Options{})
		if got, want := strings.Join(strings.Fields(text), " "), strings.Join(strings.Fields(want), " "); err != nil || got != want {
			t.Errorf("%s\ngot:  %s (%v)\nwant: %s", input, got, err, want)
		}
	}
}

func TestRealFilesAreReadByWhatIsInferredFromThem(t *testing.T) {
	for _, c := range []struct {
		glob  string
		rows  int
		first string
	}{
		{"debs2012/DEBS2012-small.txt", 17_000, "2012-02-22T16:46:28.967032Z"},
		{"loghub/OpenSSH_2k.log", 2000, "2017-12-10T06:55:46Z"},
		{"loghub/OpenSSH_2k.log_structured.csv", 2000, "2017-12-10T06:55:46Z"},
		{"loghub/Linux_2k.log", 2000, "2017-06-14T15:16:01Z"},
		{"loghub/Linux_2k.log_structured.csv", 2000, "2017-06-14T15:16:01Z"},
		{"loghub/BGL_2k.log", 2000, "2005-06-03T22:42:50Z"},
		{"loghub/BGL_2k.log_structured.csv", 2000, "2005-06-03T15:42:50.675872Z"},
		{"loghub/HDFS_2k.log", 2000, "2008-11-09T20:36:15Z"},
		{"loghub/HDFS_2k.log_structured.csv", 2000, "2008-11-09T20:36:15Z"},
		{"process/sepsis.csv", 15_214, "2014-10-22T11:15:41Z"},
		{"process/receipt.csv", 8577, "2011-10-11T11:45:40.276Z"},
		{"process/roadtraffic100traces.csv", 390, "2005-03-22T23:00:00Z"},
		{"process/roadtraffic100traces.xes", 390, "2005-03-22T23:00:00Z"},
		{"sp500/prices/*.csv", 50_358, "2013-02-08T00:00:00Z"},
		{"nab/realKnownCause/machine*.csv", 22_695, "2013-12-02T21:15:00Z"},
		{"nab/realKnownCause/ambient*.csv", 7267, "2013-07-04T00:00:00Z"},
		{"nab/realKnownCause/ec2*.csv", 4032, "2014-03-07T03:41:00Z"},
		{"alarms/Alarm.csv", 64_598, "1970-01-01T00:00:00Z"},
		{"eql/test_data.json", 102, "1970-01-01T00:00:00Z"},
	} {
		t.Run(c.glob, func(t *testing.T) {
			paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "data"), c.glob))
			var times []int64
			for _, path := range paths {
				times = append(times, inferAndRead(t, path)...)
			}
			if len(times) != c.rows {
				t.Fatalf("read %d events, want %d", len(times), c.rows)
			}
			if first := string(event.AppendText(nil, event.OfTime(times[0]))); first != c.first {
				t.Errorf("the first is at %s, want %s", first, c.first)
			}
		})
	}
}

// inferAndRead returns the times of a file's events.
func inferAndRead(t *testing.T, path string) (times []int64) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	input := string(data)
	o := asFile(format.Options{Year: 2017}, input)
	text, err := format.Infer(strings.NewReader(input), filepath.Base(path), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Log(text)
	s, err := format.Open(strings.NewReader(input), declare(t, text), o)
	for b := new(format.Batch); err == nil; {
		if err = s.Next(b); len(b.Rejects) > 0 || b.Unmatched > 0 {
			t.Fatalf("%d unmatched; rejected: %.300v", b.Unmatched, b.Rejects)
		}
		for _, e := range b.Events {
			times = append(times, e.End.Time)
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return times
}
