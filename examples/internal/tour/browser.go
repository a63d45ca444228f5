package tour

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gomcpkit/go-mcpkit/registry"
	"github.com/gomcpkit/go-mcpkit/registry/webmcp"
	"github.com/gomcpkit/go-mcpkit/registry/webmcp/webmcptest"
)

func (t *tour) browser(ctx context.Context) error {
	t.say("[stand-in] A scripted tab takes the place of a browser, since none is paired with the tour's bridge.")
	browser, err := webmcptest.Dial(ctx, t.url+"/webmcp", t.bridgeToken)
	if err != nil {
		return err
	}
	defer browser.Close()
	const site = "https://notes.example"
	tab := browser.Open(site)
	tools := []webmcptest.Tool{
		{Name: "echo", Execute: func(_ context.Context, args json.RawMessage) (any, error) { return args, nil }},
		{Name: "search"},
	}
	for _, step := range []struct {
		what        string
		edit        func()
		times, want int
	}{
		{"The tab registers two tools", func() {}, 1, 1},
		{"It registers them 100 times more, reordered", func() { slices.Reverse(tools) }, 100, 0},
		{"One gains a parameter", func() { tools[1].InputSchema = json.RawMessage(`{"properties":{"limit":{"type":"integer"}}}`) }, 1, 1},
	} {
		t.changes.Store(0)
		for range step.times {
			step.edit()
			if err := tab.Register(tools...); err != nil {
				return err
			}
		}
		got := t.countChanges(ctx, step.want)
		if t.say("%s: %d list_changed.", step.what, got); got != step.want {
			return errors.Join(fmt.Errorf("there should have been %d", step.want), ctx.Err())
		}
	}
	_, err = t.call(ctx, webmcp.ToolName(site, "echo"), `{"text":"hello"}`)
	return err
}

// countChanges waits for the changes that are due, and then for any that are not.
func (t *tour) countChanges(ctx context.Context, due int) int {
	for deadline := time.Now().Add(10 * time.Second); int(t.changes.Load()) < due && time.Now().Before(deadline) && ctx.Err() == nil; {
		time.Sleep(registry.SettleTime)
	}
	time.Sleep(2 * registry.MaxSettleTime)
	return int(t.changes.Load())
}
