package upstream

import (
	"fmt"
	"strings"
	"testing"
)

func TestALongLineKeepsBothEnds(t *testing.T) {
	for _, end := range []string{"", "\n"} {
		s := New(Config{}, nil)
		fmt.Fprint(&s.output, strings.Repeat("starting\nstill starting\n", 5000), "Error: ", strings.Repeat("é", 2500), " at main.js", end)
		got := s.Status().Output
		if !strings.Contains(got, "starting\nError: éé") || !strings.HasSuffix(got, "éé at main.js") || len(got) > maxTail {
			t.Errorf("got %d bytes: %q", len(got), got)
		}
	}
}

func TestTheOutputNeverShowsHalfASecret(t *testing.T) {
	const secret = "ZYXWVUTSRQPO"
	check := func(s *Supervisor, when string) {
		t.Helper()
		if got := s.Status().Output; strings.ContainsAny(got, secret) || got == "" {
			t.Fatalf("%s: got %.100q", when, got)
		}
	}
	for _, cut := range []int{maxTailLine / 2, maxTail, maxTailKept} {
		for after := cut - len(secret); after <= cut; after++ {
			s := New(Config{Secrets: []string{secret}}, nil)
			fmt.Fprint(&s.output, strings.Repeat(".", 1<<16), secret, strings.Repeat(".", after))
			check(s, fmt.Sprint(after, " bytes later"))
		}
	}
	s := New(Config{Secrets: []string{secret}}, nil)
	fmt.Fprint(&s.output, "key: ", secret[:8])
	check(s, "half written")
	s.output.restart()
	fmt.Fprintln(&s.output, "starting")
	check(s, "half written before a restart")
}
