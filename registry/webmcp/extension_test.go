package webmcp_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/registry/webmcp"
)

func TestWriteExtension(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "extension")
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Error(err)
		}
		return string(data)
	}
	check(webmcp.WriteExtension(dir, "http://127.0.0.1:1/webmcp"))
	check(os.Remove(filepath.Join(dir, "worker.js")))
	check(webmcp.WriteExtension(dir, "https://hub.example/webmcp"))
	for _, name := range regexp.MustCompile(`\w+\.(js|html)`).FindAllString(read("manifest.json"), -1) {
		read(name)
	}
	if got := read("bridge.json"); got != `{"url":"wss://hub.example/webmcp","version":1}` {
		t.Errorf("bridge.json is %s", got)
	}

	if err := webmcp.WriteExtension(dir, "127.0.0.1:1"); err == nil || !strings.Contains(err.Error(), "must look like") {
		t.Errorf("a URL without a scheme: %v", err)
	}
	const foreign = `{"name":"mine"}`
	check(os.WriteFile(filepath.Join(dir, "manifest.json"), []byte(foreign), 0o600))
	if err := webmcp.WriteExtension(dir, "http://127.0.0.1:1/"); err == nil || read("manifest.json") != foreign {
		t.Errorf("another extension's folder: %v", err)
	}
}
