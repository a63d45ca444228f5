package mcpkit_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestAMatchViewShowsOnlyItsOwnServers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		flawed := func(name string) tool { return tool{Definition: `{"name":"` + name + `","title":7}`} }
		files, down := mcpkittest.NewServer(t, nil, flawed("read"), flawed("erase")), mcpkittest.NewServer(t, nil)
		down.Stop()
		hub := newHub(t, nil, files.Config("files"), mcpkittest.NewServer(t, nil, ping).Config("vault"), down.Config("down"))
		time.Sleep(time.Second)
		for want, views := range map[string][]*mcpkit.View{
			"files":            {hub.Match("files__*"), hub.Match("*__read"), hub.Match("!*ping"), hub.Match("*").Select("files")},
			"down":             {hub.Match("down__x"), hub.Match("d*"), hub.Match("down__*").Match("!*erase")},
			"files vault down": {hub.Match("*")},
			"":                 {hub.Match(), hub.Match("down__*", "!d*"), hub.Match("down__*").Match("files__*")},
		} {
			for i, v := range views {
				equal(t, fmt.Sprint("servers of view ", i), serverNames(v), want)
			}
		}

		v := hub.Match("*__read")
		contains(t, v.Status(), "ToolCount:1", `repaired tool "read"`)
		omits(t, v.Status(), "erase")
		omits(t, call(t, v, "nothing"), "down")
		hub.Alert("vault", errors.New("the lock is stuck"))
		hub.Publish("vault", "opened", nil)
		files.Stop()
		time.Sleep(time.Minute)
		contains(t, call(t, v, "files__read"), `server "files" is not connected`)
		files.Start()
		time.Sleep(time.Minute)
		call(t, hub, "files__erase")
		events := replay(t, v)
		must(t, errors.Join(hub.Remove("files"), hub.Remove("vault")))
		events += replay(t, v)
		contains(t, events, `"state":"ready"`, `"tool_count":1`, `"source":"files"`, `"state":"removed"`)
		omits(t, events, "vault", "down", "opened", "erase", `"tool_count":2`)
	})
}

func TestAClashDoesNotNameAServerOutsideTheView(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := newHub(t, nil,
			mcpkit.ServerConfig{Name: "first", Server: serverOf("x"), Prefix: new("")},
			mcpkit.ServerConfig{Name: "second", Server: serverOf("x"), Prefix: new("")})
		listed(t, hub)
		contains(t, hub.Select("second").Status(), `left out tool "x": its name belongs to another server`)
		equal(t, "servers of the name", serverNames(hub.Match("x")), "first")
	})
}

func TestConfigAlertsStayInTheirView(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, save := watched(t, `"mine":{"disabled":true}`, func(*mcpkit.Config) {})
		save(`"mine":{"args":[]},"other":{"url":"${NOT_SET_ANYWHERE}"},"":{}`)
		save(`"other":{`)
		contains(t, replay(t, hub.View), `\"mine\": it has neither`, "NOT_SET_ANYWHERE", "needs a name", "the old config stays")
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		equal(t, "alerts for a late reader", len(slices.Collect(hub.Events(ended))), 3)
		for _, v := range []*mcpkit.View{hub.Select("mine"), hub.Match("mine__*")} {
			events := replay(t, v)
			contains(t, events, `"source":"config"`, `\"mine\": it has neither`)
			omits(t, events, "other", "NOT_SET_ANYWHERE", "needs a name", "the old config stays")
		}
	})
}
