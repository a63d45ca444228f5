package errortext_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/vision/internal/errortext"
)

func linesOf(t testing.TB, file string) []string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
}

func TestLinesAlone(t *testing.T) {
	for file, want := range map[string]bool{"errors.txt": true, "clean.txt": false} {
		for _, line := range linesOf(t, file) {
			if got := errortext.Find([]string{line})[0]; got != want {
				t.Errorf("%q: got %t, want %t", line, got, want)
			}
		}
	}
}

func TestLinesInTheirSurroundings(t *testing.T) {
	const (
		book = `When a function cannot do what it was asked, it raises an exception. If nothing
handles it, the program stops at once and you will see a message on the terminal.
The last line of that message names the kind of error, and it is the one to read.
`
		story = `The committee met on Monday to talk about the plans for the new library, and
it was agreed that the work will begin in the spring, as soon as the ground is
dry enough for the builders to bring in the cranes that they have hired for it.
`
		sample = "ValueError: invalid literal for int()"
	)
	for name, tc := range map[string]struct{ page, want string }{
		"a sample in a book":        {book + sample, ""},
		"a sample above the text":   {sample + "\n" + book + book, ""},
		"a sample, introduced":      {story + "This is what you will see if you run it now:\n" + sample, ""},
		"a sample, in Chinese":      {"如果没有代码处理这个异常，就会看到下面的信息：\n" + sample + "\n最后一行说明了错误的类型，前面几行指出了位置。", ""},
		"a terminal below a book":   {book + sample + "\ndev@box:~$", sample},
		"a misread prompt":          {book + sample + "\nsil", sample},
		"a dialog over a book":      {book + "Unable to reach the server.\nOK\n" + book, "Unable to reach the server."},
		"a toast over a book":       {book + "Upload failed. Try again", "Upload failed. Try again"},
		"a toast over other prose":  {story + story + "Upload failed", "Upload failed"},
		"a page that explains":      {"Internal Server Error\n" + book, "Internal Server Error"},
		"the middle of a paragraph": {story + "Two talks failed, and the rest of the day was spent in the garden.", ""},
		"an error among source":     {"except OSError:\n" + sample + "\nraise ValueError(\"no rows\")", sample},
	} {
		lines := strings.Split(tc.page, "\n")
		var got string
		for i, found := range errortext.Find(lines) {
			if found {
				got += lines[i]
			}
		}
		if got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, seed := range []string{"", "|\n\\", "\xff: error", strings.Repeat("错误", 300)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		lines := strings.Split(text, "\n")
		given := slices.Clone(lines)
		if got := errortext.Find(lines); len(got) != len(lines) || !slices.Equal(lines, given) {
			t.Errorf("got %d answers for %d lines, which are now %q", len(got), len(lines), lines)
		}
	})
}

func BenchmarkFind(b *testing.B) {
	lines := linesOf(b, "clean.txt")
	for b.Loop() {
		errortext.Find(lines)
	}
}
