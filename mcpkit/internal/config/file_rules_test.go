package config

import (
	"math/rand/v2"
	"path"
	"slices"
	"testing"
)

func TestRemaindersMatchWhatTheGlobMatchesAfterThePrefix(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(alphabet string, longest int) string {
		b := make([]byte, 1+random.IntN(longest))
		for i := range b {
			b[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(b)
	}
	matches := func(glob, name string) bool {
		ok, _ := path.Match(glob, name) // the alphabet makes no bad pattern
		return ok
	}
	for range 20_000 {
		glob, prefix, tool := text("ab_**?", 6), text("ab", 3)+"_", text("ab_", 3)
		rest := remainders(glob, prefix)
		if got := slices.ContainsFunc(rest, func(g string) bool { return matches(g, tool) }); got != matches(glob, prefix+tool) {
			t.Fatalf("%q after %q leaves %q, which is wrong for %q", glob, prefix, rest, tool)
		}
	}
}
