package gametcp

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func BenchmarkIdleUpdate(b *testing.B) {
	h := NewHandler(nil)
	b.ReportAllocs()
	for b.Loop() {
		h.Update()
	}
}

// serve runs a game whose frames come as soon as there is work.
func serve(h *Handler, addr string) net.Addr {
	bound, err := h.Listen(addr)
	if err != nil {
		panic(err)
	}
	go func() {
		defer h.Close()
		for h.Update() {
			<-h.Wake()
		}
	}()
	return bound
}

func dial(b *testing.B, addr net.Addr) *Client {
	c, err := Dial(b.Context(), addr.String(), nil)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { c.Close() })
	return c
}

// echoGame repeats commands. At launch it opens two echo servers beside itself,
// and replies with their addresses.
func echoGame() *Handler {
	h := NewHandler(nil)
	h.Handle(`game_select_option (\d+)`, func(c *Call) error {
		_, _ = io.WriteString(h, c.Command)
		c.Respond()
		return nil
	})
	h.Handle(CommandLaunch, func(c *Call) error {
		fmt.Fprint(h, serveEcho(false), " ", serveEcho(true))
		c.Respond()
		return nil
	})
	return h
}

// serveEcho serves one connection. With loop, it wakes another goroutine to
// write the answer, as a game's loop has to be woken.
func serveEcho(loop bool) net.Addr {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	go func() {
		defer l.Close()
		conn, err := l.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		frames := make(chan string, 1)
		defer close(frames)
		go func() {
			for frame := range frames {
				_, _ = io.WriteString(conn, frame)
			}
		}()
		for buf := make([]byte, 4096); ; {
			n, err := conn.Read(buf)
			switch {
			case err != nil:
				return
			case loop:
				frames <- string(buf[:n])
			default:
				_, _ = conn.Write(buf[:n])
			}
		}
	}()
	return l.Addr()
}

// BenchmarkRoundTrip alternates batches of commands and of bare TCP echoes of
// the same bytes, and compares the medians. x-echo leaves out the wait for the
// game's loop, which is what the same wait adds to an echo; x-echo-gross does not.
func BenchmarkRoundTrip(b *testing.B) {
	b.Run("two-processes", func(b *testing.B) {
		l, err := NewLauncher(&LauncherOptions{Command: childCommand("echo", "{port}"), QuitTimeout: time.Millisecond})
		if err != nil {
			b.Fatal(err)
		}
		defer l.Close()
		roundTrips(b, l.Send)
	})
	b.Run("one-process", func(b *testing.B) { roundTrips(b, dial(b, serve(echoGame(), "127.0.0.1:0")).Send) })
}

func roundTrips(b *testing.B, send func(context.Context, string) (*Reply, error)) {
	const batch, command = 100, "game_select_option 0"
	launched, err := send(b.Context(), CommandLaunch)
	if err != nil {
		b.Fatal(err)
	}
	trips := []func() error{func() error {
		_, err := send(b.Context(), command)
		return err
	}}
	for addr := range strings.FieldsSeq(launched.Text) {
		echo, err := net.Dial("tcp", addr)
		if err != nil {
			b.Fatal(err)
		}
		defer echo.Close()
		frame := appendFrame(nil, command)
		trips = append(trips, func() error {
			_, _ = echo.Write(frame)
			_, err := io.ReadFull(echo, frame)
			return err
		})
	}
	if reply, err := send(b.Context(), command); err != nil || reply.Text != command {
		b.Fatal(reply, err)
	}
	times := make([][]time.Duration, len(trips))
	for b.Loop() {
		for i, trip := range trips {
			start := time.Now()
			for range batch {
				if err := trip(); err != nil {
					b.Fatal(err)
				}
			}
			times[i] = append(times[i], time.Since(start))
		}
	}
	median := func(d []time.Duration) float64 { slices.Sort(d); return float64(d[len(d)/2]) / batch }
	ours, bare := median(times[0]), median(times[1])
	wait := max(0, median(times[2])-bare)
	b.ReportMetric(ours, "ns/op")
	b.ReportMetric(bare, "echo-ns/op")
	b.ReportMetric((ours-wait)/bare, "x-echo")
	b.ReportMetric(ours/bare, "x-echo-gross")
}

// BenchmarkFlood logs 300,000 lines, 30 MB, in one command, and reports how
// much the live heap has grown just before the reply.
func BenchmarkFlood(b *testing.B) {
	live := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	h, padding := NewHandler(nil), strings.Repeat("x", 88)
	log, held := slog.New(h.LogHandler(nil)), make(chan int64, 1)
	h.Handle("flood", func(c *Call) error {
		before := live()
		for i := 0; i < 300_000; i += 2 {
			fmt.Fprintln(h, padding, "line", i)
			log.Info(padding, "line", i+1)
		}
		held <- live() - before
		c.Respond()
		return nil
	})
	c := dial(b, serve(h, "127.0.0.1:0"))
	var most, size int64
	for b.Loop() {
		reply, err := c.Send(b.Context(), "flood")
		if err != nil {
			b.Fatal(err)
		}
		most, size = max(most, <-held), int64(len(reply.Text))
	}
	b.ReportMetric(float64(most)/1024, "KiB-held")
	b.ReportMetric(float64(size)/1024, "KiB-reply")
}
