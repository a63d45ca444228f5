package gametcp

import (
	"bufio"
	"fmt"
	"image"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"
)

// childCommand returns the command that runs child in another process.
func childCommand(args ...string) []string { return append([]string{os.Args[0], "child"}, args...) }

// launcherOf fills in what every test's launcher needs.
func launcherOf(t *testing.T, opts LauncherOptions) *Launcher {
	t.Helper()
	if opts.Command == nil && opts.Attach == "" {
		opts.Command = childCommand("game")
	}
	opts.Env = map[string]string{"GORACE": "atexit_sleep_ms=0", "GREETING": "hello on {port}"}
	if opts.Command != nil {
		opts.Command = append(opts.Command, "{port}")
	}
	if opts.QuitTimeout == 0 {
		opts.QuitTimeout = time.Minute // a loaded machine is no hung game
	}
	l, err := NewLauncher(&opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

// child plays a compiler or a game.
func child(role string, args []string) {
	addr := "127.0.0.1:" + strings.Join(args, "")
	switch role {
	case "succeed":
	case "fail":
		fmt.Println("main.gd:1: the first error")
		fmt.Fprint(os.Stderr, strings.Repeat("a warning\n", 5000), "the last error\n")
		os.Exit(3)
	case "stall":
		fmt.Println("compiling shaders")
		time.Sleep(time.Hour)
	case "game":
		runGame(addr)
	case "echo":
		serve(echoGame(), addr)
		time.Sleep(time.Hour) // until the launcher stops it
	case "leaky":
		runLeakyGame(addr)
	case "plain":
		runPlainGame(addr)
	}
}

func runGame(addr string) {
	h := NewHandler(nil)
	out := io.MultiWriter(h, os.Stdout)
	on := func(pattern string, f func(*Call)) { h.Handle(pattern, func(c *Call) error { f(c); return nil }) }
	type jump struct {
		Height int `json:"height"`
	}
	on(CommandLaunch, func(c *Call) { fmt.Fprintln(out, "ready", os.Getpid()); c.Respond() })
	on("where", func(c *Call) {
		dir, _ := os.Getwd()
		fmt.Fprintln(out, dir, os.Getenv("GREETING") == "hello on "+addr[len("127.0.0.1:"):], len(h.opts.Token))
		c.Respond()
	})
	on("hold", func(*Call) {})
	on("crash", func(*Call) { fmt.Fprintln(os.Stderr, "out of luck"); os.Exit(7) })
	on("leave", func(*Call) { os.Exit(0) })
	on(`farewell (\d)`, func(c *Call) {
		fmt.Fprintln(h, "Saved.\n"+lineEnded)
		c.Respond()
		time.Sleep(50 * time.Millisecond) // in which the next command must not reach it
		os.Exit(int(c.Args[0][0] - '0'))
	})
	on("user_data", func(c *Call) { fmt.Fprintln(h, os.Getenv(userDataVariables()[0])); c.Respond() })
	on("freeze", func(c *Call) { c.Respond(); time.Sleep(time.Hour) })
	on("dawdle", func(c *Call) { c.Respond(); h.Close(); time.Sleep(300 * time.Millisecond) })
	Define(h, "learn", "", func(c *Call, _ struct{}) error {
		Define(h, "jump", "Jump.", func(c *Call, in jump) error {
			fmt.Fprintln(out, "jumped", in.Height)
			defer c.Respond()
			return c.AddImage(image.NewGray(image.Rect(0, 0, 1, 1)))
		})
		c.Respond()
		return nil
	})
	if _, err := h.Listen(addr); err != nil {
		panic(err)
	}
	for h.Update() {
		<-h.Wake()
	}
	h.Close()
}

// runPlainGame knows the basic protocol alone. A command that it does not know
// leaves it busy for good, and it ends with its first connection.
func runPlainGame(addr string) {
	l, err := net.Listen("tcp", addr)
	if err != nil {
		panic(err)
	}
	conn, err := l.Accept()
	if err != nil {
		panic(err)
	}
	for r, busy := bufio.NewReader(conn), false; ; {
		command, err := readFrame(r, maxCommandBytes)
		switch name, _, _ := strings.Cut(command, " "); {
		case err != nil:
			return
		case command == CommandQuit:
			_, _ = conn.Write(appendFrame(nil, "bye"))
			return
		case busy:
			_, _ = conn.Write(appendFrame(nil, replyBusy))
		case hasCommand(standardCommands, name) || name == "say":
			_, _ = conn.Write(appendFrame(nil, "did "+command))
		default:
			busy = true
		}
	}
}
