// Package demo is what `weir demo` serves: the rules and the graph of an online
// grocer, and an input that makes up its events.
package demo

import (
	"context"
	"embed"
	"os"
	"path/filepath"
	"time"

	"github.com/weir-cep/weir/internal/connect"
)

//go:embed grocer.weir grocer.ttl
var files embed.FS

// Write puts the rules and the graph into a folder, and returns the rules' path.
func Write(folder string) (string, error) {
	return filepath.Join(folder, "grocer.weir"), os.CopyFS(folder, files)
}

// URL is the address of the input, among Schemes.
const URL = "demo://grocer?name=grocer"

// Schemes has the input alone.
var Schemes = connect.Schemes{Inputs: map[string]func(*connect.Address) (connect.Input, error){
	"demo": func(*connect.Address) (connect.Input, error) { return input{}, nil },
}}

const (
	// headStart is how much past the input begins with, so that there is something to see at once.
	headStart = 5 * time.Minute
	period    = 250 * time.Millisecond
)

type input struct{}

func (input) Run(ctx context.Context, sink connect.Sink) error {
	g := newGrocer(time.Now().Add(-headStart))
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		now := time.Now().Round(0) // by the wall clock, which also runs while the machine sleeps
		if now.Sub(g.now) > 2*headStart {
			g = newGrocer(now.Add(-headStart))
		}
		if messages := g.until(now); len(messages) > 0 {
			if err := sink.Deliver(ctx, connect.Batch{Messages: messages}); err != nil {
				return err
			}
		}
		sink.Report(connect.Status{Connected: true})
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
