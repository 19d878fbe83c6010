package local

import (
	"context"

	"github.com/weir-cep/weir/internal/why"
)

// Why implements server.Backend. Replays take turns, since each needs as much
// memory as the rules do.
func (b *Backend) Why(ctx context.Context, seq uint64) (string, error) {
	if seq > b.folder.Detections.Last() {
		return "", nil
	}
	select {
	case b.replaying <- struct{}{}:
		defer func() { <-b.replaying }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	// A detection can be read before its record counts as applied.
	return b.folder.Why(ctx, seq, b.applied.Load()+1)
}

// Pending implements server.Backend.
func (b *Backend) Pending(ctx context.Context, rule string, limit int) (forecast *why.Forecast, err error) {
	err = b.do(ctx, func() error {
		forecast = why.ForecastOf(b.machine.Program().Plan, b.machine.Engine(), rule, limit)
		return nil
	})
	return forecast, err
}
