// Package testenv finds what setup.sh installed and runs real processes for
// the end-to-end tests.
package testenv

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/gomcpkit/go-mcpkit/internal/freeport"
)

// Missing ends a test that lacks a component: it fails under CI and skips elsewhere.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing: run internal/e2e/setup.sh", what)
	}
	t.Skipf("%s is missing: run internal/e2e/setup.sh", what)
}

// Installed returns the path of a file that setup.sh put in its folder.
func Installed(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(installDir(), filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		Missing(t, path)
	}
	return path
}

// Program returns the path of a program that setup.sh exposed, or that is on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(filepath.Join(installDir(), "bin", name))
	if err != nil {
		if path, err = exec.LookPath(name); err != nil {
			Missing(t, name)
		}
	}
	return path
}

func installDir() string {
	if dir := os.Getenv("MCPKIT_E2E_DIR"); dir != "" {
		return dir
	}
	cache, _ := os.UserCacheDir() // without one, everything is reported missing
	return filepath.Join(cache, "go-mcpkit-e2e")
}

// Root returns the folder of the library's go.mod.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Build compiles a main package, such as "./examples/fullstack", from [Root], and returns the test's own copy.
// Linking takes seconds, so the program is built in a lasting place, where go leaves one that is up to date.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	kept, bin := filepath.Join(installDir(), "built", filepath.Base(pkg)), filepath.Join(t.TempDir(), filepath.Base(pkg))
	lock := flock.New(kept + ".lock") // against other packages' tests, and other checkouts
	if err := errors.Join(os.MkdirAll(filepath.Dir(kept), 0o700), lock.Lock()); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	// Not copied in this process: a child forked meanwhile would hold it open, and it could not be run.
	for _, cmd := range []*exec.Cmd{exec.Command("go", "build", "-o", kept, pkg), exec.Command("cp", kept, bin)} {
		cmd.Dir = Root()
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("building %s: %v\n%s", pkg, err, out)
		}
	}
	return bin
}

// FreeAddr returns a loopback address that nothing listens on, and that no other test gets while this one runs.
func FreeAddr(t testing.TB) string {
	t.Helper()
	addr, release, err := freeport.Reserve()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(release)
	return addr.String()
}

// Eventually fails the test unless ok reports true within a minute.
func Eventually(t testing.TB, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !ok(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Shared returns the path of a file in the data folder that MCPKIT_SHARED names.
// The data is not part of the repository, so without the variable the test skips.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	dir := os.Getenv("MCPKIT_SHARED")
	if dir == "" {
		t.Skip("MCPKIT_SHARED does not name a data folder")
	}
	return filepath.Join(dir, filepath.Join(elem...))
}
