package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A stretch is the history since the last checkpoint. Retention removes whole ones.
type stretch struct {
	Began int64 // by the wall clock, or 0 before the first checkpoint
	Bytes int64
	// Cost is the size of that checkpoint.
	Cost int64
}

func (s *stamper) stretchDue() bool {
	at := s.stretch
	return at.Began == 0 || s.config.Retention.Due(time.Duration(s.machine.Mark().Time-at.Began), at.Bytes, at.Cost)
}

// mark begins a stretch after the last entry.
func (s *stamper) mark(ctx context.Context) error {
	c := s.machine.Checkpoint()
	_, c.Mark.Detection, _ = s.news.get() // all of which follow from earlier records
	data := encode(c.Run.Place)
	s.stretch = stretch{Began: c.Mark.Time, Cost: int64(len(data))}
	if err := s.writer(s.history, "history", "checkpoint").write(ctx, c.Mark.Record, data); err != nil {
		return err
	}
	return s.writer(s.history, "history", "mark").write(ctx, c.Mark.Record, encode(mark{c.Mark, s.dealer.open.rules, s.place}))
}

// trim removes what nobody needs, until ctx ends. Whatever fails is done the next time.
func (s *stamper) trim(ctx context.Context) {
	for sleep(ctx, saveEvery) {
		all, settled := s.members.alive()
		if !settled {
			continue
		}
		floor := ^uint64(0)
		for _, title := range roles(s.partitions) {
			if _, at := all.owner(title); title != stamperRole {
				floor = min(floor, at.Floor)
			}
		}
		_ = purge(ctx, s.frames, floor)
		_ = s.retain(ctx, all)
		if stored, err := s.sizeOf(ctx, s.history, s.detections, s.frames, s.state); err == nil {
			s.stored.Store(stored)
		}
	}
}

// retain removes the stretches that are too old or too much, but for what the stamper's
// snapshot does not cover, and the detections that an output has yet to send.
func (s *stamper) retain(ctx context.Context, all view) error {
	marks, err := s.marks(ctx)
	if err != nil || len(marks) == 0 {
		return err
	}
	sent, asked := ^uint64(0), map[string]bool{}
	for _, b := range all {
		for _, output := range b.Outputs {
			if !asked[output] {
				_, number, err := s.latest(ctx, "state", "sent", outputKey(output))
				if err != nil {
					return err
				}
				sent, asked[output] = min(sent, max(number, 1)-1), true
			}
		}
	}
	for keep := s.config.Retention; ; marks = marks[1:] {
		if err := s.purgeDetections(ctx, min(marks[0].Detection, sent)); err != nil {
			return err
		}
		size, err := s.sizeOf(ctx, s.history, s.detections)
		if err != nil || len(marks) == 1 || marks[1].Place > s.told.Load().Floor ||
			size <= keep.Size && time.Since(time.Unix(0, marks[1].Time)) <= keep.Age {
			return err
		}
		if err := purge(ctx, s.history, marks[1].Place); err != nil {
			return err
		}
	}
}

// purgeDetections removes the pages before that of a detection. So the last page
// stays, which keeps a merger from writing earlier ones again.
func (s *store) purgeDetections(ctx context.Context, seq uint64) error {
	if seq == 0 {
		return nil
	}
	r := s.pageReader()
	if err := r.seek(ctx, seq-1); errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return purge(ctx, s.detections, r.place+1)
}

func purge(ctx context.Context, stream jetstream.Stream, before uint64) error {
	if before <= 1 { // which to the servers would mean all
		return nil
	}
	return stream.Purge(ctx, jetstream.WithPurgeSequence(before))
}

func (s *store) sizeOf(ctx context.Context, streams ...jetstream.Stream) (bytes int64, _ error) {
	for _, stream := range streams {
		fresh, err := s.js.Stream(ctx, stream.CachedInfo().Config.Name) // Info would change a stream that others read
		if err != nil {
			return 0, err
		}
		bytes += int64(fresh.CachedInfo().State.Bytes)
	}
	return bytes, nil
}
