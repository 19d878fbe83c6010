package timestamp

import (
	"testing"
	"time"
)

func TestUsualSpellings(t *testing.T) {
	for want, texts := range map[string][]string{
		"2026-01-23T15:04:05Z": {
			"2026-01-23 15:04:05", "2026-01-23t15:04:05z", "2026-01-23T16:04:05+01:00", "2026-01-23T20:34:05+0530", "2026-01-23 10:04:05-05",
			"2026-01-23 15:04:05 +0000 UTC", "2026-01-23T16:04:05+01:00[Europe/Berlin]", "2026/1/23 3:04:05 PM", "2026-01-23-15.04.05",
			"20260123T150405Z", "20260123T100405-0500", "20260123 150405", "23.01.2026 15:04:05", "23/01/26 15:04:05", "1/23/2026, 3:04:05\u202fp.m.",
			"Jan 23 15:04:05 2026", "Jan 23 03:04:05 PM 2026", "Fri, 23 Jan 2026 15:04:05 GMT", "Fri Jan 23 16:04:05 CET 2026", "Fri Jan 23 2026 16:04:05 GMT+0100 (Central European Standard Time)",
			"23/Jan/2026:08:04:05 -0700", "January 23rd, 2026 at 3:04:05pm", "23-JAN-26 15:04:05", " 1769180645 ", "1.769180645e9",
		},
		"2026-01-23T15:04:05.25Z":        {"2026-01-23 15:04:05,250", "2026-01-23T15:04:05.2500000000001Z", "1769180645.25", "1769180645,25", "1769180645250"},
		"2026-01-23T00:00:00Z":           {"2026-01-23", "2026.01.23", "23 January 2026", "Jan 23, 2026", "2026-01-22 24:00", "2026-01-23 12:00 AM", "2026-01-22 23:59:60"},
		"1900-03-01T00:00:00Z":           {"1900-03-01T00:00:00Z", "-2203891200"},
		"1969-12-31T23:59:59.999999999Z": {"1969-12-31T23:59:59.999999999Z", "-0.000000001"},
	} {
		for _, text := range texts {
			ns, err := Parse(text, nil)
			if got := time.Unix(0, ns).UTC().Format(time.RFC3339Nano); err != nil || got != want {
				t.Errorf("%q is %s (%v), want %s", text, got, err, want)
			}
		}
	}
}

func TestWhatIsNoTimeIsRefused(t *testing.T) {
	for _, text := range []string{
		"", "-", "soon", "2026-02-29", "1900-02-29", "2026-13-01", "2026-01-23 25:00", "2026-01-23T15:04:05+25:00", "2026-01-23 15:04:05 CST",
		"2026-01-23 15:04:05 x", "0001-01-01T00:00:00Z", "9999-12-31", "03/04/2026", "13/13/2026", "Jan 23 15:04:05", "15:04", "1,234", "1e400",
		"9223372036854775807", "-9223372036854775808", "20260123150405",
	} {
		if ns, err := Parse(text, nil); err == nil {
			t.Errorf("%q was read as %v", text, time.Unix(0, ns).UTC())
		}
	}
}

// FuzzAgainstPackageTime also checks that the fast path and the general one agree.
func FuzzAgainstPackageTime(f *testing.F) {
	f.Add("2012-02-22T16:46:28.9670320+00:00", int64(0), int16(0))
	f.Add("Sat Jan  3 10:00:00 UTC 2026", int64(-1e18), int16(-330))
	f.Fuzz(func(t *testing.T, text string, ns int64, minutes int16) {
		var fast written
		if slow, length := scan(text); scanISO(text, &fast) && fast.exists() && (slow != fast || length != len(text)) {
			t.Fatalf("%q is %+v on the fast path, and else %+v", text, fast, slow)
		}
		_, _ = ParseDuration(text)
		_, _ = new(Reader).Read(text, &Style{Format: "%d %b %H:%M %Z"})
		got, err := Parse(text, nil)
		if want, wantErr := time.Parse(time.RFC3339Nano, text); err == nil && wantErr == nil && got != want.UnixNano() {
			t.Fatalf("%q is %d, want %d", text, got, want.UnixNano())
		}
		at := time.Unix(0, ns%9e18).In(time.FixedZone("", int(minutes)%(24*60)*60))
		for _, layout := range []string{time.RFC3339Nano, "Mon, 02 Jan 2006 15:04:05.999999999 -0700", "January 2, 2006 3:04:05.999999999 PM -07:00"} {
			if got, err := Parse(at.Format(layout), nil); err != nil || got != at.UnixNano() {
				t.Fatalf("%q is %d (%v), want %d", at.Format(layout), got, err, at.UnixNano())
			}
		}
	})
}
