package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/weir-cep/weir/internal/bench/workload"
)

// A race is one workload's run of weir and of the brute-force program.
type race struct {
	got, want        workload.Tally
	weir, bruteForce usage
}

// Whole races `weir run`, as a whole process from file to file, against Esper's
// stand-in. It prints a row as each workload ends, and fails if an answer is wrong.
func (l *Lab) Whole(ctx context.Context, out io.Writer, workloads []*workload.Workload) error {
	const columns = "%-10s %10v %14v %10v %7v %7v %8v %11v %8v\n"
	fmt.Fprintf(out, columns, "workload", "detections", "checksum", "events/s", "wall s", "CPU s", "peak MB", "stand-in s", "speed-up")
	var wrong error
	product := 1.0
	for _, w := range workloads {
		r, err := l.race(ctx, w)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err == nil && r.got != r.want {
			err = fmt.Errorf("weir gave %+v, but the answer is %+v", r.got, r.want)
		}
		if err != nil {
			fmt.Fprintf(out, "%-10s FAILED\n", w.Name)
			wrong = errors.Join(wrong, fmt.Errorf("%s: %w", w.Name, err))
			continue
		}
		wall, standIn := r.weir.wall.Seconds(), r.bruteForce.wall.Seconds()*w.EsperFactor
		product *= standIn / wall
		fmt.Fprintf(out, columns, w.Name, r.got.Count, r.got.Checksum, int64(float64(l.Size.Events)/wall),
			decimal(wall), decimal(r.weir.cpu.Seconds()), r.weir.peak/1e6, decimal(standIn), decimal(standIn/wall))
	}
	if wrong != nil {
		return wrong
	}
	fmt.Fprintf(out, "\nAll answers are right. The geometric mean of the speed-ups is %s.\n", decimal(math.Pow(product, 1/float64(len(workloads)))))
	fmt.Fprintf(out, "Esper did not run. Its stand-in is the brute-force program's time in this run, times the\n"+
		"ratio that Esper 9.0.0 had to that program at %d events; at other sizes it is only a rough guide.\n", workload.Standard.Events)
	return nil
}

func decimal(x float64) string { return fmt.Sprintf("%.2f", x) }

func (l *Lab) race(ctx context.Context, w *workload.Workload) (r race, err error) {
	dir, err := os.MkdirTemp(l.scratch, w.Name)
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(dir)
	in, err := l.prepare(ctx, w, dir)
	if err != nil {
		return r, err
	}

	var answer bytes.Buffer
	if r.bruteForce, err = measure(ctx, &answer, l.self, append([]string{"expect", w.Name, in.events}, in.graphFlag...)...); err != nil {
		return r, err
	}
	if err := json.Unmarshal(answer.Bytes(), &r.want); err != nil {
		return r, err
	}

	detections, err := os.Create(filepath.Join(dir, "detections.jsonl"))
	if err != nil {
		return r, err
	}
	defer detections.Close()
	if r.weir, err = measure(ctx, detections, l.Weir, append([]string{"run", in.rules, in.events, "--until", "forever"}, in.graphFlag...)...); err != nil {
		return r, err
	}
	r.got, err = w.Total(io.NewSectionReader(detections, 0, math.MaxInt64))
	return r, err
}
