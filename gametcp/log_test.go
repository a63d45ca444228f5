package gametcp

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"
)

// captured returns the reply to a command during which log ran.
func captured(t *testing.T, opts HandlerOptions, log func(*Handler)) string {
	r := newRig(t, opts)
	e := r.dial()
	r.run(e, "hold")
	log(r.Handler)
	r.Respond()
	return e.read()
}

func TestLog(t *testing.T) {
	bubble(t, "writer and slog", func(t *testing.T) {
		got := captured(t, HandlerOptions{}, func(h *Handler) {
			log := slog.New(h.LogHandler(nil))
			fmt.Fprint(h, "in ")
			fmt.Fprint(h, "pieces\r\n\n\xffunended")
			log.Debug("hidden")
			log.Info("plain")
			log.With("level", 3).WithGroup("hero").Warn("a \"b\" msg=c\nd", "hp", "very low")
			log.Info("[COMMANDS] {}")
			log.Info("`tick` 'n' tock")
		})
		want := "in pieces\n\n\uFFFDunended\nplain\n[WARN] a \"b\" msg=c\nd level=3 hero.hp=\"very low\"\n [COMMANDS] {}\n`tick` 'n' tock"
		if got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	})
	bubble(t, "goroutines keep their order", func(t *testing.T) {
		got := captured(t, HandlerOptions{}, func(h *Handler) {
			var wg sync.WaitGroup
			log := slog.New(h.LogHandler(nil))
			for g := range 8 {
				wg.Go(func() {
					for i := 0; i < 100; i += 2 {
						fmt.Fprintln(h, g, i)
						log.Info(fmt.Sprint(g, i+1))
					}
				})
			}
			wg.Wait()
		})
		next := map[int]int{}
		for line := range strings.Lines(got) {
			var g, i int
			if _, err := fmt.Sscan(line, &g, &i); err != nil || i != next[g] {
				t.Fatalf("got %q, want %d %d", line, g, next[g])
			}
			next[g]++
		}
		if n := strings.Count(got, "\n") + 1; n != 800 {
			t.Errorf("%d lines", n)
		}
	})
	bubble(t, "a flood keeps its exception", func(t *testing.T) {
		got := captured(t, HandlerOptions{MaxReplyBytes: 1024}, func(h *Handler) {
			noise := strings.Repeat("1234567\n", 1000)
			fmt.Fprint(h, noise, "[EXCEPTION] first\n[EXCEPTION] second\n", noise)
		})
		wantContains(t, got, "1234567\n[EXCEPTION] first\n[DROPPED] 1873 lines\n1234567")
	})
	bubble(t, "an endless line is cut", func(t *testing.T) {
		got := captured(t, HandlerOptions{MaxReplyBytes: 1024}, func(h *Handler) {
			for range 1000 {
				fmt.Fprint(h, "好好好")
			}
			if len(h.partial) > 1024 {
				t.Errorf("%d bytes are held", len(h.partial))
			}
		})
		kept, note, _ := strings.Cut(got, "…")
		if want := fmt.Sprintf(" (%d more bytes)", 9000-len(kept)); note != want || utf8.RuneCountInString(kept)*3 != len(kept) {
			t.Errorf("got %q, want it to end with %q", got, want)
		}
	})
	bubble(t, "a flood between commands is bounded and marked", func(t *testing.T) {
		r := newRig(t, HandlerOptions{MaxReplyBytes: 1024})
		fmt.Fprint(r, strings.Repeat("idle\n", 1000), "[EXCEPTION] old\n", strings.Repeat("idle\n", 1000), "unended")
		e := r.dial()
		r.run(e, "say now")
		got := e.read()
		wantContains(t, got, "[EARLIER] idle\n[EARLIER] [EXCEPTION] old\n[EARLIER] [DROPPED] ", "\n[EARLIER] unended\nnow")
		if len(got) > 400 {
			t.Errorf("%d bytes", len(got))
		}
	})
}

func TestCaptureAccountsForEveryLine(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	c := capture{limit: 1024}
	for range 300 {
		total, width := rng.IntN(200), 1+rng.IntN(700)
		for i := range total {
			c.add(fmt.Sprint(i, " ", strings.Repeat("x", rng.IntN(width))), 0)
		}
		lines, next := c.drain(nil), 0
		for _, line := range lines {
			var n int
			if _, err := fmt.Sscanf(line, "[DROPPED] %d lines", &n); err == nil {
				next += n
			} else if next++; !strings.HasPrefix(line, fmt.Sprint(next-1, " ")) {
				t.Fatalf("got %q, want line %d", line, next-1)
			}
		}
		if size := len(strings.Join(lines, "\n")); next != total || size > c.limit+32 {
			t.Fatalf("%d of %d lines, in %d bytes", next, total, size)
		}
	}
}
