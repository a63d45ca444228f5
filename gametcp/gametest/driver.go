package gametest

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/gametcp"
)

// DefaultMaxFrames is the default of [DriverOptions.MaxFrames].
const DefaultMaxFrames = 10_000

// DriverOptions configure a [Driver].
type DriverOptions struct {
	// MaxFrames is how many frames a command may take.
	MaxFrames int
	// Token is the handler's, if it has one.
	Token string
}

// A Driver is the client of a game's handler, and its frame loop too. Frames
// run only inside its methods, in the caller's goroutine, so a test may read
// the game's state between them, and counts the same frames every time.
type Driver struct {
	handler   *gametcp.Handler
	client    *gametcp.Client
	frame     func()
	frames    int
	maxFrames int
}

// NewDriver connects to h in memory, and disconnects at the end of the test.
// frame advances the game by one frame, which includes calling h.Update.
func NewDriver(t testing.TB, h *gametcp.Handler, frame func(), opts *DriverOptions) *Driver {
	t.Helper()
	opts = cmp.Or(opts, new(DriverOptions))
	near, far := net.Pipe()
	h.ServeConn(far)
	client, err := gametcp.NewClient(t.Context(), near, &gametcp.ClientOptions{Token: opts.Token})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return &Driver{handler: h, client: client, frame: frame, maxFrames: cmp.Or(opts.MaxFrames, DefaultMaxFrames)}
}

// Send sends a command and runs frames until the game responds. If that takes
// more than MaxFrames, the error is [gametcp.ErrOutcomeUnknown], and the game
// stays busy.
func (d *Driver) Send(ctx context.Context, command string) (*gametcp.Reply, error) {
	if d.handler.Busy() && strings.TrimSpace(command) != gametcp.CommandQuit {
		return nil, fmt.Errorf("gametest.Send: %w with an earlier command", gametcp.ErrBusy)
	}
	select {
	case <-d.handler.Wake(): // from before this command
	default:
	}
	var (
		reply *gametcp.Reply
		err   error
	)
	done := make(chan struct{})
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer close(done)
		reply, err = d.client.Send(ctx, command)
	}()
	for {
		select {
		case <-done:
			return reply, err
		case <-d.handler.Wake():
		}
		for left := d.maxFrames; d.handler.Busy(); left-- {
			if left == 0 {
				cancel()
				<-done
				return nil, fmt.Errorf("gametest.Send: %w: no response to %q within %d frames", gametcp.ErrOutcomeUnknown, command, d.maxFrames)
			}
			d.Step(1)
		}
	}
}

// Step runs n frames.
func (d *Driver) Step(n int) {
	for range n {
		d.frames++
		d.frame()
	}
}

// Frames returns how many frames have run.
func (d *Driver) Frames() int { return d.frames }
