package check

import (
	"errors"
	"math"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/weir-cep/weir/internal/event"
)

// everyClock ticks at each multiple of period, counted from 1970 in UTC or, if
// zone is not nil, on that zone's wall clock.
func everyClock(period int64, zone *time.Location) *Clock {
	if zone == nil {
		return &Clock{Least: period, Next: func(after int64) int64 { return nextMultiple(after, period) }}
	}
	// No zone has ever moved by more than a day.
	least := max(1, period-int64(24*time.Hour))
	return &Clock{Least: least, Next: func(after int64) int64 { return nextLocal(after, period, zone) }}
}

// nextMultiple returns the least multiple of period above t, or event.Forever.
func nextMultiple(t, period int64) int64 {
	past := t % period
	if past < 0 {
		past += period
	}
	return event.Shift(t, period-past)
}

// nextLocal walks the stretches in which the zone's offset is constant. A tick
// that the wall clock jumps over comes at the jump. One that the wall clock
// shows twice comes twice only if ticks are no further apart than the jump.
func nextLocal(after, period int64, zone *time.Location) int64 {
	for at := after; at != event.Forever; {
		offset, began, ends := stretchAt(at, zone)
		earlier, _, _ := stretchAt(event.Shift(began, -1), zone)
		from := max(after, event.Shift(began, -1))
		switch {
		case began > after && nextMultiple(event.Shift(from, earlier), period) <= event.Shift(began, offset) && earlier < offset:
			return began
		case earlier > offset && period > earlier-offset:
			from = max(from, event.Shift(began, earlier-offset-1))
		}
		wall := nextMultiple(event.Shift(from, offset), period)
		if wall == event.Forever {
			break
		}
		if tick := event.Shift(wall, -offset); tick < ends {
			return tick
		}
		at = ends
	}
	return event.Forever
}

// stretchAt returns the zone's offset at t, and from when until when it holds.
func stretchAt(t int64, zone *time.Location) (offset, began, ends int64) {
	local := time.Unix(0, t).In(zone)
	_, seconds := local.Zone()
	start, end := local.ZoneBounds()
	began, ends = nanos(start, math.MinInt64), nanos(end, event.Forever)
	if ends <= t { // ZoneBounds takes every year beyond the zone's table for 365 days
		ends = event.Shift(ends, int64(24*time.Hour))
	}
	return int64(seconds) * int64(time.Second), began, ends
}

// nanos returns t in nanoseconds since 1970, or otherwise if it is the zero
// Time or out of range.
func nanos(t time.Time, otherwise int64) int64 {
	if ns := t.UnixNano(); !t.IsZero() && time.Unix(0, ns).Equal(t) {
		return ns
	}
	return otherwise
}

var cronParser = cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)

// cronClock ticks by a crontab line, in UTC if zone is nil.
func cronClock(line string, zone *time.Location) (*Clock, error) {
	if strings.Contains(line, "TZ=") {
		return nil, errors.New(`its zone belongs after it, as in zone "Europe/Berlin"`)
	}
	parsed, err := cronParser.Parse(line)
	if err != nil {
		return nil, err
	}
	schedule, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, errors.New("a fixed interval is written `clock every 1h`")
	}
	schedule.Location = time.UTC
	if zone != nil {
		schedule.Location = zone
	}
	clock := &Clock{Least: int64(time.Second), Next: func(after int64) int64 {
		// The library looks five years ahead, and leap days can be eight apart.
		from := time.Unix(0, after)
		next := schedule.Next(from)
		if next.IsZero() {
			next = schedule.Next(from.AddDate(4, 0, 0))
		}
		return nanos(next, event.Forever)
	}}
	if clock.Next(0) == event.Forever {
		return nil, errors.New("no date fits it")
	}
	return clock, nil
}
