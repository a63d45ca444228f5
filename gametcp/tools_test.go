package gametcp

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type agent struct {
	*mcp.ClientSession
	t *testing.T
}

func agentOf(t *testing.T, l *Launcher, opts *mcp.ClientOptions) agent {
	server := mcp.NewServer(&mcp.Implementation{Name: "game"}, nil)
	l.AddTools(server)
	near, far := mcp.NewInMemoryTransports()
	if _, err := server.Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, opts).Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return agent{session, t}
}

func render(res *mcp.CallToolResult) string {
	var parts []string
	if res.IsError {
		parts = append(parts, "ERROR")
	}
	for _, c := range res.Content {
		switch c := c.(type) {
		case *mcp.TextContent:
			parts = append(parts, c.Text)
		case *mcp.ImageContent:
			parts = append(parts, c.MIMEType)
		}
	}
	return strings.Join(parts, "|")
}

func (a agent) call(name string, args map[string]any) string {
	a.t.Helper()
	res, err := a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: name, Arguments: args})
	if err != nil {
		a.t.Fatal(err)
	}
	return render(res)
}

func (a agent) want(name string, args map[string]any, want string) {
	a.t.Helper()
	if got := a.call(name, args); got != want {
		a.t.Errorf("%s: got %q, want %q", name, got, want)
	}
}

func (a agent) wantTools(extra ...string) {
	a.t.Helper()
	list, err := a.ListTools(a.t.Context(), nil)
	if err != nil {
		a.t.Fatal(err)
	}
	var got []string
	for _, tool := range list.Tools {
		got = append(got, tool.Name)
	}
	want := append(extra, CommandLaunch, CommandSelectOption, CommandNodeTree, CommandQuit) //nolint:gocritic // extra is not used again
	if slices.Sort(want); !slices.Equal(got, want) {
		a.t.Errorf("tools: %q, want %q", got, want)
	}
}

func TestDeclaredTools(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "play.txt")
	l := launcherOf(t, LauncherOptions{
		Command: childCommand("plain"), TranscriptPath: path,
		Commands: []Command{{Name: "say", Params: []Param{{Name: "words", Type: "text"}}}},
	})
	a := agentOf(t, l, nil)
	a.wantTools("say")
	a.want(CommandNodeTree, nil, "ERROR|the game is not running\nCall system_launch_program to start the game.")
	a.want(CommandLaunch, nil, "did system_launch_program")
	a.want(CommandLaunch, nil, "ERROR|the game is already running: end it with game_quit first")
	a.want(CommandSelectOption, map[string]any{"option_index": 2}, "did game_select_option 2")
	for _, index := range []any{nil, -1, "0\ngame_quit"} {
		wantContains(t, a.call(CommandSelectOption, map[string]any{"option_index": index}), "ERROR|not sent: option_index")
	}
	a.want("say", map[string]any{"words": "good day"}, "did say good day")
	a.want(CommandQuit, nil, "bye")
	const want = `# gametcp transcript, version 1

> system_launch_program
  did system_launch_program

> game_select_option 2
  did game_select_option 2

> say good day
  did say good day

> game_quit
  bye
`
	if got := readFile(t, path); got != want {
		t.Errorf("the transcript:\n%s", got)
	}
}

func TestDiscoveredTools(t *testing.T) {
	t.Parallel()
	l := launcherOf(t, LauncherOptions{Discover: true})
	a := agentOf(t, l, nil)
	a.wantTools()
	wantContains(t, a.call(CommandLaunch, nil), "ready", "|The game also offers these tools: learn")
	a.want("learn", nil, "The game responded, and logged nothing.")
	a.wantTools("learn", "jump")
	agentOf(t, l, nil).want("jump", map[string]any{"height": 3}, "jumped 3|image/png")
	a.want(CommandQuit, nil, "The game has quit.")
	a.call(CommandLaunch, nil)
	a.wantTools("learn")
}

func TestBadDiscovery(t *testing.T) {
	l := launcherOf(t, LauncherOptions{Discover: true})
	reply := parseReply("", `hi
[COMMANDS] {"version":1,"commands":[{"name":"good","future":1},{"name":"bad name"},{"name":"odd","params":7},{"name":"game_quit"},{"name":"good"}]}`)
	l.adopt(reply)
	wantContains(t, reply.Text, "hi\n[WARN] discovery: command \"bad name\"", "\n[WARN] discovery: command \"odd\"")
	reply = parseReply("", `[COMMANDS] {"version":2,"commands":[]}`)
	l.adopt(reply)
	wantContains(t, reply.Text, "version 1")
	agentOf(t, l, nil).wantTools("good")
}

func TestLateReplyIsReported(t *testing.T) {
	t.Parallel()
	h := NewHandler(nil)
	defer h.Close()
	h.Handle("slow", func(*Call) error { return nil })
	addr, err := h.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "play.txt")
	l := launcherOf(t, LauncherOptions{Attach: addr.String(), TranscriptPath: path})
	play(t, l, CommandLaunch)
	ctx, cancel := context.WithCancel(t.Context())
	slow := async(func() (*Reply, error) { return l.Send(ctx, "slow") })
	<-h.Wake()
	h.Update()
	cancel()
	wantContains(t, render(result(nil, nil, slow.err())), "ERROR|", "outcome unknown", "Do not repeat it")
	_, _ = h.Write([]byte("at last\n"))
	h.Respond()
	agentOf(t, l, nil).want(CommandNodeTree, nil,
		"ERROR|Late reply to the earlier command \"slow\":\nat last|Reply to this call:\n[EXCEPTION] unknown command \"show_node_tree\"")
	wantContains(t, readFile(t, path), "> slow\n! outcome unknown", "# > slow\n#   at last\n\n> show_node_tree")
}

func TestBuildReportsProgress(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	a := agentOf(t, launcherOf(t, LauncherOptions{Build: childCommand("stall")}), &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			if strings.HasSuffix(req.Params.Message, "): compiling shaders") && req.Params.Progress > 0 {
				cancel()
			}
		},
	})
	params := &mcp.CallToolParams{Name: CommandLaunch}
	params.SetProgressToken("p")
	_, err := a.CallTool(ctx, params)
	wantError(t, err, context.Canceled)
}

// attached serves a handler in this process.
func attached(t *testing.T, h *Handler) agent {
	addr, err := h.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	h.Handle(CommandLaunch, func(c *Call) error { c.Respond(); return nil })
	var loop sync.WaitGroup
	loop.Go(func() {
		for h.Update() {
			<-h.Wake()
		}
	})
	t.Cleanup(func() { h.Close(); loop.Wait() })
	return agentOf(t, launcherOf(t, LauncherOptions{Attach: addr.String(), Discover: true}), nil)
}

func TestTheTreeToolGainsParameters(t *testing.T) {
	t.Parallel()
	type optional struct {
		Depth int `json:"depth,omitempty"`
	}
	type required struct {
		Depth int `json:"depth"`
	}
	h := NewHandler(nil)
	Define(h, CommandNodeTree, "", func(c *Call, in optional) error {
		fmt.Fprintln(h, "to depth", in.Depth)
		Define(h, CommandNodeTree, "", func(*Call, required) error { return nil })
		c.Respond()
		return nil
	})
	a := attached(t, h)
	a.want(CommandLaunch, nil, "The game responded, and logged nothing.")
	a.want(CommandNodeTree, map[string]any{"depth": 2}, "to depth 2")
	a.wantTools()
	wantContains(t, a.call(CommandNodeTree, map[string]any{"depth": 2}), "unknown argument")
}

func TestAHugeReplyIsCutForTheModel(t *testing.T) {
	for _, text := range []string{strings.Repeat("好", 3<<20), strings.Repeat("a line\n", 1<<19) + "[EXCEPTION] amid\n" + strings.Repeat("a line\n", 1<<19)} {
		got := render(result(nil, parseReply("dump", "first\n"+text+"\nlast"), nil))
		if len(got) > maxResultBytes+100 || !utf8.ValidString(got) || !strings.Contains(got, "first\n") || !strings.HasSuffix(got, "\nlast") {
			t.Errorf("got %d bytes: %.100q", len(got), got)
		}
		if text[0] == 'a' {
			wantContains(t, got, "ERROR|", "[EXCEPTION] amid\n[DROPPED] ")
		} else {
			wantContains(t, got, " more bytes)")
		}
	}
}
