package demogame

import (
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/gomcpkit/go-mcpkit/gametcp"
	"github.com/gomcpkit/go-mcpkit/gametcp/gametest"
)

func TestMain(m *testing.M) {
	if os.Getenv("RUN_DEMOGAME") != "" {
		os.Exit(Main(os.Args[1:]))
	}
	goleak.VerifyTestMain(m)
}

func TestFirstOptionEndsTheGame(t *testing.T) {
	l, err := gametcp.NewLauncher(&gametcp.LauncherOptions{
		Command: []string{os.Args[0]}, Env: map[string]string{"RUN_DEMOGAME": "1", "GORACE": "atexit_sleep_ms=0"},
		Discover: true, RandomToken: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	reply, err := l.Launch(t.Context())
	for turn := 0; err == nil && !strings.Contains(reply.Text, "The end"); turn++ {
		if reply.Failed || turn > len(story) {
			t.Fatalf("turn %d: %s", turn, reply.Text)
		}
		reply, err = l.Send(t.Context(), "game_select_option 0")
	}
	if err != nil {
		t.Fatal(err)
	}
	if reply, err := l.Quit(t.Context()); err != nil || reply.Text != "Goodbye." {
		t.Errorf("Quit = %+v, %v", reply, err)
	}
}

// From anywhere in the story too, whatever is in the bag.
func TestNoDeadEnds(t *testing.T) {
	for name := range story {
		for _, bag := range [][]string{nil, {"oil"}, {"matches"}} {
			h := gametcp.NewHandler(nil)
			g := New(h, h)
			g.scene, g.bag = name, bag
			driver := gametest.NewDriver(t, h, func() { g.Frame() }, nil)
			reply, err := driver.Send(t.Context(), gametcp.CommandLaunch)
			for turn := 0; err == nil && turn < len(story) && !strings.Contains(reply.Text, "The end"); turn++ {
				reply, err = driver.Send(t.Context(), "game_select_option 0")
			}
			if err != nil || !strings.Contains(reply.Text, "The end") {
				t.Errorf("from %s with %q: %+v, %v", name, bag, reply, err)
			}
			h.Close()
		}
	}
}

func TestTreeAndBadChoice(t *testing.T) {
	h := gametcp.NewHandler(nil)
	defer h.Close()
	g := New(h, h)
	driver := gametest.NewDriver(t, h, func() { g.Frame() }, nil)
	for command, want := range map[string]string{
		"game_select_option 3": "[EXCEPTION] game_select_option 3: the options are 0 to 2",
		"show_node_tree":       "\n  Dialogue (Panel)\n    Option0 (Button) \"Knock",
	} {
		if reply, err := driver.Send(t.Context(), command); err != nil || !strings.Contains(reply.Text, want) {
			t.Errorf("%s: got %+v, %v", command, reply, err)
		}
	}
}
