package testenv

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Server is a running example that serves HTTP.
type Server struct {
	*Process
	URL string // without a path
}

// Fullstack builds and starts examples/fullstack on a free port with a fresh
// state folder. Later flags win, so args may replace either. env adds to [Environ].
func Fullstack(t testing.TB, env []string, args ...string) *Server {
	t.Helper()
	return Serve(t, Build(t, "./examples/fullstack"), env, append([]string{"-state", t.TempDir()}, args...)...)
}

// Serve starts an example that has an -addr flag, and waits until it answers.
func Serve(t testing.TB, bin string, env []string, args ...string) *Server {
	t.Helper()
	args = append([]string{"-addr", FreeAddr(t)}, args...)
	var addr string
	for i, arg := range args {
		if arg == "-addr" {
			addr = args[i+1]
		}
	}
	return Run(t, addr, bin, env, args...)
}

// Run starts a program that serves on addr, and waits until it answers.
func Run(t testing.TB, addr, bin string, env []string, args ...string) *Server {
	t.Helper()
	s := &Server{URL: "http://" + addr}
	cmd := exec.Command(bin, args...)
	cmd.Env, cmd.Dir = Environ(env...), t.TempDir()
	s.Process = Start(t, cmd)
	Eventually(t, filepath.Base(bin), func() bool {
		select {
		case <-s.Done():
			t.Fatalf("%s exited: %v", filepath.Base(bin), s.Wait())
		default:
		}
		resp, err := http.Get(s.URL + "/healthz")
		return err == nil && resp.Body.Close() == nil
	})
	return s
}

// ManualBlock returns the first block of code in that language on a page of docs.
func ManualBlock(t testing.TB, page, language string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(Root(), "docs", page))
	_, block, found := strings.Cut(string(text), "```"+language+"\n")
	if !found {
		t.Fatalf("%s has no block of %s: %v", page, language, err)
	}
	block, _, _ = strings.Cut(block, "```")
	return block
}

// Connect returns an MCP client of the server's /mcp. opts may be nil.
func (s *Server) Connect(t testing.TB, opts *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, opts)
	session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: s.URL + "/mcp"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

// GetJSON decodes the answer of a GET route into v.
func (s *Server) GetJSON(t testing.TB, path string, v any) {
	t.Helper()
	resp, err := http.Get(s.URL + path)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(resp.Body).Decode(v); err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("GET %s: %s, %v", path, resp.Status, err)
	}
}

// ConfigFile writes v as JSON and returns the file's path.
func ConfigFile(t testing.TB, v any) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.json")
	data, err := json.Marshal(v)
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Call calls a tool and returns its text and its result. A protocol error
// fails the test; a tool error does not.
func Call(t testing.TB, session *mcp.ClientSession, name string, args any) (string, *mcp.CallToolResult) {
	t.Helper()
	res, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: args})
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	var texts []string
	for _, c := range res.Content {
		if text, ok := c.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	return strings.Join(texts, "\n"), res
}
