package cluster

import (
	"encoding/binary"
	"errors"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/graph"
	"github.com/weir-cep/weir/internal/history"
	"github.com/weir-cep/weir/internal/stream/lanes"
)

// A frame is one step of the whole stream, as one follower gets it. All get every
// frame, so time, the graph and the rules change for each at the same place.
type frame struct {
	rules string // their digest
	// first is the stream's first timestamp, or event.Forever before it has begun.
	first    int64
	frontier event.Instant
	// change is a graph.Change that follows the events, or empty.
	change []byte
	events []byte
}

func (f *frame) bytes() []byte {
	data := make([]byte, 0, 64+len(f.change)+len(f.events))
	for _, n := range [...]uint64{uint64(f.first), uint64(f.frontier.Time), f.frontier.Seq, uint64(len(f.rules)), uint64(len(f.change))} {
		data = binary.AppendUvarint(data, n)
	}
	return append(append(append(data, f.rules...), f.change...), f.events...)
}

func readFrame(data []byte) (*frame, error) {
	var n [5]uint64
	ok := true
	for i := range n {
		var size int
		n[i], size = binary.Uvarint(data)
		data, ok = data[max(size, 0):], ok && size > 0
	}
	if rest := uint64(len(data)); !ok || n[3] > rest || n[4] > rest-n[3] {
		return nil, errors.New("a frame is damaged")
	}
	return &frame{
		first: int64(n[0]), frontier: event.Instant{Time: int64(n[1]), Seq: n[2]},
		rules: string(data[:n[3]]), change: data[n[3] : n[3]+n[4]], events: data[n[3]+n[4]:],
	}, nil
}

// A dealer is the history.Relay that makes frames of the ordered stream.
type dealer struct {
	partitions int
	spread     *lanes.Spread
	// open is the frame at hand, and begun whether it has anything to tell. Its
	// events are in shares: each partition's, and last the merger's.
	open   frame
	begun  bool
	shares [][]byte
	// made counts the frames that were cut, of which the last few are still to be sent.
	made   uint64
	unsent [][][]byte
}

func newDealer(partitions int) *dealer {
	return &dealer{partitions: partitions, open: frame{first: event.Forever, frontier: event.Dawn}, shares: make([][]byte, partitions+2)}
}

// Push implements history.Target.
func (d *dealer) Push(events []event.Event) {
	d.reach(events[0].End.Time, events[len(events)-1].End)
	if d.spread.Rounds() > 0 {
		d.spread.Deal(0, events, d.shares)
		d.shares[d.partitions+1] = d.spread.Carry(d.shares[d.partitions+1], events)
	}
}

// Advance implements history.Target.
func (d *dealer) Advance(t int64) { d.reach(t, event.Instant{Time: t, Seq: event.Opening}) }

func (d *dealer) reach(t int64, frontier event.Instant) {
	if d.open.first = min(d.open.first, t); d.open.frontier.Before(frontier) {
		d.open.frontier, d.begun = frontier, true
	}
}

// ChangeGraph implements history.Target.
func (d *dealer) ChangeGraph(change graph.Change) {
	d.open.change, d.begun = encode(change), true
	d.cut()
}

// ChangeRules implements history.Relay.
func (d *dealer) ChangeRules(p *history.Program) {
	d.cut()
	d.begun, d.open.rules = d.spread != nil, p.Rules.Digest()
	d.spread, _ = lanes.NewSpread(p.Plan, p.Data, d.partitions, lanes.Nowhere)
}

func (d *dealer) size() (bytes int) {
	for _, share := range d.shares {
		bytes += len(share)
	}
	return bytes
}

// cut ends the frame at hand.
func (d *dealer) cut() {
	if !d.begun {
		return
	}
	frames := make([][]byte, len(d.shares))
	for i, share := range d.shares {
		d.open.events, d.shares[i] = share, share[:0]
		frames[i] = d.open.bytes()
	}
	d.made, d.unsent, d.begun, d.open.change = d.made+1, append(d.unsent, frames), false, nil
}
