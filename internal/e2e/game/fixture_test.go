package game

import (
	"flag"
	"fmt"
	"image"
	"log"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/gametcp"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "fixture" {
		runFixture(os.Args[2:])
		return
	}
	os.Exit(m.Run())
}

func testPicture() image.Image { return image.NewGray(image.Rect(0, 0, 3, 2)) }

// runFixture is the game of the contract suite, as testdata/fixture.gd is in Godot.
func runFixture(args []string) {
	var (
		h     *gametcp.Handler
		opts  = gametcp.HandlerOptions{OnQuit: func() { fmt.Fprintln(h, "bye") }}
		flags = flag.NewFlagSet("fixture", flag.ExitOnError)
		port  = flags.String("port", "", "")
	)
	flags.BoolVar(&opts.KeepRunning, "keep-running", false, "")
	flags.BoolVar(&opts.LineFraming, "line-framing", false, "")
	flags.BoolFunc("deadline", "", func(string) error { opts.Deadline = 300 * time.Millisecond; return nil })
	_ = flags.Parse(args)
	h = gametcp.NewHandler(&opts)
	defer h.Close()

	var due int
	var then func()
	say := func(a ...any) { fmt.Fprintln(h, a...) }
	simple := func(name string, f func(*gametcp.Call)) {
		gametcp.Define(h, name, "", func(c *gametcp.Call, _ struct{}) error { f(c); return nil })
	}
	type counted struct {
		Count int `json:"count" minimum:"0"`
	}
	counting := func(name string, f func(*gametcp.Call, int)) {
		gametcp.Define(h, name, "", func(c *gametcp.Call, in counted) error { f(c, in.Count); return nil })
	}
	type echoed struct {
		Text  string  `json:"text" jsonschema:"Any text"`
		Count int64   `json:"count,omitempty"`
		Ratio float64 `json:"ratio,omitempty"`
		Flag  bool    `json:"flag,omitempty"`
		Side  string  `json:"side,omitempty" enum:"left,right"`
	}
	gametcp.Define(h, "echo", "Print the arguments.", func(c *gametcp.Call, in echoed) error {
		say(in.Text)
		for _, v := range []any{in.Count, in.Ratio, in.Flag, in.Side} {
			if s := fmt.Sprint(v); s != "0" && s != "false" && s != "" {
				say(s)
			}
		}
		c.Respond()
		return nil
	})
	counting("wait", func(c *gametcp.Call, n int) {
		say("waiting")
		due, then = n, func() { say("done"); c.Respond() }
	})
	counting("flood", func(c *gametcp.Call, n int) {
		for i := range n {
			say("line", i)
		}
		c.Respond()
	})
	counting("long", func(c *gametcp.Call, n int) { say(strings.Repeat("é", n) + "\nnext"); c.Respond() })
	simple("hang", func(*gametcp.Call) { say("hanging") })
	simple("boom", func(*gametcp.Call) { say("before"); panic("explode") })
	simple("later", func(c *gametcp.Call) { c.Respond(); due, then = 1, func() { say("afterwards") } })
	simple("threaded", func(c *gametcp.Call) {
		var wg sync.WaitGroup
		say("first")
		wg.Go(func() { say("second") })
		wg.Wait()
		say("third")
		c.Respond()
	})
	simple("picture", func(c *gametcp.Call) { _ = c.AddImage(testPicture()); say("drawn"); c.Respond() })
	simple("learn", func(c *gametcp.Call) { simple("learnt", (*gametcp.Call).Respond); c.Respond() })

	if _, err := h.Listen("127.0.0.1:" + *port); err != nil {
		log.Print(err)
		return
	}
	for h.Update() {
		if due--; due == 0 {
			then()
		}
		time.Sleep(time.Second / 60)
	}
}
