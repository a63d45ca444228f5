package hub_test

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

var clientKinds = []string{"v1", "v2", "v2-new"}

// A tsClient is the official TypeScript client: see testdata/client.mjs. client.py is steered alike.
type tsClient struct {
	*testenv.Process
	t   *testing.T
	in  io.WriteCloser
	out *os.File
	dec *json.Decoder
}

func newTSClient(t *testing.T, kind string, target object) *tsClient {
	t.Helper()
	spec, _ := json.Marshal(target)
	return steer(t, exec.Command(testenv.Program(t, "node"), testdata(t, "client.mjs"), testenv.Installed(t, "node"), kind, string(spec)))
}

func steer(t *testing.T, cmd *exec.Cmd) *tsClient {
	t.Helper()
	cmd.Env, cmd.Dir = testenv.Environ(), t.TempDir()
	in, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	cmd.Stdout = w
	t.Cleanup(func() { r.Close() })
	return &tsClient{testenv.Start(t, cmd), t, in, r, json.NewDecoder(r)}
}

func testdata(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// do runs a method of the client, and decodes its result into v.
func (c *tsClient) do(v any, methodAndArgs ...any) {
	c.t.Helper()
	reply := struct {
		Result any
		Error  string
	}{Result: v}
	_ = c.out.SetReadDeadline(time.Now().Add(time.Minute))
	err := json.NewEncoder(c.in).Encode(methodAndArgs)
	if err == nil {
		err = c.dec.Decode(&reply)
	}
	if err != nil || reply.Error != "" {
		c.t.Fatalf("%v: %v %s", methodAndArgs, err, reply.Error)
	}
}

type result struct {
	Content []struct {
		Text string
		Data []byte
	}
	IsError bool
}

func (r result) String() string {
	var texts []string
	for _, c := range r.Content {
		texts = append(texts, c.Text)
	}
	return strings.Join(texts, "\n")
}

func (c *tsClient) call(name string, args object) (r result) {
	c.t.Helper()
	c.do(&r, "callTool", object{"name": name, "arguments": args})
	return r
}

// want calls a tool, which must succeed with a text that has part in it.
func (c *tsClient) want(name string, args object, part string) result {
	c.t.Helper()
	r := c.call(name, args)
	if r.IsError || !strings.Contains(r.String(), part) {
		c.t.Fatalf("%s: want %q, got (error: %t):\n%s", name, part, r.IsError, r)
	}
	return r
}

func (c *tsClient) tools() (names []string) {
	c.t.Helper()
	var list struct{ Tools []struct{ Name string } }
	c.do(&list, "listTools")
	for _, tool := range list.Tools {
		names = append(names, tool.Name)
	}
	return names
}

func (c *tsClient) changes() (n int) {
	c.t.Helper()
	c.do(&n, "changes")
	return n
}

// quit closes the client as an application would.
func (c *tsClient) quit() {
	c.t.Helper()
	if c.in.Close(); c.Wait() != nil {
		c.t.Fatalf("the client ended with %v", c.Wait())
	}
}

var none = object{}
