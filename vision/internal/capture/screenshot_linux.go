package capture

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/picture"
)

const (
	maxUnanswered = 32              // requests that are listened to; the oldest gives way
	closeGrace    = 3 * time.Second // for their answers, when the desktop is closed
)

// screenshots asks the portal for pictures of the whole desktop. It delivers
// each as an unmasked file, so a request outlives a caller who gives up, to
// remove that. Closing the request instead would lose the name of a file that
// is just being written.
type screenshots struct {
	log     *slog.Logger
	pending []*task
}

// A task is a goroutine that outlives the call which started it.
type task struct {
	cancel context.CancelFunc
	done   chan struct{}
}

func startTask(f func(context.Context)) *task {
	ctx, cancel := context.WithCancel(context.Background())
	t := &task{cancel, make(chan struct{})}
	go func() {
		defer close(t.done)
		defer cancel()
		f(ctx)
	}()
	return t
}

func (t *task) ended() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

func (t *task) stop() {
	t.cancel()
	<-t.done
}

func (s *screenshots) take(ctx context.Context) (*image.RGBA, error) {
	if s.pending = slices.DeleteFunc(s.pending, (*task).ended); len(s.pending) == maxUnanswered {
		s.pending[0].stop()
		s.pending = s.pending[1:]
	}
	var img image.Image
	var err error
	t := startTask(func(life context.Context) {
		var f *os.File
		if f, err = s.request(life); err == nil {
			defer f.Close()
			if err = ctx.Err(); err == nil {
				img, err = png.Decode(bufio.NewReader(f))
			}
		}
	})
	s.pending = append(s.pending, t)
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-t.done:
	}
	if err != nil {
		return nil, fmt.Errorf("a screenshot under Wayland: %w", err)
	}
	return picture.RGBA(img), nil
}

// request returns the portal's file, which it has removed.
func (s *screenshots) request(ctx context.Context) (*os.File, error) {
	p, err := dialPortal(ctx)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	results, err := p.ask("Screenshot.Screenshot", map[string]any{"interactive": false}, "")
	if err != nil {
		return nil, err
	}
	uri, _ := results["uri"].Value().(string)
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" {
		return nil, fmt.Errorf("the desktop portal answered with %q, which is not a file", uri)
	}
	f, err := os.Open(u.Path)
	if err := os.Remove(u.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.log.Warn("the desktop portal's screenshot was left on disk", "error", err) // the caller may have gone
		f.Close()
		return nil, fmt.Errorf("it was left on disk: %w", err)
	}
	return f, err
}

func (s *screenshots) close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
	defer cancel()
	for _, t := range s.pending {
		select {
		case <-t.done:
		case <-ctx.Done():
			t.stop()
		}
	}
	s.pending = nil
}
