package gametest_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/gomcpkit/go-mcpkit/gametcp"
	"github.com/gomcpkit/go-mcpkit/gametcp/gametest"
)

// exampleT stands in for the t of a test.
type exampleT struct {
	testing.TB
	cleanups []func()
}

func (*exampleT) Helper()                           {}
func (*exampleT) Context() context.Context          { return context.Background() }
func (*exampleT) Fatalf(format string, args ...any) { fmt.Printf(format, args...) }
func (t *exampleT) Cleanup(f func())                { t.cleanups = append(t.cleanups, f) }

func (t *exampleT) end() {
	for _, f := range t.cleanups {
		f()
	}
}

func ExampleDriver() {
	t := new(exampleT)
	defer t.end()

	h := gametcp.NewHandler(nil)
	defer h.Close()
	height := 0
	h.Handle("jump", func(*gametcp.Call) error { height = 20; return nil })
	frame := func() {
		h.Update()
		if height--; height == 0 {
			fmt.Fprintln(h, "landed")
			h.Respond()
		}
	}

	driver := gametest.NewDriver(t, h, frame, nil)
	reply, err := driver.Send(t.Context(), "jump")
	fmt.Println(reply.Text, "after", driver.Frames(), "frames;", err)
	// Output: landed after 20 frames; <nil>
}

func ExampleGame() {
	t := new(exampleT)
	defer t.end()

	fake := gametest.NewGame(t, gametest.Step{Command: "look", Reply: "A dark room."})
	client, err := gametcp.Dial(t.Context(), fake.Addr(), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	reply, err := client.Send(t.Context(), "look")
	fmt.Println(reply.Text, fake.Received(), err)
	// Output: A dark room. [look] <nil>
}

func ExampleReplay() {
	t := new(exampleT)
	defer t.end()

	fake := gametest.NewGame(t, gametest.Step{Command: "save", Reply: "Saved at 09:15:02 in 4.5ms"})
	client, err := gametcp.Dial(t.Context(), fake.Addr(), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	// The transcript has other times.
	gametest.Replay(t, client, "testdata/save.txt", &gametest.ReplayOptions{Mask: []string{gametest.MaskTimes}})
	fmt.Println("replayed", fake.Received())
	// Output: replayed [save]
}
