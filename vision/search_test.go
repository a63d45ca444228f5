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
		{"compil", "Recompiling", true},
		{"0 errors", "O errors", true},
		{"1 failed", "install failed", false},
		{"Build 10", "Build log", false},
		{"[:error:]", "./main.go:4:2: undefined: x", true},
		{"[:error:]", "no errors were found", false},
	} {
		s, err := newSearch(c.text)
		if err != nil {
			t.Fatal(err)
		}
		if got := firstMatch(s, []TextLine{{Text: "above"}, {Text: c.read}}); (len(got) == 1 && got[0].Text == c.read) != c.want {
			t.Errorf("%q in %q: got %v", c.text, c.read, got)
		}
	}
}
