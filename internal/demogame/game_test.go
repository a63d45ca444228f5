package demogame

import (
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/gomcpkit/go-mcpkit/gametcp"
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
