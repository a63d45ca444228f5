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
		w, long := New(out), strings.Repeat("x", batchSize)
		expect := func(want string, at time.Duration) {
			t.Helper()
			if got := <-out; got != want || time.Since(start) != at {
				t.Errorf("got %.20q at %v, want %.20q at %v", got, time.Since(start), want, at)
			}
		}
		for _, line := range []string{"a", "b", long, "c", "d"} {
			fmt.Fprint(w, line)
			synctest.Wait()
		}
		expect("a", 0)
		expect("b"+long, 0)
		expect("cd", maxDelay)
		fmt.Fprint(w, "e")
		w.Close()
		expect("e", maxDelay)
	})
}

func TestALogThatIsNotReadIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out, start := make(writes), time.Now()
		w, line := New(out), strings.Repeat("x", 1023)
		fmt.Fprintln(w, "first")
		synctest.Wait()
		for range maxHeld/1024 + 10 {
			fmt.Fprintln(w, line)
		}
		if w.Close(); time.Since(start) != closeWait {
			t.Errorf("writing and closing took %v, want %v", time.Since(start), closeWait)
		}
		<-out
		if got := <-out; strings.Count(got, line) != maxHeld/1024 || !strings.HasSuffix(got, " dropped_lines=10 dropped_bytes=10240\n") {
			t.Errorf("got %d bytes that end in %q", len(got), got[max(0, len(got)-100):])
		}
		fmt.Fprintln(w, "later")
		if got := <-out; got != "later\n" {
			t.Errorf("once it is read again: got %q", got)
		}
	})
}
