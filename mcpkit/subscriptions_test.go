package mcpkit_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/memhttp"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

func TestSubscriptionsOutliveTheirServer(t *testing.T) {
	forEras(t, func(t *testing.T, era string, opts *quirks) {
		serverEra := map[bool]string{false: oldEra, true: newEra}[opts.NewEra]
		var server *mcp.Server
		another := func() mcpkit.ServerConfig {
			server = library("a")
			return mcpkit.ServerConfig{Name: "a", URL: "http://127.0.0.1:0", HTTPClient: memhttp.Client(sdkHandler(server, serverEra))}
		}
		hub := newHub(t, nil)
		must(t, hub.Load(&mcpkit.Config{Servers: servers{another()}}))
		var heard atomic.Int32
		client := connect(t, hub.Transport(), era, &mcp.ClientOptions{
			ResourceUpdatedHandler: func(context.Context, *mcp.ResourceUpdatedNotificationRequest) { heard.Add(1) },
		})
		const uri = "a://index"
		delivers := func(what string, want int32) {
			t.Helper()
			time.Sleep(time.Second)
			must(t, server.ResourceUpdated(t.Context(), &mcp.ResourceUpdatedNotificationParams{URI: uri}))
			synctest.Wait()
			equal(t, "updates after "+what, heard.Swap(0), want)
		}
		subscribe := func() { must(t, client.Subscribe(t.Context(), &mcp.SubscribeParams{URI: uri})) }
		subscribe()
		delivers("subscribing", 1)

		changed := another()
		changed.Timeout = time.Minute
		must(t, hub.Load(&mcpkit.Config{Servers: servers{changed}}))
		delivers("a reload", 1)

		must(t, errors.Join(hub.Remove("a"), hub.Add(another())))
		delivers("a removal and an addition", 1)
		subscribe()
		delivers("subscribing again", 1)

		if era == oldEra && serverEra == oldEra { // only there is a subscription a request that can be repeated
			var refusals atomic.Int32
			cfg := another()
			server.AddReceivingMiddleware(before("resources/subscribe", func() error {
				if refusals.Add(1) == 1 {
					return errors.New("not yet")
				}
				return nil
			}))
			must(t, errors.Join(hub.Remove("a"), hub.Add(cfg)))
			delivers("a refused renewal", 0)
			subscribe()
			delivers("subscribing after a refusal", 1)
		}

		must(t, client.Unsubscribe(t.Context(), &mcp.UnsubscribeParams{URI: uri}))
		delivers("unsubscribing", 0)
	})
}
