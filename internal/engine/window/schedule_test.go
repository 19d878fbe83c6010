package window

import (
	"math"
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/weir-cep/weir/internal/check"
	"github.com/weir-cep/weir/internal/event"
)

func scheduleOf(t *testing.T, length, step time.Duration, zone string) schedule {
	over := &check.Over{Kind: check.Hopping, Length: int64(length), Every: int64(step)}
	if zone != "" {
		var err error
		if over.Zone, err = time.LoadLocation(zone); err != nil {
			t.Fatal(err)
		}
	}
	return newSchedule(over)
}

func timeOf(t *testing.T, text string) int64 {
	parsed, err := time.Parse("2006-01-02T15:04Z07:00", text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.UnixNano()
}

func TestTheNextWindowToEnd(t *testing.T) {
	const h, d = time.Hour, 24 * time.Hour
	for _, c := range []struct {
		why            string
		length, step   time.Duration
		zone           string
		at, start, end string
	}{
		{"before 1970", h, h, "", "1969-12-31T22:30Z", "1969-12-31T22:00Z", "1969-12-31T23:00Z"},
		{"weeks start on Monday", 7 * d, 7 * d, "", "1970-01-01T00:00Z", "1969-12-29T00:00Z", "1970-01-05T00:00Z"},
		{"local weeks too", 7 * d, 7 * d, "Europe/Berlin", "2026-03-29T23:59+02:00", "2026-03-23T00:00+01:00", "2026-03-30T00:00+02:00"},
		{"a day of 25 hours", d, d, "Europe/Berlin", "2026-10-25T02:30+01:00", "2026-10-25T00:00+02:00", "2026-10-26T00:00+01:00"},
		{"an hour the first time", h, h, "Europe/Berlin", "2026-10-25T02:30+02:00", "2026-10-25T02:00+02:00", "2026-10-25T02:00+01:00"},
		{"and the second time", h, h, "Europe/Berlin", "2026-10-25T02:30+01:00", "2026-10-25T02:00+01:00", "2026-10-25T03:00+01:00"},
		{"no midnight", d, d, "America/Sao_Paulo", "2018-11-04T12:00-02:00", "2018-11-04T01:00-02:00", "2018-11-05T00:00-02:00"},
		{"two midnights", d, d, "America/Havana", "2024-11-03T00:30-05:00", "2024-11-03T00:00-04:00", "2024-11-04T00:00-05:00"},
		{"a skipped day", d, d, "Pacific/Apia", "2011-12-29T12:00-10:00", "2011-12-29T00:00-10:00", "2011-12-31T00:00+14:00"},
		{"a zone off the hour", h, h, "Asia/Kathmandu", "2026-01-01T10:10+05:45", "2026-01-01T10:00+05:45", "2026-01-01T11:00+05:45"},
		{"days hop by the calendar", 7 * d, d, "Europe/Berlin", "2026-03-30T12:00+02:00", "2026-03-24T00:00+01:00", "2026-03-31T00:00+02:00"},
		{"minutes hop by elapsed time", h, h / 4, "Europe/Berlin", "2026-03-29T03:05+02:00", "2026-03-29T01:15+01:00", "2026-03-29T03:15+02:00"},
		{"the last day of a far leap year", d, d, "Europe/Berlin", "2040-12-31T12:00+01:00", "2040-12-31T00:00+01:00", "2041-01-01T00:00+01:00"},
	} {
		s := scheduleOf(t, c.length, c.step, c.zone)
		end := s.endAfter(timeOf(t, c.at))
		if start := s.startOf(end); start != timeOf(t, c.start) || end != timeOf(t, c.end) {
			t.Errorf("%s: from %v to %v, want %s to %s", c.why, event.OfTime(start), event.OfTime(end), c.start, c.end)
		}
	}
}

// A slice that straddled a start would be counted in a window that has only part of it.
func TestTimeIsCutAtEveryStart(t *testing.T) {
	for zone, near := range map[string]string{
		"": "1970-01-01T00:00Z", "Europe/Berlin": "2026-10-25T00:00Z", "America/Sao_Paulo": "2018-11-04T00:00Z",
		"Australia/Lord_Howe": "2026-10-04T00:00Z", "Pacific/Apia": "2011-12-30T00:00Z",
	} {
		for _, minutes := range [][2]int{{70, 45}, {61, 60}, {150, 120}, {1500, 360}, {2200, 1440}} {
			s := scheduleOf(t, time.Duration(minutes[0])*time.Minute, time.Duration(minutes[1])*time.Minute, zone)
			from, to := timeOf(t, near)-3*day, timeOf(t, near)+3*day
			var cuts []int64
			for at := from - 3*day; at < to; at = s.startAfter(at) {
				cuts = append(cuts, at)
			}
			for end := s.endAfter(from); end < to; end = s.endAfter(end) {
				if start := s.startOf(end); !slices.Contains(cuts, start) {
					t.Errorf("%q %d: no cut at %v", zone, minutes, event.OfTime(start))
				}
			}
		}
	}
}

func TestSchedulesHoldAtTheEndsOfTime(t *testing.T) {
	for _, zone := range []string{"", "Asia/Tokyo", "America/New_York"} {
		for _, step := range []time.Duration{time.Minute, 24 * time.Hour, math.MaxInt64 / 2} {
			for _, length := range []time.Duration{step, 2 * step} {
				s := scheduleOf(t, length, step, zone)
				for _, at := range []int64{math.MinInt64, math.MinInt64 + 1, math.MaxInt64 - 1} {
					if end, cut := s.endAfter(at), s.startAfter(at); end <= at || cut <= at || s.startOf(end) > end {
						t.Errorf("%q %v %v: after %d come the end %d and the start %d", zone, length, step, at, end, cut)
					}
				}
			}
		}
	}
}
