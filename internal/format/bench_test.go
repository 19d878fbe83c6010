package format_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/go-faster/jx"

	"github.com/weir-cep/weir/internal/format"
)

// A load is some megabytes of input, and how it is declared.
type load struct {
	name, decls string
	options     format.Options
	header      string
	line        func(r *rand.Rand, i int) string
	// rivals read the same lines, or the same parts of them.
	rivals map[string]func(data []byte)
}

func (l load) data(size int) (data []byte, lines int) {
	r := rand.New(rand.NewPCG(1, 2))
	for data = []byte(l.header); len(data) < size; lines++ {
		data = append(append(data, l.line(r, lines)...), '\n')
	}
	return data, lines
}

func nested(r *rand.Rand, i int) string {
	object := func(members ...string) string {
		r.Shuffle(len(members), func(a, b int) { members[a], members[b] = members[b], members[a] })
		return "{" + strings.Join(members, ",") + "}"
	}
	filler := func(n int) (members []string) {
		for k := range n {
			members = append(members, fmt.Sprintf(`"attribute_%d":%s`, k, [...]string{`"some text of a usual length"`, "1234.5", "true", `["a","bc"]`}[k%4]))
		}
		return members
	}
	return object(append(filler(12), fmt.Sprintf(`"ts":%d`, 1_700_000_000_000+i), `"action":"login"`, `"agent":"Mozilla/5.0 (X11; Linux x86_64) \"quoted\""`,
		`"actor":`+object(append(filler(8), fmt.Sprintf(`"name":"user%d"`, r.IntN(1000)))...),
		`"http":`+object(append(filler(6), `"status":200`, `"headers":`+object(filler(6)...))...))...)
}

// byJX reads the given members of each line with the fastest of the Go libraries that check all of it.
func byJX(data []byte) {
	var d jx.Decoder
	var member func(d *jx.Decoder, key []byte) (err error)
	member = func(d *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "type", "symbol", "action", "name":
			_, err = d.StrBytes()
		case "ts", "price", "status":
			_, err = d.Int64()
		case "actor", "http":
			err = d.ObjBytes(member)
		default:
			err = d.Skip()
		}
		return err
	}
	for line := range bytes.Lines(data) {
		if d.ResetBytes(line); d.ObjBytes(member) != nil {
			panic("not JSON")
		}
	}
}

func byEncodingJSON(data []byte) {
	for line := range bytes.Lines(data) {
		var v struct {
			Type, Symbol, Action string
			TS, Price            int64
			Actor                struct{ Name string }
			HTTP                 struct{ Status int }
		}
		if json.Unmarshal(line, &v) != nil {
			panic("not JSON")
		}
	}
}

func byEncodingCSV(separator rune) map[string]func([]byte) {
	return map[string]func([]byte){"encoding-csv": func(data []byte) {
		r := csv.NewReader(bytes.NewReader(data))
		r.Comma, r.ReuseRecord = separator, true
		for _, err := r.Read(); err == nil; {
			_, err = r.Read()
		}
	}}
}

var jsonRivals = map[string]func([]byte){"jx": byJX, "encoding-json": byEncodingJSON}

var loads = []load{
	{name: "json", decls: `event Tick { symbol: string  price: int }`, rivals: jsonRivals, line: func(r *rand.Rand, i int) string {
		return fmt.Sprintf(`{"type":"Tick","ts":%d,"symbol":"S%04d","price":%d,"volume":%d}`, 1_700_000_000_000+i, r.IntN(5000), r.IntN(100_000), r.IntN(1000))
	}},
	{name: "nested", decls: `event A { action: string  user: string = actor.name  status: int = http.status }`, rivals: jsonRivals, line: nested},
	{name: "csv", decls: `event Tick { symbol: string  price: float }`, header: "time,symbol,price,volume\n", rivals: byEncodingCSV(','),
		line: func(r *rand.Rand, i int) string {
			return fmt.Sprintf("2026-01-03T10:00:00.%06dZ,S%04d,%.2f,%d", i, r.IntN(5000), r.Float64()*1000, r.IntN(1000))
		}},
	{name: "wide", rivals: byEncodingCSV('\t'), decls: `event R { column3: int  column4: int  column5: int
			column13: bool  column14: bool  column15: bool  column16: bool  column17: bool  column18: bool  at column1 }`,
		line: func(r *rand.Rand, i int) string {
			return fmt.Sprintf("2012-02-22T16:46:28.%07d+00:00\t%d\t%d\t%d\t8119\t0071\t0193\t0150\t0000\t0000\t0000\t0000%s\r",
				i, 2556001+i, 13000+r.IntN(99), 14000+r.IntN(99), strings.Repeat("\t0\t1", 22))
		}},
	{name: "syslog", options: format.Options{Year: 2026},
		decls: `event F matching 'Failed password for (?:invalid user )?(?P<user>.*?) from (?P<ip>\S+)' { user: string  ip: string }`,
		line: func(r *rand.Rand, i int) string {
			what := [...]string{"Failed password for root", "Received disconnect", "Connection closed", "Invalid user admin"}[r.IntN(4)]
			return fmt.Sprintf("Dec 10 06:55:%02d gate sshd[%d]: %s from 10.0.%d.1 port 38926 ssh2", i%60, 24200+i, what, r.IntN(256))
		}},
}

// A loop gives a header and then the same lines for ever. A read ends where they do.
type loop struct{ rest, lines []byte }

func (l *loop) Read(p []byte) (int, error) {
	if len(l.rest) == 0 {
		l.rest = l.lines
	}
	n := copy(p, l.rest)
	l.rest = l.rest[n:]
	return n, nil
}

// BenchmarkRead reads from bytes to events on one goroutine. It reports the time
// for each line in its best round, which other work on the machine disturbs least.
func BenchmarkRead(b *testing.B) {
	for _, l := range loads {
		data, lines := l.data(512 << 10)
		run := func(name string, read func(data []byte)) {
			b.Run(l.name+"/"+name, func(b *testing.B) {
				best := time.Hour
				for b.Loop() {
					start := time.Now()
					read(data)
					best = min(best, time.Since(start))
				}
				b.ReportMetric(float64(best)/float64(lines), "ns/line")
			})
		}
		s, err := format.Open(&loop{data, data[len(l.header):]}, declare(b, l.decls), l.options)
		if err != nil {
			b.Fatal(err)
		}
		var batch format.Batch
		run("weir", func([]byte) {
			for read := 0; read < lines; read += len(batch.Messages) {
				if err := s.Next(&batch); err != nil || len(batch.Rejects) > 0 {
					b.Fatal(err, batch.Rejects)
				}
			}
		})
		for name, rival := range l.rivals {
			run(name, rival)
		}
	}
}

func TestDecodingAllocatesNothing(t *testing.T) {
	for _, l := range loads {
		if l.name == "syslog" {
			continue // a regular expression allocates for each match
		}
		data, _ := l.data(100 << 10)
		s, err := format.Open(bytes.NewReader(data), declare(t, l.decls), l.options)
		var b format.Batch
		if err != nil || s.Read(&b) != nil {
			t.Fatal(err)
		}
		d := s.NewDecoder()
		d.Decode(&b)
		d.Decode(&b)
		if n := testing.AllocsPerRun(3, func() { d.Decode(&b) }); n > 0 || len(b.Events) == 0 {
			t.Errorf("%s: %v allocations for %d events", l.name, n, len(b.Events))
		}
	}
}
