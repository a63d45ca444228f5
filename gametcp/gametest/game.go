package gametest

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/gomcpkit/go-mcpkit/gametcp"
)

// A Step is a command that a [Game] expects, and its answer.
type Step struct {
	Command string
	Reply   string // a line that starts with "[EXCEPTION]" makes it a failure
	// Hold, if not nil, delays the reply until it is closed or sent to.
	// Meanwhile the game is busy.
	Hold <-chan struct{}
	// Crash makes the game go away for good, with no reply.
	Crash bool
}

// A Game is a real [gametcp.Handler] on a loopback port that follows a script.
// Give its address to [gametcp.Dial], or to a launcher as Attach.
//
// A command out of turn fails the test, as does a step that is left over at
// its end. game_quit is always allowed and needs no step; after it, the next
// client goes on with the script.
type Game struct {
	t       testing.TB
	handler *gametcp.Handler
	addr    string
	stop    chan struct{}
	wg      sync.WaitGroup

	mu       sync.Mutex
	script   []Step
	received []string
}

// NewGame starts a game that ends with the test.
func NewGame(t testing.TB, script ...Step) *Game {
	t.Helper()
	g := &Game{t: t, script: slices.Clone(script), stop: make(chan struct{})}
	g.handler = gametcp.NewHandler(&gametcp.HandlerOptions{KeepRunning: true})
	g.handler.Handle(".*", g.play)
	addr, err := g.handler.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	g.addr = addr.String()
	g.wg.Go(func() {
		for {
			select {
			case <-g.handler.Wake():
				g.handler.Update()
			case <-g.stop:
				return
			}
		}
	})
	t.Cleanup(g.close)
	return g
}

// Addr returns the game's host:port.
func (g *Game) Addr() string { return g.addr }

// Received returns the commands that have reached the script, in order.
func (g *Game) Received() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.received)
}

func (g *Game) play(c *gametcp.Call) error {
	step, err := g.next(c.Command)
	if err != nil {
		g.t.Errorf("gametest: got %q, but %v", c.Command, err)
		return err
	}
	if step.Crash {
		return g.handler.Close()
	}
	fmt.Fprint(g.handler, step.Reply)
	if step.Hold == nil {
		c.Respond()
		return nil
	}
	g.wg.Go(func() {
		select {
		case <-step.Hold:
			c.Respond()
		case <-g.stop:
		}
	})
	return nil
}

func (g *Game) next(command string) (Step, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.received = append(g.received, command)
	if len(g.script) == 0 {
		return Step{}, errors.New("the script has ended")
	}
	step := g.script[0]
	if step.Command != command {
		return Step{}, fmt.Errorf("the script expects %q", step.Command)
	}
	g.script = g.script[1:]
	return step, nil
}

func (g *Game) close() {
	close(g.stop)
	g.wg.Wait()
	_ = g.handler.Close()
	if len(g.script) > 0 {
		g.t.Errorf("gametest: the game never got %q (steps left: %d)", g.script[0].Command, len(g.script))
	}
}
