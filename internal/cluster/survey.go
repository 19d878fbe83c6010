package cluster

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/weir-cep/weir/internal/engine/clause"
	"github.com/weir-cep/weir/internal/history"
	"github.com/weir-cep/weir/internal/server"
	"github.com/weir-cep/weir/internal/why"
)

// Status implements server.Backend. It is as old as the last heartbeats.
func (w *Worker) Status(ctx context.Context) (*server.Status, error) {
	all, _ := w.members.alive()
	stamper, at := all.owner(stamperRole)
	_, detections, _ := w.news.get()
	status := &server.Status{
		WaitingFor: append([]server.Wait{}, at.Waits...), Detections: detections,
		HeldBytes: at.HeldBytes, StoredBytes: at.StoredBytes, Rules: w.noCounts(),
	}
	if stamper != "" {
		status.Time = history.TimeOf(at.Time)
	}
	ctx, cancel := context.WithTimeout(ctx, settling)
	defer cancel()
	var asking sync.WaitGroup
	counts := make([][]server.RuleStatus, len(all))
	for i, b := range all {
		asking.Go(func() {
			if reply, err := w.conn.RequestWithContext(ctx, w.subject("counts", b.Worker), nil); err == nil {
				counts[i], _ = decode[[]server.RuleStatus](reply.Data) // a worker that cannot tell is left out
			}
		})
	}
	asking.Wait()
	addCounts(status.Rules, slices.Concat(counts...))
	return status, nil
}

func (w *Worker) noCounts() []server.RuleStatus {
	p := w.Program().Plan
	return server.RuleStatuses(p, make([]clause.Counters, len(p.Rules)), make([]clause.Held, len(p.Rules)))
}

func (w *Worker) tellCounts(m *nats.Msg) {
	var counts []server.RuleStatus
	w.mutex.Lock()
	for _, r := range w.running {
		if told := r.told.Load(); told != nil {
			counts = append(counts, told.rules...)
		}
	}
	w.mutex.Unlock()
	_ = m.Respond(encode(addCounts(w.noCounts(), counts))) // or it is left out
}

func addCounts(sums, counts []server.RuleStatus) []server.RuleStatus {
	named := map[string]*server.RuleStatus{}
	for i := range sums {
		named[sums[i].Name] = &sums[i]
	}
	for _, c := range counts {
		if s := named[c.Name]; s != nil {
			s.Events, s.Detections, s.Capped, s.Warnings = s.Events+c.Events, s.Detections+c.Detections, s.Capped+c.Capped, s.Warnings+c.Warnings
			s.HeldKeys, s.HeldEvents, s.HeldTimers = s.HeldKeys+c.HeldKeys, s.HeldEvents+c.HeldEvents, s.HeldTimers+c.HeldTimers
		}
	}
	return sums
}

// Past implements server.Backend.
func (*Worker) Past() (*history.Past, error) {
	return nil, fmt.Errorf("%w: it keeps no history; try a sample", server.ErrUnsupported)
}

// Why implements server.Backend.
func (*Worker) Why(context.Context, uint64) (string, error) {
	return "", fmt.Errorf("%w: it keeps no history to replay; use `weir run --why` on the events", server.ErrUnsupported)
}

// Pending implements server.Backend.
func (*Worker) Pending(context.Context, string, int) (*why.Forecast, error) {
	return nil, fmt.Errorf("%w: its open matches are spread over the workers; `weir cluster status` counts them", server.ErrUnsupported)
}

// A Survey is a cluster as its workers' heartbeats show it.
type Survey struct {
	Workers    []string     `json:"workers"`
	Detections uint64       `json:"detections"`
	Roles      []RoleStatus `json:"roles"`
	// Duties has the worker that each input and output is placed on.
	Duties map[string]string `json:"duties"`
}

// RoleStatus is the stamper, the merger or a partition.
type RoleStatus struct {
	Name string `json:"name"`
	// Owner is empty while nobody runs it.
	Owner string `json:"owner"`
	// Lag is how many of the stamper's frames it has yet to take.
	Lag           uint64    `json:"lag"`
	Time          time.Time `json:"time,omitzero"`
	HeldKeys      int       `json:"held_keys"`
	HeldEvents    int       `json:"held_events"`
	SnapshotBytes int       `json:"snapshot_bytes"`
}

// An Observer listens to a cluster without joining it.
type Observer struct {
	store   *store
	members *members
}

// Observe returns once every worker has had time to be heard. It listens until ctx ends.
func Observe(ctx context.Context, url string) (*Observer, error) {
	s, err := dial(url)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, s.conn.Close)
	m, err := s.listen(ctx, "")
	if err == nil && !sleep(ctx, settling) {
		err = ctx.Err()
	}
	return &Observer{s, m}, err
}

// Survey returns an error if no stamper has been heard.
func (o *Observer) Survey() (*Survey, error) {
	all, _ := o.members.alive()
	stamper, head := all.owner(stamperRole)
	if len(all) == 0 {
		return nil, fmt.Errorf("no worker of the cluster %s is running", o.store.name)
	} else if stamper == "" {
		return nil, fmt.Errorf("none of the %d workers is the stamper yet: if that lasts, see their logs and the NATS servers' health", len(all))
	}
	survey := &Survey{Duties: all.place(head.Partitions)}
	for _, b := range all {
		survey.Workers = append(survey.Workers, b.Worker)
	}
	for _, name := range roles(head.Partitions) {
		owner, at := all.owner(name)
		status := RoleStatus{Name: name, Owner: owner, HeldKeys: at.Keys, HeldEvents: at.Held, SnapshotBytes: at.Saved}
		if owner != "" {
			status.Lag, status.Time = max(head.Frame, at.Frame)-at.Frame, history.TimeOf(at.Time)
		}
		survey.Roles, survey.Detections = append(survey.Roles, status), max(survey.Detections, at.Detections)
		delete(survey.Duties, name)
	}
	return survey, nil
}
