package window

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weir-cep/weir/internal/engine/clause"
	"github.com/weir-cep/weir/internal/engine/state"
	"github.com/weir-cep/weir/internal/event"
)

func TestWhatEachWindowHolds(t *testing.T) {
	for _, c := range []struct {
		window string
		at     []int64 // seconds, which are also the values
		want   string
	}{
		{"every 10s", []int64{-11, -10, -1, 0}, "-20..-10 [-11]; -10..0 [-10,-1]; 0..10 [0]"},
		{"running 10s", []int64{-11, -10, -1, 0}, "-11..-11 [-11]; -10..-10 [-10]; -1..-1 [-10,-1]; 0..0 [0]"},
		{"last 5s", []int64{-5, -1, 0, 9}, "-5..-5 [-5]; -1..-1 [-5,-1]; 0..0 [-1,0]; 9..9 [9]"},
		{"last 7s every 5s", []int64{-3, -2, 2, 3}, "-7..0 [-3,-2]; -2..5 [-2,2,3]; 3..10 [3]"},
		{"last 2s every 5s", []int64{2, 3, 4, 5, 9}, "3..5 [3,4]; 8..10 [9]"},
		{"last 2 events every 3 events", []int64{1, 2, 3, 4, 5, 6, 7}, "2..2 [1,2]; 5..5 [4,5]"},
		{"last 1 events", []int64{1, 2}, "1..1 [1]; 2..2 [2]"},
		{"session 2s", []int64{-4, -2, 0, 3}, "-4..2 [-4,-2,0]; 3..5 [3]"},
		{`from "1970-01-01T00:00:02Z" to "1970-01-01T00:00:04Z"`, []int64{1, 2, 4, 5}, "2..4 [2,4]"},
		{"while v != 3", []int64{1, 2, 3, 4, 5}, "1..3 [1,2]; 4..5 [4,5]"},
		{"while v != 3 for 2s", []int64{1, 3, 4, 6, 7, 9}, "4..6 [4,6]"},
	} {
		h := newHarness(ruleOf(t, c.window+" emit all: list(w.v)"))
		for _, at := range c.at {
			h.push(at*second, "", at)
		}
		h.end(false)
		if got := strings.Join(h.proposed, "; "); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.window, got, c.want)
		}
	}
}

func TestAnEventAtAClosingCountsAsJustBeforeIt(t *testing.T) {
	for window, want := range map[string]string{
		"every 5s":          "0..5 [1,2]; 5..10 [3]",
		"running 5s":        "4..4 [1]; 5..5 [1,2]; 5..5 [3]",
		"last 10s every 5s": "-5..5 [1,2]; 0..10 [1,2,3]; 5..15 [3]",
	} {
		h := newHarness(ruleOf(t, window+" emit all: list(w.v)"))
		h.push(4*second, "", 1)
		h.head.Expire(5 * second)
		h.pushAt(event.ClosingOf(5*second), "", 2)
		h.push(5*second, "", 3)
		h.end(false)
		if got := strings.Join(h.proposed, "; "); got != want {
			t.Errorf("%s\n got %s\nwant %s", window, got, want)
		}
	}
}

func TestARunThatOutlastsTheInputIsUndecided(t *testing.T) {
	for _, runOut := range []bool{false, true} {
		h := newHarness(ruleOf(t, "while v > 0 for 5s emit n: count(w)"))
		h.push(0, "", 1)
		h.push(4*second, "", 1)
		h.end(runOut)
		if undecided := h.host.Counters.Undecided; len(h.proposed)+int(undecided) != 1 || (undecided == 0) != runOut {
			t.Errorf("running out %v: proposed %v, %d undecided", runOut, h.proposed, undecided)
		}
	}
}

// The windows that forget a quiet key, and those that cannot.
var (
	bounded = []string{
		"last 7s", "running 10s", "every 10s", "last 12s every 5s", "last 3s every 5s", "session 3s",
		`last 12s every 4s zone "Asia/Kathmandu"`, `from "1970-01-01T00:00:00Z" to "1970-01-01T00:00:40Z"`,
	}
	unbounded = []string{
		"since start", "last 4 events", "every 3 events", "last 5 events every 2 events", "last 2 events every 4 events",
		"while v > 1", "while v > 1 for 4s",
	}
)

const aggregates = ` by k emit k, n: count(w), mean: avg(w.v / 3), low: min(w.v), opening: first(w.v), closing: last(w.v),
	kinds: set(w.v), best: top(2, w.v, w.v % 3), trend: slope(w.v, end(w))`

func TestARestoreChangesNothing(t *testing.T) {
	for _, window := range slices.Concat(bounded, unbounded) {
		rule, r := ruleOf(t, window+aggregates), rand.New(rand.NewPCG(1, 2))
		steady, restored := newHarness(rule), newHarness(rule)
		at := -20 * second
		for range 200 {
			at += []int64{0, 0, 0, 1, 1, 1, 2, 9}[r.IntN(8)] * second
			k, v := "abc"[r.IntN(3):], r.Int64N(8)
			steady.push(at, k, v)
			restored.push(at, k, v)
			restored.restore(t)
			if r.IntN(20) > 0 {
				continue
			}
			if got, want := fmt.Sprint(restored.export()), fmt.Sprint(steady.export()); got != want {
				t.Fatalf("%s exports\n%s\nwant\n%s", window, got, want)
			}
		}
		steady.end(true)
		restored.end(true)
		if len(steady.proposed) == 0 || !slices.Equal(restored.proposed, steady.proposed) {
			t.Errorf("%s\n got %v\nwant %v", window, restored.proposed, steady.proposed)
		}
	}
}

// Clauses keep what lies before a window's first event by its horizon.
func TestTheHorizonCoversAnOpenWindow(t *testing.T) {
	for _, window := range slices.Concat(bounded, unbounded) {
		h := newHarness(ruleOf(t, window+" by k emit k"))
		h.push(3*second, "a", 2)
		h.push(4*second, "b", 2)
		if horizon := h.head.Horizon(); horizon > 3*second || horizon < -10*second {
			t.Errorf("%s: the horizon is %v", window, event.OfTime(horizon))
		}
	}
}

func TestImportRefusesWhatDoesNotFit(t *testing.T) {
	key := []event.Value{event.OfString("a")}
	for _, window := range slices.Concat(bounded, unbounded) {
		for _, item := range []state.Item{{Part: "other", Key: key}, {Part: part}, {Part: part, Key: key}} {
			if newHarness(ruleOf(t, window+aggregates)).head.Import(item) == nil {
				t.Errorf("%s took %v", window, item)
			}
		}
	}
}

func TestQuietKeysAreFreed(t *testing.T) {
	for _, window := range bounded {
		h := newHarness(ruleOf(t, window+" by k emit k"))
		for i := range 100 {
			h.push(4*second, fmt.Sprint(i), 1)
		}
		if held := h.head.Held(); held.Keys != 100 {
			t.Errorf("%s holds %+v, want 100 keys", window, held)
		}
		h.runTo(event.ClosingOf(41 * second))
		if next, held := h.head.Expire(41*second), h.head.Held(); held != (clause.Held{}) || next != event.Forever {
			t.Errorf("%s still holds %+v, and would expire more at %d", window, held, next)
		}
	}
}

func TestABusyKeyThatGoesQuietGivesItsMemoryBack(t *testing.T) {
	heapSize := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	text := strings.Repeat("x", 200)
	for _, window := range bounded {
		h := newHarness(ruleOf(t, window+" emit all: list(w.k)"))
		h.host.Propose = func(*clause.Match) {}
		before := heapSize()
		for range 2 * maxReused {
			h.push(4*second, text, 1)
		}
		full := heapSize() - before
		h.runTo(event.ClosingOf(41 * second))
		h.head.Expire(41 * second)
		if left := heapSize() - before; left > full/10 {
			t.Errorf("%s still holds %d of %d bytes", window, left, full)
		}
		runtime.KeepAlive(h)
	}
}

func TestASteadyStateAllocatesNothingAsKeysComeAndGo(t *testing.T) {
	keys := make([]string, 500)
	for i := range keys {
		keys[i] = fmt.Sprintf("%04d", i)
	}
	for _, window := range slices.Concat(bounded, unbounded) {
		h := newHarness(ruleOf(t, window+" by k emit n: count(w), total: sum(w.v / 2), high: max(w.v), name: last(w.k)"))
		h.host.Propose = func(*clause.Match) {
			for _, field := range h.fields {
				field(h.host.Frame)
			}
		}
		var i int64
		round := func() {
			for range 2000 {
				h.push(i*second/10, keys[i/4%500], i%4)
				h.head.Expire(i * second / 10)
				i++
			}
		}
		for range 10 {
			round()
		}
		if n := testing.AllocsPerRun(5, round); n > 0 {
			t.Errorf("%s: %v allocations for 2,000 events", window, n)
		}
	}
}

// BenchmarkHead reads a tick a millisecond, of 1,000 random walks.
func BenchmarkHead(b *testing.B) {
	keys := make([]string, 1000)
	for i := range keys {
		keys[i] = fmt.Sprintf("S%04d", i)
	}
	const plain, statistics = "n: count(w), total: sum(w.v), low: min(w.v), high: max(w.v), now: last(w.v)", "mean: avg(w.v / 100), spread: stddev(w.v / 100)"
	for _, c := range []struct{ name, window, emit string }{
		{"sliding", "last 5m", plain},
		{"sliding ten times as long", "last 50m", plain},
		{"sliding floats", "last 5m", statistics},
		{"sliding distinct", "last 5m", "n: count_distinct(w.v)"},
		{"counting", "last 300 events", plain},
		{"tumbling", "every 1m", plain},
		{"hopping", "last 5m every 10s", plain},
		{"hopping ten times as long", "last 50m every 10s", plain},
		{"session", "session 2s", plain},
	} {
		b.Run(c.name, func(b *testing.B) {
			h, r := newHarness(ruleOf(b, c.window+" by k emit "+c.emit)), rand.NewPCG(1, 1)
			h.host.Propose = func(*clause.Match) { h.fields[0](h.host.Frame) }
			prices := slices.Repeat([]int64{100_000}, len(keys))
			for i := int64(0); b.Loop(); i++ {
				word := r.Uint64()
				k := word % 1000
				prices[k] += int64(word>>32%21) - 10
				h.push(i*1e6, keys[k], prices[k])
				if i%1024 == 0 {
					h.head.Expire(i * 1e6)
				}
			}
		})
	}
}
