package vision

import (
	"context"
	"errors"
	"testing"
)

func TestASearchOfTheHistoryEndsWithItsCall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	searched := 0
	search := func([]string) []bool { searched++; cancel(); return nil }
	_, err := missedBy(ctx, []keyword{search}, []pastLine{{lineKey: lineKey{window: 1}}, {lineKey: lineKey{window: 2}}})
	if searched != 1 || !errors.Is(err, context.Canceled) {
		t.Errorf("%d windows were searched: %v", searched, err)
	}
}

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
		{"example.com/shop", "example. com/shop", true},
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

func TestARulesKeywordForgivesSpacesAndQuotes(t *testing.T) {
	for _, c := range []struct {
		keyword, read string
		want          bool
	}{
		{"example.com/shop", "ok example. com/shop", true},
		{"Can't connect", "can’t connect", true},
		{"错误：找不到", "错误: 找不到", true},
		{".env", "cat .env", true},
		{".env", "Done. Environment ready", false},
		{"no table", "notable", false},
	} {
		k, err := compileKeyword(c.keyword)
		if err != nil || k([]string{c.read})[0] != c.want {
			t.Errorf("%q in %q: want %t; %v", c.keyword, c.read, c.want, err)
		}
	}
}

func TestSearchRunsFromOneLineIntoTheNext(t *testing.T) {
	lines := []TextLine{{Text: "ok"}, {Text: "all done."}, {Text: "Next: 保存"}, {Text: "失败"}}
	for text, want := range map[string]string{"ok all": "ok\nall done.", "done. next": "all done.\nNext: 保存", "保存失败": "Next: 保存\n失败", "all": "all done.", "okall": ""} {
		s, err := newSearch(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := textOf(firstMatch(s, lines)); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
