package lanes

import (
	"encoding/binary"
	"errors"

	"github.com/weir-cep/weir/internal/engine/clause"
	"github.com/weir-cep/weir/internal/event"
)

// Between partitions an event is its end time in eight bytes, then varints, then
// its packed fields. The start is told by how it differs from the end.

func appendEvent(dst []byte, e *event.Event) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(e.End.Time))
	for _, n := range [...]uint64{
		e.End.Seq, uint64(e.End.Time - e.Start.Time), e.End.Seq ^ e.Start.Seq,
		uint64(e.Rank), uint64(e.Ord), uint64(e.Type), uint64(len(e.Fields)),
	} {
		dst = binary.AppendUvarint(dst, n)
	}
	for _, v := range e.Fields {
		dst = event.AppendPacked(dst, v)
	}
	return dst
}

func appendDetection(dst []byte, d *clause.Detection) []byte {
	order := uint64(len(d.Order)) << 1
	if d.Silent {
		order |= 1
	}
	return append(binary.AppendUvarint(appendEvent(dst, &d.Event), order), d.Order...)
}

// A reader takes events apart. They borrow its data and its arena.
type reader struct {
	data  []byte
	arena event.Arena
	err   error
}

func (r *reader) more() bool { return len(r.data) > 0 && r.err == nil }

// skip passes over n bytes, or fails if what was read there was not ok.
func (r *reader) skip(n int, ok bool) {
	if ok {
		r.data = r.data[n:]
	} else {
		r.data, r.err = nil, errors.New("a frame is damaged, or was written by another version of weir")
	}
}

func (r *reader) number() uint64 {
	v, n := binary.Uvarint(r.data)
	r.skip(n, n > 0)
	return v
}

func (r *reader) bytes(n uint64) (taken []byte) {
	if n <= uint64(len(r.data)) {
		taken = r.data[:n]
	}
	r.skip(len(taken), uint64(len(taken)) == n)
	return taken
}

func (r *reader) lane(lanes []*lane) *lane {
	if i := r.number(); i < uint64(len(lanes)) && lanes[i] != nil {
		return lanes[i]
	}
	r.skip(0, false)
	return nil
}

func (r *reader) event() (e event.Event) {
	if end := r.bytes(8); end != nil {
		e.End = event.Instant{Time: int64(binary.LittleEndian.Uint64(end)), Seq: r.number()}
	}
	e.Start = event.Instant{Time: e.End.Time - int64(r.number()), Seq: e.End.Seq ^ r.number()}
	e.Rank, e.Ord, e.Type = uint32(r.number()), uint32(r.number()), event.TypeID(r.number())
	fields := r.number()
	e.Fields = r.arena.Values(int(min(fields, uint64(len(r.data)))))
	for i := range e.Fields {
		var n int
		e.Fields[i], n = event.Unpack(r.data)
		r.skip(n, n > 0)
	}
	return e
}

func (r *reader) detection() clause.Detection {
	e, order := r.event(), r.number()
	return clause.Detection{Event: e, Order: r.bytes(order >> 1), Silent: order&1 != 0}
}
