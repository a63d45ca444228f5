package gametcp

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"runtime"
	"slices"
	"strings"
	"sync"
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

// serve runs a game whose frames come as soon as there is work, and connects to it.
func serve(b *testing.B, h *Handler) *Client {
	addr, err := h.Listen("127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	var wg sync.WaitGroup
	wg.Go(func() {
		for h.Update() {
			<-h.Wake()
		}
	})
	b.Cleanup(func() { h.Close(); wg.Wait() })
	c, err := Dial(b.Context(), addr.String(), nil)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { c.Close() })
	return c
}

func echoConn(b *testing.B) net.Conn {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	defer l.Close()
	near, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		b.Fatal(err)
	}
	far, err := l.Accept()
	if err != nil {
		b.Fatal(err)
	}
	var wg sync.WaitGroup
	wg.Go(func() {
		defer far.Close()
		for buf := make([]byte, 4096); ; {
			n, err := far.Read(buf)
			if err != nil {
				return
			}
			_, _ = far.Write(buf[:n])
		}
	})
	b.Cleanup(func() { near.Close(); wg.Wait() })
	return near
}

// BenchmarkRoundTrip alternates batches of commands and of bare TCP echoes of
// the same bytes, and reports the medians.
func BenchmarkRoundTrip(b *testing.B) {
	const batch, command = 100, "game_select_option 0"
	h := NewHandler(nil)
	h.Handle(`game_select_option (\d+)`, func(c *Call) error {
		_, _ = io.WriteString(h, c.Command)
		c.Respond()
		return nil
	})
	c, echo, frame := serve(b, h), echoConn(b), appendFrame(nil, command)
	var ours, bare []time.Duration
	for b.Loop() {
		start := time.Now()
		for range batch {
			if reply, err := c.Send(b.Context(), command); err != nil || reply.Text != command {
				b.Fatal(reply, err)
			}
		}
		middle := time.Now()
		for range batch {
			_, _ = echo.Write(frame)
			if _, err := io.ReadFull(echo, frame); err != nil {
				b.Fatal(err)
			}
		}
		ours, bare = append(ours, middle.Sub(start)), append(bare, time.Since(middle))
	}
	median := func(d []time.Duration) float64 { slices.Sort(d); return float64(d[len(d)/2]) / batch }
	b.ReportMetric(median(ours), "ns/op")
	b.ReportMetric(median(bare), "echo-ns/op")
	b.ReportMetric(median(ours)/median(bare), "x-echo")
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
	c := serve(b, h)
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
