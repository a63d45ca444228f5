package game

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image/png"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/gomcpkit/go-mcpkit/gametcp"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// TestContract holds the Go handler, the C# one and the Godot addon to docs/game-protocol.md.
func TestContract(t *testing.T) {
	run := func(t *testing.T, e engine) {
		for name, test := range contract {
			t.Run(name, func(t *testing.T) { test(t, e) })
		}
	}
	t.Run("go", func(t *testing.T) {
		t.Parallel()
		run(t, engine{command: []string{os.Args[0], "fixture"}})
	})
	t.Run("csharp", func(t *testing.T) {
		t.Parallel()
		e := csharpFixture(t)
		run(t, e)
		t.Run("its own", func(t *testing.T) { csharpOnly(t, e) })
	})
	eachGodot(t, fixtureProject, run)
}

var contract = map[string]func(*testing.T, engine){
	"replies": func(t *testing.T, e engine) {
		c := e.start(t).dial()
		c.want("echo hello", "hello")
		c.want("flood 0", "")
		c.want("wait 10", "waiting\ndone")
		c.want("threaded", "first\nsecond\nthird")
		c.write(slices.Concat(frame(""), frame(" \t"))) // no replies
		c.want("  echo padded\n", "padded")
		c.want("echo 正忙", " 正忙")
		c.want(`echo "[IMAGE] image/png AAAA"`, " [IMAGE] image/png AAAA")
		big := strings.Repeat("好", 5000)
		c.want("echo "+big, big)
		for _, b := range frame("echo 世界🙂") {
			c.write([]byte{b})
			time.Sleep(20 * time.Millisecond) // so that frames see the pieces
		}
		if got := c.read(); got != "世界🙂" {
			t.Errorf("a command sent a byte at a time got %q", got)
		}
	},
	"arguments": func(t *testing.T, e engine) {
		c := e.start(t).dial()
		c.want(`echo "a \"b\" \\ c\u000agame_quit" -9007199254740993 1.5 true left`, "a \"b\" \\ c\ngame_quit\n-9007199254740993\n1.5\ntrue\nleft")
		c.want(`echo "null" null null true`, "null\ntrue")
		c.want(`echo a"b   9223372036854775807`, "a\"b\n9223372036854775807")
		for command, cause := range map[string]string{
			"echo":                       "text is missing",
			"echo a b":                   "count must be an integer, not b",
			"echo a 1.5":                 "count must be an integer, not 1.5",
			"echo a 9223372036854775808": "count must be an integer",
			"echo a 1 x":                 "ratio must be a number, not x",
			"echo a 1 1 yes":             "flag must be a boolean, not yes",
			"echo a 1 1 true up":         "side must be one of left, right",
			"echo a 1 1 true left more":  "too many arguments",
			`echo "open`:                 "text: bad quoting",
			`echo "a"b`:                  "text: bad quoting",
			"wait -1":                    "count must be an integer of at least 0, not -1; usage: wait <count:integer>",
		} {
			wantContains(t, c.ask(command), "[EXCEPTION] "+command+": "+cause)
		}
	},
	"failures": func(t *testing.T, e engine) {
		c := e.start(t).dial()
		c.want("echo hello", "hello")
		c.want("dance now", `[EXCEPTION] unknown command "dance now"`)
		wantContains(t, c.ask("echo a\ngame_quit"), "[EXCEPTION] unknown command")
		wantContains(t, c.ask("boom"), "before\n[EXCEPTION] ", "explode", "boom")
		c.want("echo alive", "alive")
		wantContains(t, c.ask("echo \xff"), "[EXCEPTION] unknown command")
	},
	"lines between commands": func(t *testing.T, e engine) {
		c := e.start(t).dial()
		c.want("later", "")
		time.Sleep(time.Second) // some frames; there is nothing to wait on without taking the line
		c.want("echo now", "[EARLIER] afterwards\nnow")
		c.want("echo now", "now")
	},
	"flood": func(t *testing.T, e engine) {
		const total = 300_000
		c := e.start(t).dial()
		reply := c.ask(fmt.Sprint("flood ", total))
		if len(reply) > gametcp.DefaultMaxReplyBytes+100 {
			t.Errorf("the reply has %d bytes", len(reply))
		}
		next := 0
		for line := range strings.SplitSeq(reply, "\n") {
			var dropped int
			if _, err := fmt.Sscanf(line, "[DROPPED] %d lines", &dropped); err == nil && next > 0 {
				next += dropped
			} else if next++; line != fmt.Sprint("line ", next-1) {
				t.Fatalf("got %q, want line %d", line, next-1)
			}
		}
		if next != total || !strings.HasSuffix(reply, fmt.Sprint(total-1)) {
			t.Errorf("the reply accounts for %d lines", next)
		}

		kept, note, _ := strings.Cut(c.ask("long 200000"), "…")
		if want := fmt.Sprintf(" (%d more bytes)\nnext", 400000-len(kept)); note != want || !utf8.ValidString(kept) {
			t.Errorf("a long line ends with %.80q, want %q", note, want)
		}
	},
	"busy and quit": func(t *testing.T, e engine) {
		g := e.start(t)
		c := g.dial()
		c.write(frame("hang"))
		c.want("echo dropped", "正忙")
		time.Sleep(time.Second) // for the command to start
		c.want("game_quit", "[EARLIER] hanging\nbye")
		c.wantClosed()
		g.wantExit()
	},
	"deadline": func(t *testing.T, e engine) {
		c := e.start(t, "--deadline").dial()
		wantContains(t, c.ask("hang"), "[EXCEPTION] hang: ")
		c.want("echo free", "free")
	},
	"one client": func(t *testing.T, e engine) {
		g := e.start(t)
		silent, c := g.dial(), g.dial()
		c.want("echo mine", "mine")
		silent.wantClosed()
		g.dial().wantClosed()
		c.want("echo still", "still")
		c.Close()
		g.wantExit()
	},
	"keep running": func(t *testing.T, e engine) {
		g := e.start(t, "--keep-running")
		c := g.dial()
		c.write(frame("hang"))
		c.want("echo dropped", "正忙")
		time.Sleep(time.Second) // for the command to start
		c.Close()
		c, reply := g.redial()
		if reply != "[EARLIER] hanging\nagain" {
			t.Errorf("the next client got %q", reply)
		}
		c.want("game_quit", "bye")
		g.wantExit()
	},
	"strays": func(t *testing.T, e engine) {
		g := e.start(t)
		g.dial().Close()
		quit := string(frame("game_quit"))
		var wg sync.WaitGroup
		for _, junk := range []string{
			// Read as frames, these 'P'+1 bytes would be followed by a command.
			"POST /" + strings.Repeat("a", 'P'-5) + quit,
			"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n",
			"\x16\x03\x01" + strings.Repeat("\x00", 20) + quit,
			string(binary.AppendUvarint(nil, 1<<40)),
			string(binary.AppendUvarint(nil, 64<<10+1)),
			strings.Repeat("\xff", 20),
			quit[:5],
		} {
			c := g.dial()
			c.write([]byte(junk))
			wg.Go(c.wantClosed)
		}
		wg.Wait()
		c := g.dial()
		wantContains(t, c.ask("hello"), "unknown command")
		c.Close()
		c, _ = g.redial()
		c.want("wait 5", "waiting\ndone")
	},
	"client stops reading": func(t *testing.T, e engine) {
		g := e.start(t, "--keep-running")
		c := g.dial()
		_ = c.SetReadBuffer(4 << 10)
		testenv.Eventually(t, "the game to hang up", func() bool {
			_, err := c.Write(frame("long 16000"))
			return err != nil
		})
		g.redial()
	},
	"token": func(t *testing.T, e engine) {
		g := e.start(t, "GAMETCP_TOKEN=s3cret")
		for _, first := range []string{"game_quit", "system_auth wrong", "s3cret"} {
			c := g.dial()
			c.want(first, "[EXCEPTION] wrong or missing token")
			c.wantClosed()
		}
		c := g.dial()
		c.want("system_auth s3cret", "ok")
		c.want("echo in", "in")
	},
	"line framing": func(t *testing.T, e engine) {
		g := e.start(t, "--line-framing", "--keep-running")
		c := g.dial()
		c.write([]byte("POST / HTTP/1.1\r\n\r\ngame_quit\n"))
		c.wantClosed()
		for send, want := range map[string]string{"echo .dot\r\n": "..dot\n.\n", "\nflood 0\n": ".\n", "wait 10\n": "waiting\ndone\n.\n"} {
			var got []byte
			testenv.Eventually(t, "the game to take a new client", func() bool {
				c := g.dial()
				_, _ = c.Write([]byte(send))
				_ = c.CloseWrite() // as nc does
				got, _ = io.ReadAll(c)
				return len(got) > 0
			})
			if string(got) != want {
				t.Errorf("%q: got %q, want %q", send, got, want)
			}
		}
	},
	"image": func(t *testing.T, e engine) {
		encoded, ok := strings.CutPrefix(e.start(t).dial().ask("picture"), "drawn\n[IMAGE] image/png ")
		data, _ := base64.StdEncoding.DecodeString(encoded)
		if img, err := png.Decode(bytes.NewReader(data)); !ok || err != nil || img.Bounds() != testPicture().Bounds() {
			t.Errorf("got %q: %v", encoded, err)
		}
	},
	"discovery": func(t *testing.T, e engine) {
		c := e.start(t).dial()
		commands := catalog(t, c.ask("system_list_commands"))
		want := gametcp.Command{Name: "echo", Description: "Print the arguments.", Params: []gametcp.Param{
			{Name: "text", Type: "string", Description: "Any text"},
			{Name: "count", Type: "integer", Optional: true},
			{Name: "ratio", Type: "number", Optional: true},
			{Name: "flag", Type: "boolean", Optional: true},
			{Name: "side", Type: "string", Optional: true, Enum: []string{"left", "right"}},
		}}
		if !reflect.DeepEqual(commands["echo"], want) {
			t.Errorf("echo = %+v, want %+v", commands["echo"], want)
		}
		if after := catalog(t, c.ask("learn")); after["learnt"].Name == "" || len(after) != len(commands)+1 {
			t.Errorf("after learn: %+v", after)
		}
		c.want("learnt", "")
	},
}

func catalog(t *testing.T, reply string) map[string]gametcp.Command {
	t.Helper()
	var list struct {
		Version  int
		Commands []gametcp.Command
	}
	data, ok := strings.CutPrefix(reply, "[COMMANDS] ")
	if err := json.Unmarshal([]byte(data), &list); !ok || err != nil || list.Version != 1 {
		t.Fatalf("not a list of commands: %q, %v", reply, err)
	}
	commands := map[string]gametcp.Command{}
	for _, c := range list.Commands {
		commands[c.Name] = c
	}
	return commands
}
