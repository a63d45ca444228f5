package programs_test

import (
	"go/format"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// A step of the tutorial is a file to save, or commands.
var step = regexp.MustCompile("(?s)(?:`(\\S+\\.go)`:\n\n)?```(\\w+)\n(.*?)```")

// The tutorial is followed as it is written, but for the clone's path, the port and the model.
func TestTheTutorial(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "docs/tutorial.md"))
	if err != nil {
		t.Fatal(err)
	}
	env, dir, addr := publish(t), t.TempDir(), testenv.FreeAddr(t)
	var program *testenv.Server
	var output string
	for _, m := range step.FindAllStringSubmatch(strings.ReplaceAll(string(text), "127.0.0.1:8003", addr), -1) {
		file, language, code := m[1], m[2], m[3]
		if language == "go" {
			if formatted, err := format.Source([]byte(code)); string(formatted) != code || os.WriteFile(filepath.Join(dir, file), formatted, 0o600) != nil {
				t.Fatalf("%q is not formatted, or was not saved: %v", file, err)
			}
			continue
		}
		for line := range strings.Lines(code) {
			switch {
			case strings.HasPrefix(line, "git config"), strings.HasPrefix(line, "export"): // publish has done that
			case line == "go run .\n":
				if program != nil {
					program.Stop(10 * time.Second)
				}
				bin := filepath.Join(t.TempDir(), "doorman")
				run(t, dir, env, "go", "build", "-o", bin)
				program = testenv.Run(t, addr, bin, testenv.Model(t, testenv.Calling("turn_on_lamp1", `{}`)))
				time.Sleep(time.Second) // as a person would, so that the home has been read
			default:
				output += run(t, dir, env, "sh", "-c", line)
			}
		}
	}
	turn := program.AwaitTurns(t, 1)[0]
	if strings.Count(output, `"status":"ok"`) != 2 || !strings.Contains(output, "PASS") || !strings.Contains(turn.Calls[0].Result, "confirmed") {
		t.Errorf("%s\n%+v", output, turn)
	}
}
