// Package compat_test tests that a release's flags, routes, config file and
// extension storage still work. internal/compat has what needs only Go.
package compat_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

func TestEveryFlagIsAccepted(t *testing.T) {
	for command, flags := range map[string]string{
		"agent":    "-config=mcp.json -servers=a,b -text-calls -transcript=chat.json -yes",
		"demogame": "-keep-running -line-framing --port=9000",
		"fullstack": "-addr=127.0.0.1:0 -allow-hosts=a.example,b.example -analyzer=model -analyzer=ocr -analyzer=none -config=mcp.json " +
			"-dir=work -game=./game -log-payloads -screen=screen.png -state=state -stdio -tour -vision-interval=30s",
		"fullstack demogame": "-keep-running -line-framing --port=9000",
		"gateway":            "-addr=127.0.0.1:0 -allow-hosts=a.example,b.example -check -config=mcp.json -log-payloads -stdio",
		"lamp":               "-read-only",
		"screen":             "-addr=127.0.0.1:0 -config=mcp.json -debug -scheduler=http://scheduler.invalid -scheduler= -screen=screen.png -stdio",
	} {
		t.Run(command, func(t *testing.T) {
			words := strings.Fields(command)
			bin := testenv.Build(t, "./examples/"+words[0])
			for flag := range strings.FieldsSeq(flags) {
				// Parsing ends well at -h, unless a flag before it fails, or takes it as its value.
				cmd := exec.CommandContext(t.Context(), bin, append(words[1:], flag, "-h", "-no-such-flag")...)
				cmd.Env, cmd.Dir = testenv.Environ(), t.TempDir()
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Errorf("%s: %v: %.100s", flag, err, out)
				}
			}
		})
	}
}
