package vision

import (
	"slices"
	"time"
)

// errorKeyword stands for every line in which a program reports an error. Saved
// rules hold the name and not the patterns, so they gain from better ones.
const errorKeyword = "[:error:]"

const errorScene = "A program is reporting an error or a failure to the user: in a dialog, a banner, a toast, a browser's error page or a terminal. " +
	"Warnings and results with no failures do not count. Nor do source code, documentation and mail that only mention or quote errors."

// DefaultRules returns one rule, for an error on the screen. A model judges its
// scene, and under OCR its keyword "[:error:]" finds the error's lines.
func DefaultRules() []Rule {
	return []Rule{{
		Name:     "error_on_screen",
		Scene:    errorScene,
		Any:      []string{errorKeyword},
		Message:  "An error is on the screen: {match}",
		Cooldown: time.Minute,
	}}
}

// The default rule of commit 7606a76, which its state files record.
var (
	formerScene    = "A program is reporting an error or a failure to the user: in a dialog, a banner, a toast or a terminal. Source code and prose that only mention errors do not count."
	formerKeywords = []string{
		`/\b(ERROR|FAIL|FAILED|FATAL)\b/`,
		`/(?i)^(error|fatal|exception|traceback)( |$)/`,
		`/(\b(?i:error|exception|fatal|panic|failed)|Error|Exception)[ \[]?(\w*\d\]?)?[:!]( |$)/`,
		`/(?i)\b(an|fatal|unexpected|unknown|internal|server|syntax|network) error\b/`,
		`/(?i)(^|[a-z] |[1-9]\d* )failed( to | with |\.|,|$)/`,
		"has crashed", "not responding", "quit unexpectedly", "something went wrong",
		"permission denied", "segmentation fault",
	}
)

// withTodaysDefault replaces what r took from the former default rule, and keeps
// what a program added to it or changed.
func withTodaysDefault(r Rule) Rule {
	if r.Scene == formerScene {
		r.Scene = errorScene
	}
	if i := slices.Index(r.Any, formerKeywords[0]); i >= 0 {
		if end := min(i+len(formerKeywords), len(r.Any)); slices.Equal(r.Any[i:end], formerKeywords) {
			r.Any = slices.Concat(r.Any[:i], []string{errorKeyword}, r.Any[end:])
		}
	}
	return r
}
