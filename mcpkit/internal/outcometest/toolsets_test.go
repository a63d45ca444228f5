package outcometest

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/gomcpkit/go-mcpkit/gametcp"
	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
	"github.com/gomcpkit/go-mcpkit/registry/webmcp"
	"github.com/gomcpkit/go-mcpkit/registry/webmcp/webmcptest"
	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

// nothingDone is a toolset's plain error for a call that it could not begin. It promises less than it could.
var nothingDone = verdict{failed, 0}

var homeActs = []act{succeed, fail, hang, crash, beDown}

var toolsets = []kind{
	{
		name: "vision", start: startVision, acts: []act{succeed, fail, hang, panics, beDown},
		// A look changes nothing, so there is no effect to be unsure of.
		except: map[act]verdict{hang: ranFailed, panics: ranFailed, beDown: nothingDone},
	},
	{
		name: "home control", start: home("ha_control", `{"targets":["input_button.doorbell"],"action":"press"}`), acts: homeActs,
		except: map[act]verdict{beDown: nothingDone},
	},
	{
		name: "home service", start: home("ha_call_service", `{"targets":["input_button.doorbell"],"service":"input_button.press"}`), acts: homeActs,
		except: map[act]verdict{beDown: nothingDone},
	},
	{
		name: "game", start: startGame, acts: []act{succeed, fail, hang, overrun, crash, panics, beDown}, realTime: true,
		// A game reports its own panic, as it does any exception.
		except: map[act]verdict{panics: ranFailed},
	},
	{name: "browser tab", start: startTab, acts: []act{succeed, fail, hang, crash, beDown}},
}

// work is the far end of a toolset: it counts a run, and does the act.
func (t *trial) work(ctx context.Context, die func()) error {
	switch t.ran.Add(1); t.fault.act {
	case fail:
		return errNo
	case panics:
		panic("on purpose")
	case crash:
		die()
		fallthrough
	case hang:
		<-ctx.Done()
		return ctx.Err()
	}
	return nil
}

func startVision(t *trial) {
	display := visiontest.NewDisplay(64, 64)
	display.Print(0, 0, "a screen")
	screen, err := vision.NewScreen(&vision.Options{Capturer: display, Analyzer: vision.AnalyzerFunc(func(ctx context.Context, _ string, _ []byte, _ string) (string, error) {
		return "some text", t.work(ctx, nil)
	})})
	t.must(err)
	t.Cleanup(func() { screen.Close() })
	t.tool, t.args, t.stop = "look_screen", `{"message":"What is there?"}`, func() { display.Fail(errNo) }
	t.must(t.hub.Mount("s", screen))
}

// home presses a button, which is not a call that the client may repeat.
func home(tool, args string) func(*trial) {
	return func(t *trial) {
		const button = "input_button.doorbell"
		ha := hatest.NewServer(&hatest.Options{InMemory: true, Home: &hatest.Home{Entities: []hatest.Entity{{ID: button, State: "unknown"}}}})
		t.Cleanup(func() { ha.Close() })
		ha.HandleService("input_button.press", func(hatest.Call) (any, error) {
			err := t.work(t.Context(), ha.DropSockets)
			if err == nil {
				ha.SetState(button, time.Now().Format(time.RFC3339))
			}
			return nil, err
		})
		client, err := homeassistant.NewClient(ha.URL, ha.Token, &homeassistant.Options{HTTPClient: ha.Client()})
		t.must(err)
		t.Cleanup(func() { client.Close() })
		h, err := homeassistant.NewHome(client, &homeassistant.HomeOptions{Policy: homeassistant.Policy{Services: []string{"input_button.press"}}})
		t.must(err)
		t.tool, t.args, t.stop = tool, args, ha.Stop
		t.must(t.hub.Mount("s", h))
	}
}

func startGame(t *trial) {
	t.tool, t.args = gametcp.CommandSelectOption, `{"option_index":0}`
	gameOpts, launcherOpts := new(gametcp.HandlerOptions), new(gametcp.LauncherOptions)
	switch t.fault.act {
	case hang:
		launcherOpts.CommandTimeout = 50 * time.Millisecond
	case overrun:
		gameOpts.Deadline = time.Second // time for the game's loop to begin it
	}
	game := gametcp.NewHandler(gameOpts)
	game.Handle(".*", func(c *gametcp.Call) (err error) {
		if c.Command == t.tool+" 0" {
			if t.fault.act == hang || t.fault.act == overrun {
				t.ran.Add(1)
				return nil // and never respond
			}
			err = t.work(t.Context(), func() { game.Close() })
		}
		if err == nil {
			c.Respond()
		}
		return err
	})
	addr, err := game.Listen("127.0.0.1:0")
	t.must(err)
	t.Cleanup(func() { game.Close() })
	go func() {
		for {
			select {
			case <-game.Wake():
				game.Update()
			case <-t.Context().Done():
				return
			}
		}
	}()

	launcherOpts.Attach = addr.String()
	launcher, err := gametcp.NewLauncher(launcherOpts)
	t.must(err)
	t.Cleanup(func() { launcher.Close() })
	probe := func() error {
		_, err := launcher.Send(t.Context(), gametcp.CommandNodeTree)
		return err
	}
	if _, err := launcher.Launch(t.Context()); !errors.Is(err, gametcp.ErrOutcomeUnknown) { // a busy machine may miss the short timeout
		t.must(err)
	}
	t.eventually("the game to answer", func() bool { return probe() == nil })
	t.stop = func() {
		game.Close()
		t.eventually("the game to be gone", func() bool { return errors.Is(probe(), gametcp.ErrNotRunning) })
	}
	t.must(t.hub.Mount("s", launcher))
}

func startTab(t *trial) {
	const site, token = "https://shop.example", "a token"
	bridge, err := webmcp.NewBridge(token, &webmcp.Options{AllowedOrigins: []string{site}})
	t.must(err)
	t.Cleanup(func() { bridge.Close() })
	browser, err := webmcptest.Connect(t.Context(), bridge, token)
	t.must(err)
	t.Cleanup(func() { browser.Close() })
	t.must(browser.Open(site).Register(webmcptest.Tool{Name: "work", Execute: func(ctx context.Context, _ json.RawMessage) (any, error) {
		return "done", t.work(ctx, func() { go browser.Close() }) // it waits for this function
	}}))
	t.tool, t.stop = webmcp.ToolName(site, "work"), func() { browser.Close() }
	t.settle()
	t.must(t.hub.Mount("s", bridge))
}
