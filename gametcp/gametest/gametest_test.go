package gametest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/gomcpkit/go-mcpkit/gametcp"
	"github.com/gomcpkit/go-mcpkit/gametcp/internal/transcript"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// replies is a player that knows some commands, and crashes on the rest.
type replies map[string]string

func (r replies) Send(_ context.Context, command string) (*gametcp.Reply, error) {
	if text, ok := r[command]; ok {
		return &gametcp.Reply{Text: text}, nil
	}
	return nil, errors.New("gametcp.Send: it crashed\nat 0x1234")
}

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "play.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReplay(t *testing.T) {
	const head = transcript.Header + "\n"
	game := replies{"a": "one\n\n> two \n# three\n! four\n\n", "b": "[EARLIER] tick\nid 42", "empty": ""}
	for name, tc := range map[string]struct {
		text string
		opts ReplayOptions
		want []string // in the error
	}{
		"awkward lines":    {text: head + "> a\n  one\n\n  > two\n  # three\n  ! four\n# note\n> empty\n"},
		"Windows":          {text: "\uFEFF" + transcript.Header + "\r\n> b\r\n  [EARLIER] tick\r\n  id 42\r\n"},
		"an error":         {text: head + "> c\n! it crashed\n"},
		"mask and ignore":  {text: head + "> b\n  id 7\n", opts: ReplayOptions{Mask: []string{`\d+$`}, Ignore: []string{`^\[EARLIER\]`}}},
		"a mask is no gap": {head + "> b\n  [EARLIER] tick\n  id\n", ReplayOptions{Mask: []string{`\d+$`}}, []string{"id …"}},
		"mismatch":         {text: head + "> empty\n\n> b\n  id 41\n> c\n", want: []string{"play.txt:4: b (-recorded +now)", "id 41", "id 42"}},
		"a new error":      {text: head + "> c\n  it crashed\n", want: []string{"! it crashed", "at 0x1234"}},
		"no header":        {text: "> a\n", want: []string{"line 1: want"}},
		"newer":            {text: head[:len(head)-2] + "2\n> a\n", want: []string{"version 2"}},
		"no commands":      {text: head, want: []string{"no commands"}},
		"stray line":       {text: head + "> a\none\n", want: []string{"line 3"}},
		"bad mask":         {head + "> a\n", ReplayOptions{Mask: []string{"("}}, []string{"regexp"}},
	} {
		err := Check(t.Context(), game, file(t, tc.text), &tc.opts)
		if (err == nil) != (tc.want == nil) {
			t.Errorf("%s: got %v", name, err)
			continue
		}
		for _, part := range tc.want {
			if !strings.Contains(err.Error(), part) {
				t.Errorf("%s: no %q in %v", name, part, err)
			}
		}
	}
}

func TestUpdate(t *testing.T) {
	path := file(t, transcript.Header+"\n# why\n> a\n  old\n> b\n  took 1s\n# the end\n")
	Replay(t, replies{"a": "new", "b": "took 2s"}, path, &ReplayOptions{Update: true, Mask: []string{MaskTimes}})
	want := transcript.Header + "\n\n# why\n> a\n  new\n\n> b\n  took 1s\n# the end\n"
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestMasks(t *testing.T) {
	re := regexp.MustCompile(MaskTimes + "|" + MaskIDs)
	for text, want := range map[string]string{
		"2026-01-02T03:04:05.678+01:00 up":     "… up",
		"2026/01/02 03:04:05 in 1m2.5s, 9 ms":  "… in …, …",
		"at 0xc000012345":                      "at …",
		"123e4567-E89B-12d3-a456-426614174000": "…",
		"[Node:1281] <Node#-92233> @Label@12":  "[Node… <Node… @Label…",
		"0: take 3 swords, 12:30, level #2":    "0: take 3 swords, 12:30, level #2",
		"Walked 5 m, then 20m in 3 s":          "Walked 5 m, then 20m in …",
	} {
		if got := re.ReplaceAllString(text, "…"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestDriver(t *testing.T) {
	h := gametcp.NewHandler(&gametcp.HandlerOptions{Token: "t"})
	defer h.Close()
	h.Handle("hang", func(*gametcp.Call) error { return nil })
	running := true
	d := NewDriver(t, h, func() { running = h.Update() }, &DriverOptions{MaxFrames: 5, Token: "t"})
	if reply, err := d.Send(t.Context(), "unknown"); err != nil || !reply.Failed || d.Frames() != 0 {
		t.Errorf("got %+v, %v after %d frames", reply, err, d.Frames())
	}
	if _, err := d.Send(t.Context(), "hang"); !errors.Is(err, gametcp.ErrOutcomeUnknown) || d.Frames() != 5 {
		t.Errorf("got %v after %d frames", err, d.Frames())
	}
	if _, err := d.Send(t.Context(), "hang"); !errors.Is(err, gametcp.ErrBusy) {
		t.Errorf("got %v", err)
	}
	if _, err := d.Send(t.Context(), gametcp.CommandQuit); err != nil || running || d.Frames() != 6 {
		t.Errorf("got %v after %d frames; running: %t", err, d.Frames(), running)
	}
}

// spy keeps the errors that would fail a test.
type spy struct {
	testing.TB
	errors chan string
}

func (s spy) Errorf(format string, args ...any) { s.errors <- fmt.Sprintf(format, args...) }

func TestGame(t *testing.T) {
	complaints := make(chan string, 10)
	t.Run("", func(t *testing.T) {
		release := make(chan struct{})
		g := NewGame(spy{t, complaints}, Step{Command: "slow", Reply: "done", Hold: release}, Step{Command: "die", Crash: true}, Step{Command: "never"})
		c, err := gametcp.Dial(t.Context(), g.Addr(), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		if reply, err := c.Send(t.Context(), "wrong"); err != nil || !reply.Failed {
			t.Errorf("got %+v, %v", reply, err)
		}
		done := make(chan *gametcp.Reply, 1)
		go func() { reply, _ := c.Send(t.Context(), "slow"); done <- reply }()
		release <- struct{}{}
		if reply := <-done; reply == nil || reply.Text != "done" {
			t.Errorf("got %+v", reply)
		}
		if _, err := c.Send(t.Context(), "die"); !errors.Is(err, gametcp.ErrOutcomeUnknown) {
			t.Errorf("got %v", err)
		}
	})
	close(complaints)
	for _, want := range []string{`got "wrong", but the script expects "slow"`, `never got "never"`} {
		if got := <-complaints; !strings.Contains(got, want) {
			t.Errorf("got the complaint %q, want %q", got, want)
		}
	}
}

func TestUpdateKeepsATranscriptIfTheGameDoesNotStart(t *testing.T) {
	const text = "# gametcp transcript, version 1\n\n> system_launch_program\n  A door.\n\n> game_select_option 0\n  It opens.\n"
	l, err := gametcp.NewLauncher(&gametcp.LauncherOptions{Command: []string{"./no-such-game"}})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	path := filepath.Join(t.TempDir(), "play.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	err = Check(t.Context(), l, path, &ReplayOptions{Update: true})
	if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "no-such-game") || string(after) != text {
		t.Errorf("got %v, and the file has\n%s", err, after)
	}
}
