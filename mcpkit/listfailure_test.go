package mcpkit_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

func TestAServerIsFailedUntilItsToolsCanBeListed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var works atomic.Bool
		server := library("s")
		server.AddReceivingMiddleware(before("tools/list", func() error {
			if works.Load() {
				return nil
			}
			return errors.New("the database is away")
		}))
		hub := newHub(t, nil, mcpkit.ServerConfig{Name: "s", Server: server})
		must(t, hub.Wait(t.Context()))
		contains(t, hub.Status()[0], "State:failed", "LastError:tools/list: the database is away")
		time.Sleep(2 * mcpkit.DefaultGracePeriod)
		contains(t, replay(t, hub.View), "failed 3 times in a row")
		contains(t, connectRaw(t, hub.View, oldEra).do("prompts/list", ""), "s__greet")

		works.Store(true)
		time.Sleep(30 * time.Second)
		contains(t, hub.Status()[0], "State:ready", "ToolCount:1", "Restarts:0", "Warnings:[]")

		works.Store(false)
		addTool(server, "unseen", nil)
		time.Sleep(2 * mcpkit.DefaultGracePeriod)
		contains(t, hub.Status()[0], "State:ready", "Warnings:[tools/list: the database is away]")
		equal(t, "a tool of the earlier list", call(t, hub, "s__echo"), "{}")
	})
}

func TestOnlyAServerWithoutToolsMayLackTheirList(t *testing.T) {
	for _, c := range []struct {
		tools []string
		code  int64
		want  mcpkit.State
	}{
		{nil, jsonrpc.CodeMethodNotFound, mcpkit.StateReady},
		{nil, jsonrpc.CodeInternalError, mcpkit.StateFailed},
		{[]string{"a"}, jsonrpc.CodeMethodNotFound, mcpkit.StateFailed},
	} {
		synctest.Test(t, func(t *testing.T) {
			server := serverOf(c.tools...)
			server.AddReceivingMiddleware(before("tools/list", func() error { return &jsonrpc.Error{Code: c.code, Message: "no"} }))
			hub := newHub(t, nil, mcpkit.ServerConfig{Name: "s", Server: server})
			must(t, hub.Wait(t.Context()))
			if got := hub.Status()[0].State; got != c.want {
				t.Errorf("%+v: got %s", c, got)
			}
		})
	}
}
