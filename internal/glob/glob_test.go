package glob

import "testing"

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{"binary_sensor.*door", "binary_sensor.front_door", true},
		{"on", "online", false},
		{"*error*", "a/b.go:1:\nERROR: x", true},
		{"[ERROR]*", "[error] x", true},
		{"[ab]", "a", false},
		{`C:\*`, `c:\Users`, true},
		{"门?", "门开", true},
		{"", "x", false},
	} {
		if got := New(c.pattern).Match(c.text); got != c.want {
			t.Errorf("%q on %q: got %t", c.pattern, c.text, got)
		}
	}
}
