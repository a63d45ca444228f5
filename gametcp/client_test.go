package gametcp

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// connected returns a client, and the game's end of its connection.
func connected(t *testing.T) (*Client, *end) {
	game, conn := pipe(t)
	c, err := NewClient(t.Context(), conn, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c, game
}

type outcome struct {
	reply *Reply
	err   error
}

type future <-chan outcome

func async(f func() (*Reply, error)) future {
	done := make(chan outcome, 1)
	go func() {
		reply, err := f()
		done <- outcome{reply, err}
	}()
	return done
}

func start(t *testing.T, c *Client, command string) future {
	return async(func() (*Reply, error) { return c.Send(t.Context(), command) })
}

func (f future) want(t *testing.T, text string) {
	t.Helper()
	if got := <-f; got.err != nil || got.reply.Text != text {
		t.Errorf("got %+v, %v; want %q", got.reply, got.err, text)
	}
}

func (f future) err() error { return (<-f).err }

func wantLate(t *testing.T, late []*Reply, command, text string) {
	t.Helper()
	if len(late) != 1 || late[0].Command != command || late[0].Text != text {
		t.Errorf("late replies: %+v, want %q to %q", late, text, command)
	}
}

func TestClientOrder(t *testing.T) {
	bubble(t, "a late reply stays with its command", func(t *testing.T) {
		c, game := connected(t)
		slow := start(t, c, "slow")
		game.want("slow")
		wantError(t, slow.err(), ErrOutcomeUnknown, `"slow"`, "30s")
		wantError(t, start(t, c, "blocked").err(), ErrBusy, `"slow"`, "not sent")
		next := start(t, c, "next")
		time.Sleep(time.Second)
		game.send("for slow")
		game.want("next") // neither slow again, nor blocked
		game.send("for next")
		next.want(t, "for next")
		wantLate(t, c.Late(), "slow", "for slow")
		if late := c.Late(); len(late) > 0 {
			t.Errorf("reported twice: %v", late)
		}
	})
	bubble(t, "cancelling is like a timeout", func(t *testing.T) {
		c, game := connected(t)
		ctx, cancel := context.WithCancel(t.Context())
		sent := async(func() (*Reply, error) { return c.Send(ctx, "a") })
		game.want("a")
		cancel()
		wantError(t, sent.err(), context.Canceled, "outcome unknown")
		_, err := c.Send(ctx, "b")
		wantError(t, err, context.Canceled, "not sent")
		game.send("for a")
		wantLate(t, c.Late(), "a", "for a")
	})
	bubble(t, "a frame nobody asked for", func(t *testing.T) {
		c, game := connected(t)
		game.send("hello")
		wantLate(t, c.Late(), "", "hello")
		for range 3 * maxLate {
			game.send("again")
		}
		if n := len(c.Late()); n != maxLate {
			t.Errorf("%d are kept", n)
		}
	})
	bubble(t, "busy is an error, and nothing is resent", func(t *testing.T) {
		c, game := connected(t)
		a := start(t, c, "a")
		game.want("a")
		game.send(replyBusy)
		wantError(t, a.err(), ErrBusy, "dropped")
		start(t, c, "b")
		game.want("b")
	})
	bubble(t, "replies reach a caller that reads for itself", func(t *testing.T) {
		c, game := connected(t)
		// Within the pause, cut by its end, and after it.
		for _, delay := range []time.Duration{0, 0, readerPause, 0, readerPause / 3, time.Second, 0} {
			f := start(t, c, "a")
			game.want("a")
			for _, piece := range []string{"\x02o", "k"} {
				time.Sleep(delay)
				_, _ = io.WriteString(game, piece)
			}
			f.want(t, "ok")
			f = start(t, c, "b")
			game.send("for " + game.read())
			f.want(t, "for b")
		}
		game.hangUp()
		<-c.Done() // noticed with no command in flight
	})
	bubble(t, "concurrent callers each get their own", func(t *testing.T) {
		c, game := connected(t)
		futures := map[string]future{}
		for command := range strings.FieldsSeq("a b c d e f") {
			futures[command] = start(t, c, command)
		}
		for range futures {
			game.send("for " + game.read())
		}
		for command, f := range futures {
			f.want(t, "for "+command)
		}
	})
}

func TestClientQuit(t *testing.T) {
	overtake := func(t *testing.T) (c *Client, game *end, waiting, quit future) {
		c, game = connected(t)
		waiting = start(t, c, "a")
		game.want("a")
		quit = start(t, c, CommandQuit)
		game.want(CommandQuit)
		return c, game, waiting, quit
	}
	bubble(t, "one frame is quit's", func(t *testing.T) {
		c, game, waiting, quit := overtake(t)
		queued := start(t, c, "b")
		game.send("bye")
		game.hangUp()
		quit.want(t, "bye")
		wantError(t, waiting.err(), ErrOutcomeUnknown, "game_quit interrupted it")
		wantError(t, queued.err(), ErrNotRunning)
	})
	bubble(t, "two frames crossed it", func(t *testing.T) {
		_, game, waiting, quit := overtake(t)
		game.send("for a")
		game.send("bye")
		waiting.want(t, "for a")
		quit.want(t, "bye")
	})
	bubble(t, "no frame", func(t *testing.T) {
		_, game, _, quit := overtake(t)
		game.hangUp()
		quit.want(t, "")
	})
	bubble(t, "one frame and no hang-up is nobody's", func(t *testing.T) {
		c, game, waiting, quit := overtake(t)
		game.send("whose?")
		wantError(t, quit.err(), ErrOutcomeUnknown)
		wantError(t, waiting.err(), ErrOutcomeUnknown)
		c.Close()
		wantLate(t, c.Late(), "", "whose?")
	})
}

func TestClientFaults(t *testing.T) {
	bubble(t, "bad commands are not sent", func(t *testing.T) {
		c, _ := connected(t)
		for _, command := range []string{" ", "a\ngame_quit", "a\x00", "a\u2028b", "\xff", strings.Repeat("x", maxCommandBytes+1)} {
			wantError(t, start(t, c, command).err(), nil, "not sent")
		}
	})
	for reply, cause := range map[string]string{"\x05ha": "the connection closed", "\xff\xff\xff\xff\x0f": "oversized"} {
		bubble(t, cause, func(t *testing.T) {
			c, game := connected(t)
			a := start(t, c, "a")
			game.want("a")
			_, _ = io.WriteString(game, reply)
			game.hangUp()
			wantError(t, a.err(), ErrOutcomeUnknown, cause)
			wantError(t, start(t, c, "b").err(), ErrNotRunning)
		})
	}
	bubble(t, "a game that does not read", func(t *testing.T) {
		c, _ := connected(t)
		wantError(t, start(t, c, "a").err(), ErrOutcomeUnknown)
		<-c.Done()
	})
	bubble(t, "the token stays out of errors", func(t *testing.T) {
		for _, echoes := range []bool{true, false} {
			game, conn := pipe(t)
			opened := async(func() (*Reply, error) {
				_, err := NewClient(t.Context(), conn, &ClientOptions{Token: "s3cret"})
				return nil, err
			})
			if command := game.read(); echoes {
				game.send("unknown: " + command)
			}
			synctest.Wait()
			err := opened.err()
			if wantError(t, err, nil, "token"); strings.Contains(err.Error(), "s3cret") || errors.Is(err, ErrBusy) {
				t.Error(err)
			}
		}
	})
}
