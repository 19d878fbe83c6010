package main

import (
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir-cep/weir/internal/bench"
	"github.com/weir-cep/weir/internal/bench/workload"
)

func serveCommand() *cobra.Command {
	var sizes bench.Serving
	cmd := experiment("serve", "Measure `weir serve`: durable ingest, latency and memory",
		func(l *bench.Lab, ctx context.Context, out io.Writer, _ []*workload.Workload) error {
			return l.Serve(ctx, out, sizes)
		})
	cmd.Flags().DurationVar(&sizes.Hold, "hold", 30*time.Second, "measure latency for this `long`")
	cmd.Flags().Int64Var(&sizes.Keys, "keys", 50_000_000, "measure memory over so many events")
	for _, unused := range []string{"workload", "peer", "companies", "symbols"} {
		cmd.Flags().Lookup(unused).Hidden = true
	}
	return cmd
}
