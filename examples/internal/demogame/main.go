// Package demogame is a small dialogue game with a frame loop and a node tree,
// driven through gametcp. It is a package so that examples/demogame and
// examples/fullstack can both run it.
package demogame

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/gomcpkit/go-mcpkit/gametcp"
)

const frameTime = time.Second / 60

// Main runs the game with the arguments after the program's name, and returns
// the exit code.
func Main(args []string) int {
	flags := flag.NewFlagSet("demogame", flag.ContinueOnError)
	port := flags.Int("port", 0, "listen on 127.0.0.1:`N`; 0 picks a free port")
	lines := flags.Bool("line-framing", false, "take a command a line, for nc")
	keep := flags.Bool("keep-running", false, "outlive the client, and take another")
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 2
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	if flags.NArg() > 0 {
		log.Error("unexpected argument; see -h", "argument", flags.Arg(0))
		return 2
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	var out io.Writer
	h := gametcp.NewHandler(&gametcp.HandlerOptions{
		LineFraming: *lines, KeepRunning: *keep, Logger: log,
		OnQuit: func() { fmt.Fprintln(out, "Goodbye.") },
	})
	defer h.Close()
	out = io.MultiWriter(h, os.Stderr)
	game := New(h, out)
	addr, err := h.Listen(fmt.Sprintf("127.0.0.1:%d", *port))
	if err != nil {
		log.Error("cannot listen", "error", err)
		return 1
	}
	log.Info("waiting for an agent", "addr", addr)

	frames := time.NewTicker(frameTime)
	defer frames.Stop()
	for game.Frame() && ctx.Err() == nil {
		<-frames.C
	}
	return 0
}
