package cluster

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
)

// A link is a subject of a stream that carries frames with rising numbers. Every
// message is written with the sequence that the subject's last one must have. So
// however many writers there are, and whatever they believe, each number is
// written whole only once, and no write depends on a clock.
//
// A reader asks for the subject's next message after its place. That leaves no
// consumer on a server to be lost with it. A writer's notice only saves it a wait.

// A piece is the header of a message, which is one of a frame's parts.
type piece struct {
	number      uint64
	part, parts int
	writer      string
}

const pieceHeader = "Weir-Piece"

func pieceOf(header nats.Header) (p piece) {
	_, _ = fmt.Sscan(header.Get(pieceHeader), &p.number, &p.part, &p.parts, &p.writer) // a stranger's message is of no frame
	return p
}

func (p piece) ends() bool { return p.part == p.parts-1 }

// cut returns a frame as messages that the servers take.
func (s *store) cut(subject, writer string, number uint64, data []byte) []*nats.Msg {
	const headroom = 1 << 10
	size := max(min(int(s.conn.MaxPayload()), 1<<20)-headroom, headroom)
	messages := make([]*nats.Msg, len(data)/size+1)
	for i := range messages {
		header := nats.Header{pieceHeader: {fmt.Sprintf("%d %d %d %s", number, i, len(messages), writer)}}
		messages[i] = &nats.Msg{Subject: subject, Header: header, Data: data[i*size : min((i+1)*size, len(data))]}
	}
	return messages
}

// An assembly undoes cut. A frame that was left unfinished is passed over.
type assembly struct {
	next piece
	data []byte
}

func (a *assembly) add(p piece, data []byte) (frame []byte, whole bool) {
	switch {
	case p.part == 0 && p.parts <= 1:
		*a = assembly{}
		return data, p.ends()
	case p.part == 0:
		a.data = make([]byte, 0, min(p.parts, 64)*len(data))
	case p != a.next:
		return nil, false
	}
	a.data, a.next = append(a.data, data...), p
	if a.next.part++; p.ends() {
		frame, *a = a.data, assembly{}
	}
	return frame, p.ends()
}

// errOvertaken tells that another worker has got further.
var errOvertaken = errors.New("another worker has gone ahead")

// A writer appends frames to a link.
type writer struct {
	store       *store
	stream      jetstream.Stream
	subject, id string
	// last is the link's last message and seq its sequence, if they are known.
	last  piece
	seq   uint64
	known bool
	// began is where the last frame that this writer is known to have begun did.
	began uint64
}

func (s *store) writer(stream jetstream.Stream, words ...string) *writer {
	return &writer{store: s, stream: stream, subject: s.subject(words...), id: token(12)}
}

// claim tries until the link has the frame. It returns errOvertaken unless it is sure to be this one.
func (w *writer) claim(ctx context.Context, number uint64, data []byte) error {
	for pause := time.Millisecond; ; pause = min(2*pause, beatEvery/2) {
		err := w.look(ctx)
		switch {
		case err != nil:
		case w.last.number < number || w.last.number == number && !w.last.ends():
			err = w.publish(ctx, number, data)
		case w.last.number != number || w.last.writer != w.id:
			return errOvertaken
		}
		if w.known = err == nil; w.known {
			return nil
		} else if !sleep(ctx, pause) {
			return fmt.Errorf("%w: %w", ctx.Err(), err)
		}
	}
}

// write is claim for a frame that is the same whoever writes it.
func (w *writer) write(ctx context.Context, number uint64, data []byte) error {
	if err := w.claim(ctx, number, data); !errors.Is(err, errOvertaken) {
		return err
	}
	return nil
}

// replace is claim for a link of which only the last frame matters.
func (w *writer) replace(ctx context.Context, number uint64, data []byte) error {
	err := w.claim(ctx, number, data)
	if err == nil && w.began > 1 {
		_ = w.stream.Purge(ctx, jetstream.WithPurgeSubject(w.subject), jetstream.WithPurgeSequence(w.began)) // or the next one does
	}
	return err
}

func (w *writer) look(ctx context.Context) error {
	if w.known {
		return nil
	}
	switch m, err := w.stream.GetLastMsgForSubject(ctx, w.subject); {
	case err == nil:
		w.last, w.seq = pieceOf(m.Header), m.Sequence
	case errors.Is(err, jetstream.ErrMsgNotFound):
		w.last, w.seq = piece{}, 0
	default:
		return err
	}
	return nil
}

func (w *writer) publish(ctx context.Context, number uint64, data []byte) error {
	for i, m := range w.store.cut(w.subject, w.id, number, data) {
		ack, err := w.store.js.PublishMsg(ctx, m, jetstream.WithExpectLastSequencePerSubject(w.seq))
		if err != nil {
			return err
		}
		if w.last, w.seq = pieceOf(m.Header), ack.Sequence; i == 0 {
			w.began = w.seq
		}
	}
	if w.stream == w.store.frames {
		_ = w.store.conn.Publish(w.store.subject("notice", w.subject), strconv.AppendUint(nil, number, 10)) // a reader also looks by itself
	}
	return nil
}

// each does something for every link that there is, all at once.
func each[L any](ctx context.Context, links []*L, do func(ctx context.Context, i int, link *L) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for i, link := range links {
		if link != nil {
			group.Go(func() error { return do(ctx, i, link) })
		}
	}
	return group.Wait()
}
