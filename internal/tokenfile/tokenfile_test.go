package tokenfile_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/tokenfile"
)

func TestMadeOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state", "token.json")
	tokens := make([]string, 8)
	var wg sync.WaitGroup
	for i := range tokens {
		wg.Go(func() { tokens[i], _ = tokenfile.Load(path) })
	}
	wg.Wait()
	if tokens = slices.Compact(tokens); len(tokens) != 1 || len(tokens[0]) < 20 {
		t.Errorf("got tokens %q, want one", tokens)
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v; want mode 0600", info, err)
	}
}

func TestStoredFormats(t *testing.T) {
	for content, want := range map[string]string{
		`{"version":1,"token":"kept"}`: "kept",
		`{"version":2,"token":"x"}`:    "later release",
		`{"version":1`:                 "damaged",
	} {
		path := filepath.Join(t.TempDir(), "token.json")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := tokenfile.Load(path)
		if err != nil {
			got = err.Error()
		}
		if after, _ := os.ReadFile(path); !strings.Contains(got, want) || string(after) != content {
			t.Errorf("%s: got %q and left %s, want %q", content, got, after, want)
		}
	}
}
