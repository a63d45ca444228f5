package logbatch

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type writes chan string

func (w writes) Write(p []byte) (int, error) {
	w <- string(p)
	return len(p), nil
}

func TestOnlyABurstWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out, start := make(writes, 10), time.Now()
		w, long := New(out), strings.Repeat("x", maxHeld)
		expect := func(want string, at time.Duration) {
			t.Helper()
			if got := <-out; got != want || time.Since(start) != at {
				t.Errorf("got %.20q at %v, want %.20q at %v", got, time.Since(start), want, at)
			}
		}
		for _, line := range []string{"a", "b", long, "c", "d"} {
			fmt.Fprint(w, line)
		}
		expect("a", 0)
		expect("b"+long, 0)
		expect("cd", maxDelay)
		fmt.Fprint(w, "e")
		fmt.Fprint(w, "f")
		w.Flush()
		expect("e", maxDelay)
		expect("f", maxDelay)
	})
}
