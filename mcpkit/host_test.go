package mcpkit_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

type closerFunc func() error

func (f closerFunc) Close() error { return f() }

func TestAHostAwaitsItsLoopsBeforeItClosesAnything(t *testing.T) {
	var steps []string
	broken := errors.New("the loop broke")
	err := (&mcpkit.Host{Addr: "127.0.0.1:0", Setup: func(site *mcpkit.Site) error {
		began := make(chan struct{})
		site.Own(closerFunc(func() error { steps = append(steps, "closed"); return nil }))
		site.Go(func(context.Context) error { return nil }) // which stops nothing
		site.Go(func(ctx context.Context) error {
			steps = append(steps, "began")
			close(began)
			<-ctx.Done()
			if _, err := site.Hub.Tools(context.Background()); err == nil {
				steps = append(steps, "ended with the hub open")
			}
			return ctx.Err()
		})
		site.Go(func(context.Context) error { <-began; return broken })
		steps = append(steps, "set up")
		return nil
	}}).Run(t.Context())
	if want := []string{"set up", "began", "ended with the hub open", "closed"}; !errors.Is(err, broken) || errors.Is(err, context.Canceled) || !slices.Equal(steps, want) {
		t.Errorf("got %v after %q", err, steps)
	}
}

func TestAHostWhoseSetupFailsRunsNoLoop(t *testing.T) {
	err := (&mcpkit.Host{Addr: "127.0.0.1:0", Setup: func(site *mcpkit.Site) error {
		site.Go(func(context.Context) error { t.Error("the loop ran"); return nil })
		return errors.New("no token")
	}}).Run(t.Context())
	contains(t, err, "no token")
}
