// Weirbench measures weir on generated workloads, and checks its answers.
//
//	go run ./cmd/weirbench                                   # all seven, at 5,000,000 events
//	go run ./cmd/weirbench --workload sliding --events 500000
//
// Each experiment is a subcommand. Without one it runs `whole`.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/weir-cep/weir/internal/bench"
	"github.com/weir-cep/weir/internal/bench/workload"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	root := wholeCommand()
	root.Use, root.SilenceUsage, root.CompletionOptions.DisableDefaultCmd = "weirbench", true, true
	root.Long = "Measure weir on generated workloads, and check its answers.\nWithout a command it runs `whole`.\n\nWorkloads:"
	for _, w := range workload.All {
		root.Long += fmt.Sprintf("\n  %-10s %s", w.Name, w.About)
	}
	root.AddCommand(wholeCommand(), generateCommand(), rulesCommand(), expectCommand())
	root.AddCommand(
		experiment("engine", "Time the engine alone, on one thread", (*bench.Lab).Engine),
		experiment("cores", "Time `weir run` on one CPU and on two", (*bench.Lab).Cores),
		experiment("length", "Time `weir run` on ten times the events", (*bench.Lab).Length),
		experiment("growth", "Time the engine at ten times the window, the keys and the rules", (*bench.Lab).Growth),
		experiment("graph", "Time the loading of a graph, and of one ten times as large", (*bench.Lab).Graph),
		debsCommand(),
		endpointCommand(),
		serveCommand(),
		clusterCommand(),
		natsCommand(),
		experiment("sampling", "Compare --sample with uniform sampling", (*bench.Lab).Sampling),
		timeEngineCommand(),
	)
	return root
}

func wholeCommand() *cobra.Command {
	return experiment("whole", "Time `weir run` as a whole process, against a peer or a stand-in for Esper", (*bench.Lab).Whole)
}
