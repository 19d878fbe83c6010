package examples

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const networkRules = "network-diagnosis/rules.weir"

// networkAlarms has all that each fault raises, and nothing for no fault.
var networkAlarms = map[string]string{
	"":             "",
	"coreDown":     "bgpLost corePingLost uplinkADown uplinkBDown smtpRefused shopUnreachable salesDropped",
	"switchADown":  "switchAPingLost switchASnmpLost uplinkADown mailCarrierLost smtpRefused",
	"switchBDown":  "switchBPingLost switchBSnmpLost uplinkBDown dbCarrierLost shopUnreachable salesDropped queryTimeouts retryStorm",
	"mailDiskFull": "mailDiskAlarm mailQueueLong smtpRefused mailDelayed",
	"dbCrashed":    "dbProcessGone replicaLagging queryTimeouts retryStorm",
}

// withErrors returns the alarms under every way to lose or add up to so many of the candidates.
func withErrors(alarms, candidates []string, errors int) [][]string {
	all := [][]string{alarms}
	for i := 0; errors > 0 && i < len(candidates); i++ {
		changed := slices.DeleteFunc(slices.Clone(alarms), func(a string) bool { return a == candidates[i] })
		if len(changed) == len(alarms) {
			changed = append(changed, candidates[i])
		}
		all = append(all, withErrors(changed, candidates[i+1:], errors-1)...)
	}
	return all
}

// blamed runs each burst in an hour of its own, and returns the root causes of each.
func blamed(t *testing.T, bursts [][]string) []string {
	var input strings.Builder
	for hour, alarms := range bursts {
		for _, alarm := range alarms {
			fmt.Fprintf(&input, `{"type":"Alarm","time":%d,"alarm":%q}`+"\n", hour*3600, alarm)
		}
	}
	path := filepath.Join(t.TempDir(), "alarms.jsonl")
	if err := os.WriteFile(path, []byte(input.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	causes := make([]string, len(bursts))
	for _, m := range regexp.MustCompile(`"start":"([^"]+)","problem":"http://example.org/(\w+)"`).FindAllStringSubmatch(weir(t, "run", networkRules, path), -1) {
		start, err := time.Parse(time.RFC3339, m[1])
		if err != nil {
			t.Fatal(err)
		}
		causes[start.Unix()/3600] += m[2]
	}
	return causes
}

func TestThePlantedFaultIsFoundUnderEveryErrorWithinTheTolerance(t *testing.T) {
	explained := weir(t, "explain", networkRules)
	candidates := strings.Fields(strings.Join(slices.Collect(maps.Values(networkAlarms)), " ") + " unheardOf")
	candidates = slices.Compact(slices.Sorted(slices.Values(candidates)))
	for fault, alarms := range networkAlarms {
		claim := `ex:` + fault + ` \(tolerates (\d+)\)`
		if fault == "" {
			claim = `tolerated: (\d+)`
		}
		m := regexp.MustCompile(claim).FindStringSubmatch(explained)
		if m == nil || m[1] == "0" {
			t.Fatalf("no tolerance for %q in\n%s", fault, explained)
		}
		tolerance, _ := strconv.Atoi(m[1])
		bursts := withErrors(strings.Fields(alarms), candidates, tolerance)
		for i, cause := range blamed(t, bursts) {
			if cause != fault {
				t.Errorf("%v is put down to %q, not %q", bursts[i], cause, fault)
			}
		}
		beyond := blamed(t, withErrors(strings.Fields(alarms), candidates, tolerance+1))
		if !slices.ContainsFunc(beyond, func(cause string) bool { return cause != fault }) {
			t.Errorf("%q tolerates more than the %d that is claimed", fault, tolerance)
		}
	}
}
