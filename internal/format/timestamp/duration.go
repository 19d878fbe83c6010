package timestamp

import (
	"math"
	"regexp"
	"strings"
	"time"
)

var (
	clockDuration = regexp.MustCompile(`^(?:(\d+) days?,? )?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$`)
	isoDuration   = regexp.MustCompile(`^P(?:([\d.]+)W)?(?:([\d.]+)D)?(?:T(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S)?)?$`)
	longDuration  = regexp.MustCompile(`^(?:([\d.]+)w)?(?:([\d.]+)d)?(.*)$`)
)

// ParseDuration returns the nanoseconds in 1h30m, 2d, 01:30:00, PT1H30M or a
// bare number of seconds.
func ParseDuration(text string) (ns int64, ok bool) {
	text = strings.TrimSpace(text)
	if d, err := time.ParseDuration(text); err == nil {
		return int64(d), true
	}
	if ns, ok, err := countText(text, time.Second); ok {
		return ns, err == nil
	}
	text, negative := strings.CutPrefix(text, "-")
	if m := clockDuration.FindStringSubmatch(text); m != nil {
		ns, ok = sum("", m[1], unit(m[2], "h")+unit(m[3], "m")+unit(m[4], "s"))
	} else if m := isoDuration.FindStringSubmatch(text); m != nil {
		ns, ok = sum(m[1], m[2], unit(m[3], "h")+unit(m[4], "m")+unit(m[5], "s"))
	} else if m := longDuration.FindStringSubmatch(strings.ReplaceAll(text, " ", "")); m != nil {
		ns, ok = sum(m[1], m[2], m[3])
	}
	if negative {
		ns = -ns
	}
	return ns, ok
}

func unit(number, name string) string {
	if number == "" {
		return ""
	}
	return number + name
}

// sum adds numbers of weeks and days to a duration in Go's syntax. Not all may be empty.
func sum(weeks, days, rest string) (total int64, ok bool) {
	for i, part := range [...]string{unit(weeks, "h"), unit(days, "h"), rest} {
		if part == "" {
			continue
		}
		factor := [...]int64{7 * 24, 24, 1}[i]
		d, err := time.ParseDuration(part)
		if err != nil || d < 0 || int64(d) > (math.MaxInt64-total)/factor {
			return 0, false
		}
		total, ok = total+int64(d)*factor, true
	}
	return total, ok
}
