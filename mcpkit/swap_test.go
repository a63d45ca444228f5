package mcpkit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/memhttp"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestASwapIsOneChange(t *testing.T) {
	forEras(t, func(t *testing.T, era string, opts *quirks) {
		server := func(name string, delay time.Duration, tools ...tool) mcpkit.ServerConfig {
			return mcpkittest.NewServer(t, &quirks{NewEra: opts.NewEra, StartDelay: delay}, append(tools, ping)...).Config(name)
		}
		const slow = 500 * time.Millisecond
		prefixed := server("c", slow)
		prefixed.Prefix = new("p")
		hub := newHub(t, nil)
		must(t, hub.Load(&mcpkit.Config{Servers: servers{server("a", 0)}}))
		client := connect(t, hub.Transport(), era, nil)
		listed(t, client)
		for _, step := range []struct {
			what string
			next servers
			want string
		}{
			{"another name", servers{server("b", slow)}, "b__ping"},
			{"two for one", servers{server("c", 0), server("d", slow)}, "c__ping d__ping"},
			{"two that change", servers{server("c", 0, tool{Name: "x"}), server("d", slow, tool{Name: "y"})}, "c__ping c__x d__ping d__y"},
			{"one disabled for another", servers{server("c", slow), {Name: "d", Disabled: true}}, "c__ping"},
			{"another prefix", servers{prefixed}, "p__ping"},
		} {
			start := time.Now()
			must(t, hub.Load(&mcpkit.Config{Servers: step.next}))
			equal(t, "tools after "+step.what, listed(t, client), step.want)
			equal(t, "wait for "+step.what, time.Since(start), slow)
			client.hears(t, step.what, 1)
		}
	})
}

func TestASavedSwapIsOneChangeOfEachList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := library("b")
		slow.AddReceivingMiddleware(before("resources/templates/list", func() error { time.Sleep(time.Second); return nil }))
		const a, b = `"a":{"url":"http://127.0.0.1:0"}`, `"b":{"url":"http://127.0.0.1:0"}`
		hub, save := watched(t, a+","+b, func(cfg *mcpkit.Config) {
			cfg.Servers[0].HTTPClient = memhttp.Client(sdkHandler(library("a"), newEra))
			cfg.Servers[1].HTTPClient = memhttp.Client(sdkHandler(slow, newEra))
		})
		save(a)
		client := connectRaw(t, hub.View, oldEra)
		client.write(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		heard := make(chan string, 10)
		go func() {
			for {
				line, err := client.in.ReadString('\n')
				if err != nil {
					return
				}
				heard <- strings.Split(line, "/")[1]
			}
		}()
		save(b)
		var lists []string
		for len(heard) > 0 {
			lists = append(lists, <-heard)
		}
		slices.Sort(lists)
		equal(t, "notifications", fmt.Sprint(lists), "[prompts resources tools]")
		equal(t, "tools", listed(t, hub), "b__echo")
	})
}

func TestAReplacementThatHangsDelaysARemovalBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, hung := mcpkittest.NewServer(t, nil, ping), mcpkittest.NewServer(t, &quirks{StartDelay: time.Hour}, ping)
		hub := newHub(t, nil)
		must(t, hub.Load(&mcpkit.Config{Servers: servers{old.Config("old")}}))
		client := connect(t, hub.Transport(), oldEra, nil)
		listed(t, client)
		must(t, hub.Load(&mcpkit.Config{Servers: servers{hung.Config("hung"), mcpkittest.NewServer(t, nil, ping).Config("quick")}}))
		contains(t, call(t, client, "old__ping"), "error")
		equal(t, "calls that arrived", len(old.Calls()), 0)
		time.Sleep(time.Millisecond)
		client.hears(t, "the removal", 1)
		equal(t, "tools", listed(t, client), "quick__ping")

		must(t, hub.Load(&mcpkit.Config{Servers: servers{hung.Config("hung")}}))
		must(t, hub.Add(old.Config("quick")))
		equal(t, "a name that a swap was about to free", call(t, client, "quick__ping"), "pong")
	})
}
