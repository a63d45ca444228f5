// Package windows_test runs the Windows builds under Wine.
package windows_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// A machine is a fresh Windows, with a screen.
type machine struct {
	loader string
	drive  string // C:
	env    []string
}

func boot(t *testing.T) *machine {
	testenv.Installed(t, "wine", ".ready")
	programs, prefix := testenv.Installed(t, "wine", "usr", "lib", "wine"), t.TempDir()
	display, _ := testenv.Xvfb(t, "1280x720")
	server := filepath.Join(programs, "wineserver")
	m := &machine{loader: filepath.Join(programs, "wine64"), drive: filepath.Join(prefix, "drive_c")}
	m.env = testenv.Environ("WINEPREFIX="+prefix, "WINELOADER="+m.loader, "WINESERVER="+server, "DISPLAY="+display,
		"WINEDLLOVERRIDES=mscoree=;mshtml=;winemenubuilder.exe=", "WINEDEBUG=-all", "LC_ALL=C.UTF-8")
	// Debian's wineserver aborts if TMPDIR is set. Without CI, the unit tests run their quick share.
	m.env = slices.DeleteFunc(m.env, func(v string) bool { return strings.HasPrefix(v, "TMPDIR=") || strings.HasPrefix(v, "CI=") })

	control := func(flag string) error { // of this prefix alone
		cmd := exec.Command(server, flag)
		cmd.Env = m.env
		return cmd.Run()
	}
	// The server would otherwise start and stop with each program, and its helpers would
	// hold that one's output open. Should the test be killed, it ends when it has been idle.
	check(t, control("--persistent=600"))
	t.Cleanup(func() { check(t, errors.Join(control("--kill"), control("--wait"))) })
	check(t, os.Mkdir(m.drive, 0o700))
	if err := m.command("wineboot", "-i").Run(); err != nil {
		t.Fatalf("wineboot: %v", err)
	}
	return m
}

func (m *machine) command(args ...string) *exec.Cmd {
	cmd := exec.Command(m.loader, args...)
	cmd.Env, cmd.Dir = m.env, m.drive
	return cmd
}

// goTool runs the go command for Windows, and returns its output.
func (m *machine) goTool(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Dir = append(slices.Clip(m.env), "GOOS=windows"), testenv.Root()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", args[0], err, out)
	}
	return string(out)
}

func (m *machine) build(t *testing.T, example string) string {
	t.Helper()
	exe := filepath.Join(m.drive, example+".exe")
	m.goTool(t, "build", "-o", exe, "./examples/"+example)
	return exe
}

// write makes a file on drive C.
func (m *machine) write(t *testing.T, name, content string) {
	t.Helper()
	path := filepath.Join(m.drive, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(content), 0o600))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
