package bench

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"github.com/weir-cep/weir/internal/bench/workload"
)

// Cores times `weir run` pinned to one CPU and to two, and checks that both
// write the same bytes. It needs Linux's taskset.
func (l *Lab) Cores(ctx context.Context, out io.Writer, workloads []*workload.Workload) error {
	const columns = "%-10s %10v %11v %8v\n"
	fmt.Fprintf(out, columns, "workload", "one CPU, s", "two CPUs, s", "speed-up")
	var ratios []float64
	err := l.each(ctx, workloads, func(w *workload.Workload, in input) error {
		var walls [2]float64
		var sums [2]string
		for i, cpus := range []string{"0", "0,1"} {
			used, err := l.quickest(func() (usage, error) {
				hash := sha256.New()
				used, err := measure(ctx, hash, "taskset", append([]string{"-c", cpus, l.Weir}, in.runArgs()...)...)
				sums[i] = string(hash.Sum(nil))
				return used, err
			})
			if err != nil {
				return err
			}
			walls[i] = used.wall.Seconds()
		}
		if sums[0] != sums[1] {
			return errors.New("the output depends on the number of CPUs")
		}
		ratios = append(ratios, walls[0]/walls[1])
		fmt.Fprintf(out, columns, w.Name, decimal(walls[0]), decimal(walls[1]), decimal(walls[0]/walls[1]))
		return nil
	})
	if err == nil {
		fmt.Fprintf(out, "\nThe outputs are the same. The geometric mean of the speed-ups is %s.\n", geometricMean(ratios))
	}
	return err
}
