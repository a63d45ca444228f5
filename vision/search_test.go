package vision

import "testing"

func TestSearchForgivesWhatOCRLoses(t *testing.T) {
	for _, c := range []struct {
		text, read string
		want       bool
	}{
		{"BUILD OK", "build  0K", true},
		{"libc", "1ibc", true},
		{"can't", "can’t", true},
		{"错误：找不到main.go", "错误: 找不到 main.go", true},
		{"ok", "to keep", false},
		{"2 failed", "3 failed", false},
		{"a.c", "abc", false},
	} {
		s, err := newSearch(c.text)
		if got := s.in([]TextLine{{Text: "above"}, {Text: c.read}}); err != nil || (len(got) == 1 && got[0].Text == c.read) != c.want {
			t.Errorf("%q in %q: got %v, %v", c.text, c.read, got, err)
		}
	}
}
