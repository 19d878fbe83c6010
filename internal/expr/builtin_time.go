package expr

import (
	"fmt"
	"time"
	_ "time/tzdata" // zones must work where the system has none

	"github.com/weir-cep/weir/internal/event"
)

var aZone = param{
	what: "the name of a time zone", kinds: aText.kinds, verify: verifier(LoadZone),
	fix: `use an IANA name, such as "Europe/Berlin" or "UTC"`,
}

var timeFunctions = []*Function{{
	Name: "date", Signature: "date(time[, zone])",
	Description: "The day as `YYYY-MM-DD`, in UTC unless a zone is given.",
	Examples:    []Example{{`date("2026-03-01T23:30:00Z", "Europe/Berlin")`, `"2026-03-02"`}},
	params:      []param{aTime, aZone}, optional: 1, result: returns(event.String),
	compile: calendar(func(f *Frame, t time.Time) event.Value {
		return event.OfBytes(t.AppendFormat(f.Scratch.Bytes(len(time.DateOnly))[:0], time.DateOnly))
	}),
}, {
	Name: "hour", Signature: "hour(time[, zone])",
	Description: "The hour, from 0 to 23.",
	Examples:    []Example{{`hour("2026-07-01T12:00:00Z", "America/New_York")`, "8"}},
	params:      []param{aTime, aZone}, optional: 1, result: returns(event.Int),
	compile: calendar(func(_ *Frame, t time.Time) event.Value { return event.OfInt(int64(t.Hour())) }),
}, {
	Name: "weekday", Signature: "weekday(time[, zone])",
	Description: "The day of the week, from 1 on Monday to 7 on Sunday.",
	Examples:    []Example{{`weekday("2026-03-01T12:00:00Z")`, "7"}},
	params:      []param{aTime, aZone}, optional: 1, result: returns(event.Int),
	compile: calendar(func(_ *Frame, t time.Time) event.Value { return event.OfInt(int64(t.Weekday()+6)%7 + 1) }),
}, {
	Name: "seconds", Signature: "seconds(duration)",
	Description: "The length of a duration in seconds, as a float.",
	Examples:    []Example{{"seconds(1m500ms)", "60.5"}},
	params:      []param{aDuration}, result: returns(event.Float),
	compile: ofOne(func(_ *Frame, d event.Value) event.Value { return event.OfFloat(d.Float() / 1e9) }),
}}

// LoadZone returns the IANA time zone of that name. The machine's own zone has
// no name here, because a rule must mean the same everywhere.
func LoadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" || name == "localtime" {
		return nil, fmt.Errorf("there is no time zone %q", name)
	}
	return zone, nil
}

func calendar(part func(*Frame, time.Time) event.Value) func(call) Eval {
	in := func(f *Frame, t event.Value, zone *time.Location) event.Value {
		return part(f, time.Unix(0, t.Int()).In(zone))
	}
	return func(c call) Eval {
		if len(c.args) == 1 {
			return c.unary(func(f *Frame, t event.Value) event.Value { return in(f, t, time.UTC) })
		}
		return withPrepared(c, LoadZone, in)
	}
}
