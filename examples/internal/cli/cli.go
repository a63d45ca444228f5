// Package cli starts and ends an example that serves. It adds no flags.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/gomcpkit/go-mcpkit/examples/internal/logbatch"
)

// Stderr never blocks, so a client that does not read it holds nothing up.
var Stderr = logbatch.New(os.Stderr)

// Main calls run with a context that a signal ends, and exits with 1 if it fails.
func Main(name string, run func(context.Context) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(Stderr, name+":", err)
	}
	if Stderr.Close(); err != nil {
		os.Exit(1)
	}
}
