package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir-cep/weir/internal/testenv"
)

const countingRule = `detect Count {
  over w: %s from "1900-01-01T00:00:00Z" to "2100-01-01T00:00:00Z"
  emit rows: count(w), found: any(end(w) == time(%q))
}`

func TestRealFilesAreCountedByWhatIsInferredFromThem(t *testing.T) {
	for _, c := range []struct {
		glob  string
		rows  int
		first string // the time of the first row
	}{
		{"debs2012/DEBS2012-small.txt", 17_000, "2012-02-22T16:46:28.967032Z"},
		{"loghub/OpenSSH_2k.log", 2000, "2017-12-10T06:55:46Z"},
		{"loghub/OpenSSH_2k.log_structured.csv", 2000, "2017-12-10T06:55:46Z"},
		{"loghub/Linux_2k.log", 2000, "2017-06-14T15:16:01Z"},
		{"loghub/Linux_2k.log_structured.csv", 2000, "2017-06-14T15:16:01Z"},
		{"loghub/BGL_2k.log", 2000, "2005-06-03T22:42:50Z"},
		{"loghub/BGL_2k.log_structured.csv", 2000, "2005-06-03T15:42:50.675872Z"},
		{"loghub/HDFS_2k.log", 2000, "2008-11-09T20:36:15Z"},
		{"loghub/HDFS_2k.log_structured.csv", 2000, "2008-11-09T20:36:15Z"},
		{"process/sepsis.csv", 15_214, "2014-10-22T11:15:41Z"},
		{"process/receipt.csv", 8577, "2011-10-11T11:45:40.276Z"},
		{"process/roadtraffic100traces.csv", 390, "2005-03-22T23:00:00Z"},
		{"process/roadtraffic100traces.xes", 390, "2005-03-22T23:00:00Z"},
		{"sp500/prices/*.csv", 50_358, "2013-02-08T00:00:00Z"},
		{"nab/realKnownCause/machine*.csv", 22_695, "2013-12-02T21:15:00Z"},
		{"nab/realKnownCause/ambient*.csv", 7267, "2013-07-04T00:00:00Z"},
		{"nab/realKnownCause/ec2*.csv", 4032, "2014-03-07T03:41:00Z"},
		{"alarms/Alarm.csv", 64_598, "1970-01-01T00:00:00Z"},
		{"eql/test_data.json", 102, "1970-01-01T00:00:00Z"},
	} {
		t.Run(c.glob, func(t *testing.T) {
			paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "data"), c.glob))
			declaration := succeed(t, "infer", paths[0])
			_, named, _ := strings.Cut(declaration, "event ")
			rules := filepath.Join(t.TempDir(), "count.weir")
			if err := os.WriteFile(rules, fmt.Appendf([]byte(declaration), countingRule, strings.Fields(named)[0], c.first), 0o600); err != nil {
				t.Fatal(err)
			}
			got := succeed(t, append([]string{"run", rules, "--year=2017"}, paths...)...)
			if want := fmt.Sprintf(`"rows":%d,"found":true}`, c.rows); !strings.Contains(got, want) {
				t.Errorf("%sgot %swant %s", declaration, got, want)
			}
		})
	}
}

// succeed returns the output of a command that must end with status 0.
func succeed(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if code := Main(t.Context(), args, strings.NewReader(""), &stdout, &stderr); code != 0 {
		t.Fatalf("weir %s: status %d\n%s", args[0], code, &stderr)
	}
	return stdout.String()
}
