package server_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weir-cep/weir/internal/connect"
)

// The protocols are tested against their servers beside their code. These
// connectors show what the server does for any of them.

// A tape is an input that resumes by its cursor, and fails after each line.
type tape struct {
	lines []string
	csv   bool
}

func (in *tape) Run(ctx context.Context, sink connect.Sink) error {
	next := len(sink.Cursors()["tape"])
	sink.Report(connect.Status{Connected: true, Lag: map[string]int64{"tape": int64(len(in.lines) - next)}})
	if next == len(in.lines) {
		sink.Drop(2, "a test")
		<-ctx.Done()
		return nil
	}
	batch := connect.Batch{Partition: "tape", Cursor: strings.Repeat("x", next+1), Messages: [][]byte{[]byte(in.lines[next])}}
	if in.csv {
		batch.Header = []byte(in.lines[0])
	}
	return errors.Join(sink.Deliver(ctx, batch), errors.New("the tape broke"))
}

// A box is an output that stores what it is sent, and may lose the acknowledgement.
type box struct {
	mutex sync.Mutex
	ids   []string
	mute  bool
}

func (out *box) Send(_ context.Context, batch []connect.Detection) error {
	out.mutex.Lock()
	defer out.mutex.Unlock()
	for _, d := range batch {
		out.ids = append(out.ids, fmt.Sprintf("%s %s@%d", d.ID, d.Type, d.Time.Unix()))
	}
	if out.mute {
		return errors.New("no answer")
	}
	return nil
}

func (*box) Close() error { return nil }

func (out *box) String() string {
	out.mutex.Lock()
	defer out.mutex.Unlock()
	return strings.Join(out.ids, ",")
}

func (s *site) connect(in connect.Input, boxes map[string]*box) {
	s.config.Schemes = connect.Schemes{
		Inputs:  map[string]func(*connect.Address) (connect.Input, error){"tape": func(*connect.Address) (connect.Input, error) { return in, nil }},
		Outputs: map[string]func(*connect.Address) (connect.Output, error){"box": func(a *connect.Address) (connect.Output, error) { return boxes[a.Name], nil }},
	}
}

func TestAnInputResumesFromItsStoredCursor(t *testing.T) {
	for url, in := range map[string]*tape{
		"tape:?name=t":                   {lines: []string{a(1), "{", a(2), a(3)}},
		"tape:?name=t&type=A&format=csv": {lines: []string{"time,k", "1,1", "2,x", "2,2", "3,3"}, csv: true},
	} {
		t.Run(url, func(t *testing.T) {
			t.Parallel()
			s, all := newSite(t), in.lines
			s.connect(in, nil)
			s.config.Inputs, in.lines = []string{url}, all[:len(all)-1]
			status := func() string { return s.call("GET /v1/status", "") }
			s.start()
			eventually(t, status, `*{"name":"t","connected":true,"lag":{"tape":0},"accepted":2,"unmatched":0,"rejected":1,"late":0,"dropped":2}`)
			s.stop()
			in.lines = all
			s.start()
			eventually(t, status, `*{"name":"t","connected":true,"lag":{"tape":0},"accepted":1,`)
			if got := s.call("GET /v1/detections", ""); got != "200 "+each(1, 1)+each(2, 2)+each(3, 3) {
				t.Error(got)
			}
		})
	}
}

func TestADeadOutputLosesNothingAndHoldsUpNoOther(t *testing.T) {
	s, good, dead, near, later := newSite(t), &box{}, &box{mute: true}, &box{}, &box{}
	s.connect(nil, map[string]*box{"good": good, "dead": dead, "near": near, "later": later})
	s.config.Outputs = []string{"box:?name=good", "box:?name=dead", "box:?name=near&type=Near"}
	s.start().call("POST /v1/events", a(1)+a(2))
	eventually(t, func() string { return s.call("GET /v1/status", "") },
		`*{"name":"good","sent":2,"lag":0,"failures":0},{"name":"dead","sent":0,"lag":2,*"error":"no answer"},{"name":"near","sent":2,`)
	s.stop()

	dead.mute, s.config.Outputs = false, append(s.config.Outputs, "box:?name=later")
	s.start().call("POST /v1/events", a(3))
	for _, out := range []*box{good, dead, later} {
		eventually(t, out.String, "*-3 Each@3")
	}
	s.stop()
	slices.Sort(dead.ids)
	if len(good.ids) != 3 || len(dead.ids) < 5 || !slices.Equal(slices.Compact(dead.ids), good.ids) || len(near.ids) > 0 || len(later.ids) != 1 {
		t.Errorf("good has %v, dead %v, near %v and later %v", good, dead, near, later)
	}
}

func TestWrongAddressesAreExplainedWithoutTheirSecrets(t *testing.T) {
	for urls, want := range map[string]string{
		"pigeon://loft":              "input pigeon://loft: pigeon is not known: use one of tape",
		"events.jsonl":               "input 1: not a URL",
		"tape://me:hunter2@host":     "input 1: a password in a URL",
		"tape:?colour=hunter2":       "*no setting called colour",
		"tape:?type=Q":               "*no event Q",
		"tape:?hold=maybe":           "*hold must be",
		"tape:?name=x tape:?name=x":  "two inputs are called x",
		"box:?type=A":                "*no `detect A`, only Each, Near",
		"box://h/p?password=hunter2": "output box://h/p: ",
	} {
		s := newSite(t)
		if s.connect(&tape{}, nil); strings.HasPrefix(urls, "box") {
			s.config.Outputs = strings.Fields(urls)
		} else {
			s.config.Inputs = strings.Fields(urls)
		}
		_, backend, err := s.open()
		if has(t, fmt.Sprint(err), want); strings.Contains(fmt.Sprint(err), "hunter2") || backend.Close() != nil {
			t.Error(err)
		}
	}
}
