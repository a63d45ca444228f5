package gametcp

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/redact"
)

// runLeakyGame prints its variables, in a reply and as it crashes.
func runLeakyGame(addr string) {
	var text string
	for _, name := range []string{"MCPKIT_TOKEN", "MCPKIT_BRIDGE_TOKEN", "OPENAI_API_KEY", envToken, "LEVEL"} {
		text += fmt.Sprintf("(%s)", os.Getenv(name))
	}
	h := NewHandler(nil)
	h.Handle(CommandLaunch, func(c *Call) error { fmt.Fprintln(io.MultiWriter(h, os.Stdout), text); c.Respond(); return nil })
	h.Handle("crash", func(*Call) error { fmt.Println(text); os.Exit(2); return nil })
	if _, err := h.Listen(addr); err != nil {
		panic(err)
	}
	for h.Update() {
		<-h.Wake()
	}
}

func TestAGameGivesNoSecretAway(t *testing.T) {
	t.Setenv("MCPKIT_TOKEN", "the-hub's")
	t.Setenv("MCPKIT_BRIDGE_TOKEN", "the-bridge's")
	t.Setenv("OPENAI_API_KEY", "sk-the-model's")
	t.Setenv("LEVEL", "lighthouse")
	const want = "()()([hidden])([hidden])(lighthouse)"
	path := filepath.Join(t.TempDir(), "game.log")
	l := launcherOf(t, LauncherOptions{Command: childCommand("leaky"), RandomToken: true, LogPath: path})
	reply, err := l.Launch(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	wantContains(t, reply.Text, want)
	wantContains(t, readFile(t, path), want) // while the game runs
	_, err = l.Send(t.Context(), "crash")
	wantError(t, err, ErrOutcomeUnknown, want)
	wantContains(t, readFile(t, path), want+"\n"+want)
}

func TestACutInTheLogSplitsNoSecret(t *testing.T) {
	const secret = "ZYXWVUTSRQPO"
	path := filepath.Join(t.TempDir(), "game.log")
	f, err := openLog(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.close()
	f.redactor, f.limit = redact.New(secret), maxOutputBytes
	fmt.Fprint(f, "key: ", secret, strings.Repeat(".", maxOutputBytes-6))
	excerpt, err := f.excerpt(false), f.keepUp()
	kept, _ := os.ReadFile(path + ".1")
	for _, got := range []string{excerpt, string(kept)} {
		if err != nil || strings.ContainsAny(got, secret) || !strings.Contains(got, "[hidden]...") {
			t.Errorf("got %.40q, %v", got, err)
		}
	}
}

func TestTheLogWaitsForTheRestOfASecret(t *testing.T) {
	const text = "one\nkey ZYXWVUTSRQPO!\nZYX and more"
	path := filepath.Join(t.TempDir(), "game.log")
	f, err := openLog(path)
	if err != nil {
		t.Fatal(err)
	}
	f.redactor = redact.New("ZYXWVUTSRQPO")
	for i := range len(text) {
		_, _ = f.WriteString(text[i : i+1])
		if err := f.keepUp(); err != nil {
			t.Fatal(err)
		}
	}
	running := readFile(t, path)
	f.close()
	if ended := readFile(t, path); running != "one\nkey [hidden]!\n" || ended != running+"ZYX and more" {
		t.Errorf("got %q, and then %q", running, ended)
	}
}
