package state

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weir-cep/weir/internal/event"
)

func TestStoreAgreesWithAList(t *testing.T) {
	type row struct {
		id     Row
		hashes []uint64
		data   []byte
	}
	rng := rand.New(rand.NewPCG(1, 2))
	store := NewStore[int](2, 8)
	var rows []row
	for step := range 60_000 {
		// Grow and drain in turn, so that pages and indexes are given back too.
		if growing := step/15_000%2 == 0; len(rows) == 0 || (rng.IntN(10) < 8) == growing {
			// The low bits collide, so that probes run long.
			r := row{hashes: []uint64{uint64(rng.IntN(5000)) << 2, uint64(rng.IntN(50))}}
			r.data = bytes.Repeat([]byte{byte(step)}, rng.IntN(30))
			r.id = store.Add(step, r.data, r.hashes)
			rows = append(rows, r)
		} else {
			i := rng.IntN(len(rows))
			store.Remove(rows[i].id)
			if store.Has(rows[i].id) {
				t.Fatalf("step %d: a removed row is still there", step)
			}
			rows = slices.Delete(rows, i, i+1)
		}
		if step%97 != 0 || len(rows) == 0 {
			continue
		}
		probe, index := rows[rng.IntN(len(rows))], rng.IntN(2)
		var want, forward, backward []Row
		for _, r := range rows {
			if r.hashes[index] == probe.hashes[index] {
				want = append(want, r.id)
			}
		}
		first, last := store.Chain(index, probe.hashes[index])
		for ; first != 0; first, last = store.Next(index, first), store.Prev(index, last) {
			forward, backward = append(forward, first), append(backward, last)
		}
		slices.Reverse(backward)
		if !slices.Equal(forward, want) || !slices.Equal(backward, want) {
			t.Fatalf("step %d: chain is %v and backwards %v, want %v", step, forward, backward, want)
		}
		if !bytes.Equal(store.Data(probe.id), probe.data) || store.Len() != len(rows) || store.Oldest() != rows[0].id {
			t.Fatalf("step %d: data, length or oldest row is wrong", step)
		}
	}
}

func TestTimersComeDueInOrder(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var timers Timers[int64]
	var pending []int64
	for now := range int64(5000) {
		due := now + 100
		if rng.IntN(3) == 0 {
			due = now + rng.Int64N(300)
		}
		timers.Set(due, due)
		pending = append(pending, due)
		slices.Sort(pending)
		for value, at, ok := timers.Pop(now); ok; value, at, ok = timers.Pop(now) {
			if value != at || at != pending[0] || at != now {
				t.Fatalf("at %d: got %d due %d, want %d", now, value, at, pending[0])
			}
			pending = pending[1:]
		}
		if len(pending) > 0 && (timers.Next() != pending[0] || pending[0] <= now) {
			t.Fatalf("at %d: next is %d, want %d", now, timers.Next(), pending[0])
		}
	}
}

func TestTableFindsEqualKeysAndOwnsThem(t *testing.T) {
	var table Table[int]
	text := []byte("a")
	e, _ := table.Ensure([]event.Value{event.OfBytes(text), event.OfFloat(1)})
	text[0] = 'b'
	if table.Find([]event.Value{event.OfIRI("a"), event.OfInt(1)}) != e {
		t.Error("an equal key is not found")
	}
	if key := e.AppendKey(nil); key[0].Text() != "a" || key[1].Kind() != event.Float {
		t.Errorf("key is %v", key)
	}
}

func TestChurnAllocatesNothing(t *testing.T) {
	var table Table[int]
	store := NewStore[int](1, 8)
	key, hashes, n := make([]event.Value, 1), make([]uint64, 1), int64(0)
	wide := make([]byte, 100)
	allocations := testing.AllocsPerRun(10, func() {
		for range 1000 {
			n++
			key[0], hashes[0] = event.OfInt(n), uint64(n)
			e, _ := table.Ensure(key)
			table.Delete(e)
			store.Remove(store.Add(0, wide, hashes))
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations for 1,000 new keys", allocations)
	}
}
