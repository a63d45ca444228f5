// Package tour walks through fullstack as an MCP client, and prints what happens.
package tour

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const stepTimeout = 5 * time.Minute // a game may have to be built first

// A tour is a client of a running fullstack.
type tour struct {
	out         io.Writer
	session     *mcp.ClientSession
	url         string
	bridgeToken string
	standIn     error        // why the screen is a picture, if it is
	changes     atomic.Int32 // of the tool list, as announced
}

// Run starts this program again with args, on a port and a state folder of its
// own, and takes every step. screen is the program's -screen flag.
func Run(ctx context.Context, out io.Writer, args []string, screen string) error {
	dir, err := os.MkdirTemp("", "mcpkit-tour-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()

	t := &tour{out: out, bridgeToken: cmp.Or(os.Getenv("MCPKIT_BRIDGE_TOKEN"), rand.Text())}
	if screen == "" {
		if t.standIn = findDisplay(ctx); t.standIn != nil {
			screen = filepath.Join(dir, "screen.png")
			err = writeStandIn(screen)
		}
	}
	if err == nil { // the last of a repeated flag counts
		err = t.start(ctx, log, slices.Concat(args, []string{"-tour=false", "-stdio", "-state", dir, "-screen", screen, "-vision-interval=1h"}))
	}
	if err == nil {
		err = errors.Join(t.walk(ctx), t.session.Close())
	}
	if err != nil && ctx.Err() == nil {
		text, _ := os.ReadFile(log.Name()) // the error stands without it
		return fmt.Errorf("%w\n\nThe server's log:\n%s", err, text)
	}
	return err
}

func (t *tour) start(ctx context.Context, log *os.File, args []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	t.url = "http://" + l.Addr().String()
	if err := l.Close(); err != nil {
		return err
	}
	cmd := exec.Command(self, append(args, "-addr", l.Addr().String())...) // it ends with its input
	cmd.Env, cmd.Stderr = append(os.Environ(), "MCPKIT_BRIDGE_TOKEN="+t.bridgeToken), log
	client := mcp.NewClient(&mcp.Implementation{Name: "tour", Version: "1"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { t.changes.Add(1) },
	})
	if t.session, err = client.Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil); err != nil {
		return fmt.Errorf("the server did not start: %w", err)
	}
	return nil
}

func (t *tour) walk(ctx context.Context) error {
	var failed []string
	for i, step := range []struct {
		title string
		run   func(context.Context) error
	}{
		{"Tool lists: only real changes are announced", t.browser},
		{"Tool execution: a model picks a tool from the hub", t.agent},
		{"Vision: a look puts off the next scheduled check", t.vision},
		{"Home: the lamp is switched, and the effect checked", t.home},
		{"Game: a real process is played over TCP", t.game},
		{"Assistant: the door opens, and it lights the hall", t.assistant},
	} {
		if ctx.Err() != nil {
			return errors.New("the tour was interrupted")
		}
		fmt.Fprintf(t.out, "%d. %s\n", i+1, step.title)
		ctx, cancel := context.WithTimeout(ctx, stepTimeout)
		if err := step.run(ctx); err != nil {
			t.say("FAILED: %v", err)
			name, _, _ := strings.Cut(step.title, ":")
			failed = append(failed, name)
		} else {
			t.say("ok")
		}
		cancel()
		fmt.Fprintln(t.out)
	}
	if failed != nil {
		return fmt.Errorf("the tour failed at: %s", strings.Join(failed, ", "))
	}
	fmt.Fprintln(t.out, "Every step passed.")
	return nil
}

func (t *tour) say(format string, args ...any) {
	const indent = "   "
	fmt.Fprintln(t.out, indent+strings.ReplaceAll(strings.TrimSpace(fmt.Sprintf(format, args...)), "\n", "\n"+indent+indent))
}

// call calls a tool and prints the exchange. A tool's error is an error.
func (t *tour) call(ctx context.Context, name, args string) (string, error) {
	t.say("> %s %s", name, args)
	text, err := t.quietly(ctx, name, args, nil)
	if err == nil {
		t.say("< %s", text)
	}
	return text, err
}

// quietly calls a tool, and decodes its structured result into v unless that is nil.
func (t *tour) quietly(ctx context.Context, name, args string, v any) (string, error) {
	res, err := t.session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args)})
	if err != nil {
		return "", err
	}
	var parts []string
	for _, c := range res.Content {
		switch c := c.(type) {
		case *mcp.TextContent:
			parts = append(parts, c.Text)
		case *mcp.ImageContent:
			parts = append(parts, fmt.Sprintf("[%s, %d bytes]", c.MIMEType, len(c.Data)))
		}
	}
	text := strings.Join(parts, "\n")
	if res.IsError {
		return "", fmt.Errorf("%s: %s", name, text)
	}
	if v == nil {
		return text, nil
	}
	data, err := json.Marshal(res.StructuredContent)
	return text, errors.Join(err, json.Unmarshal(data, v))
}

// find returns the first listed tool whose name matches, or "".
func (t *tour) find(ctx context.Context, match func(string) bool) (string, error) {
	for tool, err := range t.session.Tools(ctx, nil) {
		if err != nil {
			return "", err
		}
		if match(tool.Name) {
			return tool.Name, nil
		}
	}
	return "", nil
}

func (t *tour) get(ctx context.Context, path string, v any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, t.url+path, nil)
	if err != nil {
		return err
	}
	if token := strings.TrimSpace(os.Getenv("MCPKIT_TOKEN")); token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", path, resp.Status)
	}
	return json.NewDecoder(resp.Body).Decode(v)
}
