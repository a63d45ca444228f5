package mcpkit_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/memhttp"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

// watched loads and watches a file in a bubble, after edit has had its config.
// save writes other entries, and waits for their effects.
func watched(t *testing.T, entries string, edit func(*mcpkit.Config)) (hub *mcpkit.Hub, save func(entries string)) {
	path := filepath.Join(t.TempDir(), "mcp.json")
	write := func(entries string) { must(t, os.WriteFile(path, []byte(`{"mcpServers":{`+entries+`}}`), 0o600)) }
	write(entries)
	cfg, err := mcpkit.ReadConfig(path)
	must(t, err)
	edit(cfg)
	hub = newHub(t, nil)
	must(t, errors.Join(hub.Load(cfg), hub.Wait(t.Context())))
	hub.Watch(cfg)
	return hub, func(entries string) { write(entries); time.Sleep(5 * time.Second) }
}

func TestAReloadKeepsWhatGoSet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var headers string
		handler := sdkHandler(serverOf("read", "write"), newEra)
		client := memhttp.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			headers = fmt.Sprint(r.Header["From-File"], r.Header["From-Go"], r.Header["Dropped"])
			mu.Unlock()
			handler.ServeHTTP(w, r)
		}))
		dialed := mcpkittest.NewServer(t, nil, ping)
		const entries = `"a":{"url":"http://127.0.0.1:0","headers":{"From-File":"1","Dropped":"x"}},"unwanted":{"command":"no-such-program"}`
		hub, save := watched(t, entries, func(cfg *mcpkit.Config) {
			a := &cfg.Servers[0]
			a.Name, a.HTTPClient, a.ExcludeTools, a.Headers["From-Go"] = "renamed", client, []string{"write"}, "go"
			delete(a.Headers, "Dropped")
			cfg.Servers = append(cfg.Servers[:1], dialed.Config("dialed"), mcpkit.ServerConfig{Name: "inner", Server: sdkServer(nil)})
		})
		const tools = "dialed__ping inner__echo renamed__read"

		events := hub.Events(t.Context())
		save(entries + "\n")
		hub.Publish("", "end", nil)
		for e := range events {
			equal(t, fmt.Sprint("the first event after a newline, ", e.Data), e.Type, "end")
			break
		}
		equal(t, "tools after a newline", listed(t, hub), tools)

		save(strings.Replace(entries, `"1"`, `"2","from-go":"file"`, 1) + `,"new":{"disabled":true}`)
		equal(t, "tools after an edit", listed(t, hub), tools)
		mu.Lock()
		equal(t, "headers", headers, "[2] [go] []")
		mu.Unlock()
		equal(t, "servers", serverNames(hub.View), "renamed dialed inner new")
		equal(t, "connections of the appended server", dialed.Count("initialize"), 1)

		save(`"dialed":{"disabled":true}`)
		equal(t, "tools after a removal and a restriction", listed(t, hub), "inner__echo")
		save(entries)
		equal(t, "tools after their undoing", listed(t, hub), tools)
	})
}

func TestAReloadKeepsTheRestrictionsOfBothSides(t *testing.T) {
	type config = mcpkit.ServerConfig
	for name, c := range map[string]struct {
		before, after string
		edit          func(*config)
		want          string
	}{
		"both exclude":         {``, `,"excludeTools":["b"]`, func(c *config) { c.ExcludeTools = []string{"a*"} }, "c"},
		"the file lifts its":   {`,"excludeTools":["b"]`, ``, func(c *config) { c.ExcludeTools = append(c.ExcludeTools, "c") }, "a1 a2 b"},
		"both include":         {``, `,"includeTools":["*1","b"]`, func(c *config) { c.IncludeTools = []string{"a*"} }, "a1"},
		"the file widens":      {`,"includeTools":["a*"]`, ``, func(c *config) { c.IncludeTools[0] = "a1" }, "a1"},
		"the file allows none": {``, `,"includeTools":[]`, func(c *config) { c.IncludeTools = []string{"b"} }, ""},
		"Go allows none":       {``, `,"includeTools":["b"]`, func(c *config) { c.IncludeTools = []string{} }, ""},
		"Go disables":          {``, `,"timeout":"1s"`, func(c *config) { c.Disabled = true }, ""},
		"the file disables":    {``, `,"disabled":true`, func(*config) {}, ""},
	} {
		bubble(t, name, func(t *testing.T) {
			entry := func(more string) string { return `"s":{"url":"http://127.0.0.1:0","prefix":""` + more + `}` }
			hub, save := watched(t, entry(c.before), func(cfg *mcpkit.Config) {
				cfg.Servers[0].HTTPClient = memhttp.Client(sdkHandler(serverOf("a1", "a2", "b", "c"), newEra))
				c.edit(&cfg.Servers[0])
			})
			save(entry(c.after))
			equal(t, "tools", listed(t, hub), c.want)
			equal(t, "error", hub.Status()[0].LastError, "")
		})
	}
}

func TestAReloadFollowsTheLatestLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cfg *mcpkit.Config
		hub, save := watched(t, ``, func(c *mcpkit.Config) {
			cfg, c.Servers = c, servers{{Name: "s", Server: serverOf("a", "b"), ExcludeTools: []string{"a"}}}
		})
		cfg.Servers[0].ExcludeTools[0] = "b"
		must(t, hub.Load(cfg))
		save("\n")
		equal(t, "tools", listed(t, hub), "s__a")
	})
}
