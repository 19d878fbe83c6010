// Package bench has the experiments of the weirbench command, one a file, and
// the Lab that they share.
package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// A usage is what a whole process took.
type usage struct {
	wall, cpu time.Duration
	peak      int64 // bytes resident, or 0 where the system does not tell
}

// measure runs a program to its end.
func measure(ctx context.Context, stdout io.Writer, program string, args ...string) (usage, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return usage{}, fmt.Errorf("%s: %w\n%s", cmd, err, strings.TrimSpace(stderr.String()))
	}
	return usageOf(cmd.ProcessState, began), nil
}

func usageOf(ended *os.ProcessState, began time.Time) usage {
	return usage{wall: time.Since(began), cpu: ended.UserTime() + ended.SystemTime(), peak: peakMemory(ended)}
}
