//go:build linux

package vision_test

import (
	"log"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

var (
	binDir    string // outlives the test that builds into it
	buildOnce sync.Once
)

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "vision-e2e"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

// fullstack is [testenv.Fullstack] with one build for all tests, as linking takes seconds.
func fullstack(t *testing.T, env []string, args ...string) *testenv.Server {
	t.Helper()
	bin := filepath.Join(binDir, "fullstack")
	buildOnce.Do(func() { check(t, os.Rename(testenv.Build(t, "./examples/fullstack"), bin)) })
	return testenv.Serve(t, bin, env, append([]string{"-state", t.TempDir()}, args...)...)
}
