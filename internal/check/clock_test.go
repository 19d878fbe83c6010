package check

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/format/timestamp"
)

func clockOf(t *testing.T, words string) *Clock {
	return mustCheck(t, "detect R { on clock "+words+" }").Rules[0].Head.Operands()[0].Clock
}

func TestClocksTick(t *testing.T) {
	for _, c := range []struct{ clock, times string }{
		{`every 1h`, "1969-12-31T22:30 1969-12-31T23:00 1970-01-01T00:00 1970-01-01T01:00"},
		{`every 1w`, "1970-01-01T00:00 1970-01-08T00:00"},
		{`every 1h zone "Asia/Kolkata"`, "2026-01-01T00:00 2026-01-01T00:30 2026-01-01T01:30"},
		{`every 1d zone "Europe/Berlin"`, "2026-03-28T12:00 2026-03-28T23:00 2026-03-29T22:00"},
		{`every 1d zone "Europe/Berlin"`, "2040-12-30T12:00 2040-12-30T23:00 2040-12-31T23:00 2041-01-01T23:00"},
		{`every 1h zone "Europe/Berlin"`, "2026-10-24T23:30 2026-10-25T00:00 2026-10-25T01:00 2026-10-25T02:00"},
		// In Havana, midnight is skipped in March and comes twice in November.
		{`every 1d zone "America/Havana"`, "2024-03-09T12:00 2024-03-10T05:00 2024-03-11T04:00"},
		{`every 1d zone "America/Havana"`, "2024-11-02T12:00 2024-11-03T04:00 2024-11-04T05:00"},
		{`cron "0 6 * * *" zone "Europe/Berlin"`, "2026-03-28T00:00 2026-03-28T05:00 2026-03-29T04:00"},
		{`cron "@monthly"`, "2026-01-15T00:00 2026-02-01T00:00 2026-03-01T00:00"},
		{`cron "0 0 29 2 *"`, "2095-01-01T00:00 2096-02-29T00:00 2104-02-29T00:00"},
		{`cron "0 0 * * 7"`, "2026-01-01T00:00 2026-01-04T00:00 2026-01-11T00:00"},
		{`cron "0 0 * * 6-7"`, "2026-01-01T00:00 2026-01-03T00:00 2026-01-04T00:00 2026-01-10T00:00"},
		{`cron "0 0 * * SAT-SUN"`, "2026-01-01T00:00 2026-01-03T00:00 2026-01-04T00:00 2026-01-10T00:00"},
		// A daily job runs once on the days when the wall clock jumps over it or repeats it.
		{`cron "30 2 * * *" zone "Europe/Berlin"`, "2026-03-28T12:00 2026-03-29T01:00 2026-03-30T00:30"},
		{`cron "30 2 * * *" zone "Europe/Berlin"`, "2026-10-24T12:00 2026-10-25T00:30 2026-10-26T01:30"},
		{`cron "30 * * * *" zone "Europe/Berlin"`, "2026-10-25T00:00 2026-10-25T00:30 2026-10-25T01:30 2026-10-25T02:30"},
		{`cron "0 0 * * *" zone "Pacific/Apia"`, "2011-12-29T00:00 2011-12-29T10:00 2011-12-30T10:00 2011-12-31T10:00"},
	} {
		clock, times := clockOf(t, c.clock), strings.Fields(c.times)
		at, _ := timestamp.Parse(times[0], time.UTC)
		for _, want := range times[1:] {
			at = clock.Next(at)
			if got := time.Unix(0, at).UTC().Format("2006-01-02T15:04"); got != want || at%int64(time.Minute) != 0 {
				t.Errorf("%s: got a tick at %v, want %s", c.clock, event.OfTime(at), want)
			}
		}
	}
}

func TestClocksMoveOnAtBothEndsOfTime(t *testing.T) {
	for _, words := range []string{`every 1d`, `every 1d zone "Asia/Tokyo"`, `every 7h zone "America/Lima"`, `cron "0 6 * * *" zone "Europe/Berlin"`} {
		clock := clockOf(t, words)
		if first := clock.Next(math.MinInt64); first == math.MinInt64 || first > math.MinInt64+int64(48*time.Hour) {
			t.Errorf("%s: the first tick is at %d", words, first)
		}
		if last := clock.Next(event.Forever - 1); last != event.Forever {
			t.Errorf("%s: a tick beyond the end, at %d", words, last)
		}
	}
}
