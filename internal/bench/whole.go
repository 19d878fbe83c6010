package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/weir-cep/weir/internal/bench/workload"
)

// Whole races `weir run`, as a whole process from file to file, against the lab's
// peer or else Esper's stand-in. It prints a row as each workload ends, and fails
// if an answer is wrong.
func (l *Lab) Whole(ctx context.Context, out io.Writer, workloads []*workload.Workload) error {
	const columns = "%-10s %10v %14v %10v %7v %7v %8v %11v %8v %8v\n"
	rivalName := "stand-in s"
	if l.Peer != "" {
		rivalName = "peer s"
	}
	fmt.Fprintf(out, columns, "workload", "detections", "checksum", "events/s", "wall s", "CPU s", "peak MB", rivalName, "its MB", "speed-up")
	var ratios []float64
	err := l.each(ctx, workloads, func(w *workload.Workload, in input) error {
		want, weir, rival, err := l.race(ctx, w, in)
		if err != nil {
			fmt.Fprintf(out, "%-10s FAILED\n", w.Name)
			return err
		}
		wall, peak := weir.wall.Seconds(), "-"
		if rival.peak > 0 {
			peak = fmt.Sprint(rival.peak / 1e6)
		}
		ratios = append(ratios, rival.wall.Seconds()/wall)
		fmt.Fprintf(out, columns, w.Name, want.Count, want.Checksum, int64(float64(l.Size.Events)/wall), decimal(wall),
			decimal(weir.cpu.Seconds()), weir.peak/1e6, decimal(rival.wall.Seconds()), peak, decimal(rival.wall.Seconds()/wall))
		return nil
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nAll answers are right. The geometric mean of the speed-ups is %s.\n", geometricMean(ratios))
	if l.Peer == "" {
		fmt.Fprintf(out, "Esper did not run. Its stand-in is the brute-force program's time in this run, times the\n"+
			"ratio that Esper 9.0.0 had to that program at %d events; at other sizes it is only a rough guide.\n", workload.Standard.Events)
	}
	return nil
}

func decimal(x float64) string { return fmt.Sprintf("%.2f", x) }

func geometricMean(ratios []float64) string {
	product := 1.0
	for _, ratio := range ratios {
		product *= ratio
	}
	return decimal(math.Pow(product, 1/float64(len(ratios))))
}

// race returns the right answer, and what weir and its rival took to give it.
func (l *Lab) race(ctx context.Context, w *workload.Workload, in input) (want workload.Tally, weir, rival usage, err error) {
	var answer bytes.Buffer
	bruteForce, err := measure(ctx, &answer, l.self, append([]string{"expect", w.Name, in.events}, in.graphFlag...)...)
	if err == nil {
		err = json.Unmarshal(answer.Bytes(), &want)
	}
	checked := func(program string, args ...string) (used usage) {
		if err == nil {
			used, err = l.quickest(func() (usage, error) { return l.answer(ctx, w, want, program, args) })
		}
		return used
	}
	weir, rival = checked(l.Weir, in.runArgs()...), usage{wall: time.Duration(float64(bruteForce.wall) * w.EsperFactor)}
	if l.Peer != "" {
		rival = checked(l.Peer, append([]string{w.Name, in.events}, in.graphFlag...)...)
	}
	return want, weir, rival, err
}

// answer runs a program that prints detections, and checks them.
func (l *Lab) answer(ctx context.Context, w *workload.Workload, want workload.Tally, program string, args []string) (usage, error) {
	detections, err := os.Create(filepath.Join(l.scratch, "detections.jsonl"))
	if err != nil {
		return usage{}, err
	}
	defer detections.Close()
	used, err := measure(ctx, detections, program, args...)
	if err != nil {
		return used, err
	}
	got, err := w.Total(io.NewSectionReader(detections, 0, math.MaxInt64))
	if err == nil && got != want {
		err = fmt.Errorf("%s gave %+v, but the answer is %+v", filepath.Base(program), got, want)
	}
	return used, err
}
