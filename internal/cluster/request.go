package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/weir-cep/weir/internal/graph"
	"github.com/weir-cep/weir/internal/history"
	"github.com/weir-cep/weir/internal/server"
)

// A worker sends a request until some stamper answers. It has a few slots, each
// with one request under way, and the stamper's state has the last answer to each
// slot. So a request takes effect once, however often it is sent.

const (
	slotsEach = 32
	// giveUp is how long an HTTP request waits. An input and a warm-up take as long as they must.
	giveUp = 30 * time.Second
)

type slot struct {
	name  string
	count uint64
}

func newSlots() chan *slot {
	slots := make(chan *slot, slotsEach)
	for range slotsEach {
		slots <- &slot{name: token(12)}
	}
	return slots
}

// A request asks for one thing. The names of its fields are part of the stored format.
type request struct {
	Slot  string
	Count uint64
	Time  int64 // when it was granted

	Messages *history.Messages
	Advance  *history.Advance
	Graph    *history.GraphChange
	Rules    string       // the digest of those to change to
	Warm     *history.Run // for those, which the stamper adds
	// Moved tells that another stamper has been asked before.
	Moved   bool
	Cursors string // the input to tell them of
	End     bool   // asks for the number of the last record

	size  int
	reply func(answer)
}

type answer struct {
	Receipt history.Receipt
	At      int64
	Cursors map[string]string
	End     uint64
	Refusal *refusal
}

// A refusal is an error that can be sent, with its place among the causes, or -1.
type refusal struct {
	Text  string
	Cause int
}

var causes = []error{server.ErrOverloaded, server.ErrOutOfTime, server.ErrUnsupported, history.ErrKeyReused}

func refuse(err error) answer {
	return answer{Refusal: &refusal{err.Error(), slices.IndexFunc(causes, func(cause error) bool { return errors.Is(err, cause) })}}
}

func (r *refusal) Error() string { return r.Text }

func (r *refusal) Is(cause error) bool { return r.Cause >= 0 && r.Cause == slices.Index(causes, cause) }

func (w *Worker) request(ctx context.Context, r *request) (answer, error) {
	if r.Messages == nil && r.Rules == "" || r.Messages != nil && r.Messages.Input == server.HTTPInput {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, giveUp, server.ErrUnanswered)
		defer cancel()
	}
	var s *slot
	select {
	case s = <-w.slots:
		defer func() { w.slots <- s }()
	case <-ctx.Done():
		return answer{}, context.Cause(ctx)
	}
	s.count++
	r.Slot, r.Count = s.name, s.count
	var first, stamper string
	for w.awaitOwner(ctx, stamperRole, func(owner string) bool { stamper = owner; return owner != "" }) {
		first = cmp.Or(first, stamper)
		r.Moved = r.Moved || stamper != first
		if a, err := w.askOnce(ctx, stamper, r); err != nil {
			sleep(ctx, beatEvery/5)
		} else if a.Refusal != nil {
			return a, a.Refusal
		} else {
			return a, nil
		}
	}
	return answer{}, context.Cause(ctx)
}

func (w *Worker) askOnce(ctx context.Context, stamper string, r *request) (answer, error) {
	ctx, moved := w.whileOwner(ctx, stamperRole, stamper)
	defer moved()
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	messages := w.cut(w.subject("ask", stamper), r.Slot, r.Count, encode(r))
	for _, m := range messages[:len(messages)-1] {
		if err := w.conn.PublishMsg(m); err != nil {
			return answer{}, err
		}
	}
	reply, err := w.conn.RequestMsgWithContext(ctx, messages[len(messages)-1])
	if err != nil {
		return answer{}, err
	}
	return decode[answer](reply.Data)
}

// receive returns the requests to this worker as the stamper, until ctx ends.
func (w *Worker) receive(ctx context.Context) (<-chan *request, error) {
	requests, begun := make(chan *request, slotsEach), assemblies{}
	return requests, w.subscribe(ctx, w.subject("ask", w.id), func(m *nats.Msg) {
		data, whole, err := begun.add(m)
		if err == nil && !whole {
			return
		}
		var r *request
		if err == nil {
			r, err = decode[*request](data)
		}
		if err != nil {
			w.log.Warn("a request cannot be read; all workers must run the same version", "error", err)
			return
		}
		reply := m.Reply
		r.size, r.reply = len(data), func(a answer) { _ = w.conn.Publish(reply, encode(a)) } // or it asks again
		select {
		case requests <- r:
		case <-ctx.Done():
		}
	})
}

// Ingest implements server.Backend.
func (w *Worker) Ingest(ctx context.Context, batch *history.Messages) (history.Receipt, error) {
	a, err := w.request(ctx, &request{Messages: batch})
	return a.Receipt, err
}

// Cursors implements server.Backend.
func (w *Worker) Cursors(ctx context.Context, input string) (map[string]string, error) {
	a, err := w.request(ctx, &request{Cursors: input})
	if a.Cursors == nil {
		a.Cursors = map[string]string{}
	}
	return a.Cursors, err
}

// ChangeGraph implements server.Backend.
func (w *Worker) ChangeGraph(ctx context.Context, change graph.Change, at int64) (int64, error) {
	a, err := w.request(ctx, &request{Graph: &history.GraphChange{At: at, Change: change}})
	return a.At, err
}
