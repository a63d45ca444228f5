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
		"a sample in a book":            {book + sample, ""},
		"a sample above the text":       {sample + "\n" + book + book, ""},
		"a sample, introduced":          {story + "This is what you will see if you run it now:\n" + sample, ""},
		"a sample, in Chinese":          {"如果没有代码处理这个异常，就会看到下面的信息：\n" + sample + "\n最后一行说明了错误的类型，前面几行指出了位置。", ""},
		"a terminal below a book":       {book + sample + "\ndev@box:~$", sample},
		"a misread prompt":              {book + sample + "\nsil", sample},
		"a dialog over a book":          {book + "Unable to reach the server.\nOK\n" + book, "Unable to reach the server."},
		"a toast over a book":           {book + "Upload failed. Try again", "Upload failed. Try again"},
		"a toast over other prose":      {story + story + "Upload failed", "Upload failed"},
		"a page that explains":          {"This page isn't working\n" + book, "This page isn't working"},
		"the middle of a paragraph":     {story + "Two talks failed, and the rest of the day was spent in the garden.", ""},
		"a field named Error":           {"type result struct {\n// Why it failed.\nError\nstring\nfunc run() {", ""},
		"a dialog's title":              {"type result struct {\n// Why it failed.\nError\nOK\nfunc run() {", "Error"},
		"a quiet tool's reply":          {"$ grep ( a\ngrep: ( ohne Gegenstück", "grep: ( ohne Gegenstück"},
		"a command's last words":        {"dev@box:~$ deploy\npacking\nthe remote end rejected it\ndev@box:~$", "the remote end rejected it"},
		"a command's first words":       {"$ app -x\nflag provided but not defined: -x\nUsage of app:\n-v", "flag provided but not defined: -x"},
		"the same, in Chinese":          {"$ deploy\n远端拒绝了这次推送\n$", "远端拒绝了这次推送"},
		"the same, in a file":           {"$ cat notes\nthe remote end rejected it\n$", ""},
		"the same, with no command":     {"the remote end rejected it\n$", ""},
		"the same, overcome":            {"$ deploy\npacking\nthe remote end rejected it\nagain\nsent\n$", ""},
		"a command's good news":         {"$ lint\nfinished without errors\nerrors: 0\n$", ""},
		"a command about errors":        {"$ make\n$ mkdir failed\n$", ""},
		"a passing test's name":         {"$ mocha\nreturns an error for it\n2 passing\n$", ""},
		"a mail":                        {"Hi all,\nThe deploy failed.\n" + sample, ""},
		"a mail, in Chinese":            {"主题：昨天的故障\n数据库连接失败，原因已经查明。", ""},
		"a banner above a mail":         {"Message not sent\nSubject: lunch\nHi all,", "Message not sent"},
		"a forum's question":            {sample + "\nAsked 2 years ago", ""},
		"a list of errors":              {"HTTP status codes\n403 Forbidden\n404 Not Found", ""},
		"a banner below a menu":         {"Home FAQ\nUpload failed", "Upload failed"},
		"a prompt with a space":         {"shop % calc\ndivide by zero\nshop %", "divide by zero"},
		"an alert":                      {"The printer rejected the job.\nOK", "The printer rejected the job."},
		"an alert's good news":          {"No errors were found.\nOK", ""},
		"a question":                    {"Remove the invalid rows?\nThey were not imported.\nOK", ""},
		"a title about errors":          {"Writing error messages\n" + story + sample, ""},
		"a doctest":                     {"Traceback (most recent call last):\n" + sample, ""},
		"a constant":                    {"enum status {\n/* none */\nERR_TIMEOUT\n};\n#endif", ""},
		"a command's progress":          {"$ lint\nlisting errors\n0 errors\n$", ""},
		"a message in a commit":         {"$ git log\nUpload failed\n$", ""},
		"a dialog over a commit":        {"$ git log\nUpload failed\nOK\n$", "Upload failed"},
		"a key named like a tool":       {"pets:\ncat: two", ""},
		"a tool signs its reply":        {"$ tsort a\ntsort: a: odd count of tokens\n$", "tsort: a: odd count of tokens"},
		"a tool signs its progress":     {"$ mkdir -v a\nmkdir: created directory 'a'\n$", ""},
		"a tool has nothing to do":      {"$ ninja\nninja: no work to do.\n$", ""},
		"a signed reply like code":      {"$ grep -E ( a\ngrep: Unmatched ( or \\(\n$", `grep: Unmatched ( or \(`},
		"a terse objection":             {"~/shop> pack\nYou must name a folder\n~/shop>", "You must name a folder"},
		"the same words, at length":     {"$ pack\nYou must name a folder\none\ntwo\nthree\n$", ""},
		"a usage for a bad flag":        {"$ pack -z\nusage: pack folder\n$", "usage: pack folder"},
		"a usage on request":            {"$ pack --help\nusage: pack folder\n$", ""},
		"a commit in a reply":           {"$ git revert HEAD\n[main 12ab34c] Refuse invalid names\n$", ""},
		"an error in the history":       {"$ git log\nMend the parser\n" + sample + "\n$", ""},
		"an error in a log":             {"$ tail log\nstarted\n" + sample + "\n$", sample},
		"a book that cat shows":         {"$ cat book\n" + book + sample + "\n$", ""},
		"a book that scrolled by":       {book + sample + "\n" + story + story + "$", ""},
		"a tutorial's command":          {book + "$ python3 a.py\n" + sample + "\n$ make", ""},
		"a manual":                      {sample + "\nSEE ALSO", ""},
		"Markdown":                      {"## Output\n" + sample, ""},
		"a list of changes":             {"- Upload failed", ""},
		"a chat":                        {"Has anyone seen this?\n" + sample + "\nI think so, on my laptop", ""},
		"a chat, in Chinese":            {"有人见过这个吗\n连接服务器失败\n我也遇到过", ""},
		"a toast below a chat":          {"Shall we eat at noon?\nI think so, yes\nMessage not sent", "Message not sent"},
		"a toast beside channels":       {"# design\n#general\nMessage not sent\n# random\n# 闲聊", "Message not sent"},
		"a title beside channels":       {"# design\n#general\nNetwork error\n# random\n# 闲聊", "Network error"},
		"a line of a long string":       {"x = 1\ny = 2\npack: cannot open it\nreturn x", ""},
		"a toast over source":           {"x = 1\ny = 2\nUpload failed. Try again\nreturn x", "Upload failed. Try again"},
		"a line of a long comment":      {"x = 1\ny = 2\nCannot open twice.\nreturn x", ""},
		"a page about errors":           {"Kinds of error\nUpload failed\nError budgets\nCrash reports", ""},
		"an alert's title":              {"Playback Error\nOK", "Playback Error"},
		"a term of art":                 {"Standard Error\n0.25", ""},
		"a source file, shown":          {"$ cat a.py\nimport os\n" + sample + "\n$", ""},
		"a source file, searched":       {"$ grep -n Error a.py\na.py:8:\n" + sample + "\n$", ""},
		"a source file, missing":        {"$ cat a.py\ncat: a.py: Is a directory\n$", "cat: a.py: Is a directory"},
		"a diff that scrolled by":       {"diff --git a/a b/a\n" + sample + "\n$", ""},
		"a hunk to stage":               {"$ git add -p\n@@ -1 +1 @@\n-Error: the disk is full\n$", ""},
		"a listing":                     {"$ du -sh *\n4K api\n8K errors\n$", ""},
		"a command after cd":            {"$ cd a && git log -1\nUpload failed\n$", ""},
		"a command after a setting":     {"$ LANG=C man pack\nCannot open a folder\n$", ""},
		"a build after a diff":          {"$ git diff && go build\n# shop\n" + sample + "\n$", sample},
		"a semicolon in quotes":         {"$ sed 's/a/b/; p' notes\nthe remote end rejected it\n$", ""},
		"a prompt that OCR spaced":      {"dev@box : ~/a$ calc\ndivide by zero\ndev@box : ~/a$", "divide by zero"},
		"a tool asks":                   {"$ rm -i a\nrm: remove regular file 'a'? y\n$", ""},
		"a tool tells its version":      {"$ pack -v\npack: version 1.2\n$", ""},
		"the names of passing tests":    {"$ rspec\nLogin\nInvalid password\n404 Not Found\n2 examples, 0 failures\n$", ""},
		"the name of a failing test":    {"$ rspec\nLogin\nInvalid password\nand\nso on\n$", "Invalid password"},
		"a crash before tests pass":     {"$ check\nlinting\n" + sample + "\n2 passed in 0.1s\n$", sample},
		"a table of messages":           {"errors:\ndenied: Permission denied\nlost: 连接失败\nbusy: Try later", ""},
		"a complaint below a key":       {"stderr:\ncp: a: Permission denied\ncode: 1", "cp: a: Permission denied"},
		"what a function raises":        {"Raises:\nKeyError: the key is absent.", ""},
		"a message in markup":           {"<p class=alert>\nUpload failed. Try again\n</p>", ""},
		"a field with no error":         {"$ job 3\nid: 3\nerror: none\n$", ""},
		"a log, piped to a script":      {"$ cat log | python3 a.py\nstarted\n" + sample + "\n$", sample},
		"a search in a pipe":            {"$ pack list | grep error\nsmall error pages\n$", ""},
		"a failure in a pipe":           {"$ deploy | tail\nthe remote end rejected it\n$", "the remote end rejected it"},
		"a passing package, in columns": {"$ go test errors\nPASS\nok\nerrors 0.1s\n$", ""},
		"a choice of levels":            {"Info\nWarning\nError", ""},
		"an error among source":         {"except OSError:\n" + sample + "\nraise ValueError(\"no rows\")", sample},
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
