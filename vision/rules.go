package vision

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	maxRules   = 64
	maxExcerpt = 300 // characters
)

// A Rule says what to notify of. It notifies when it begins to match, and when
// it matches something new; not again for what stays on the screen.
//
// A keyword is text to find within a line, in any case, or a regular
// expression between slashes, such as `/^FAIL\b/`.
type Rule struct {
	Name string `json:"name"`
	// App, if set, limits the rule to the windows of the apps whose names
	// contain it, in any case. Where windows cannot be known, the rule is inactive.
	App string `json:"app,omitempty"`

	Any    []string `json:"any,omitempty"`    // one of these keywords is present
	All    []string `json:"all,omitempty"`    // and all of these
	Absent []string `json:"absent,omitempty"` // and none of these

	// Scene describes a situation for a model to judge. Its verdict replaces
	// Any and All, which then serve when there is no model.
	Scene string `json:"scene,omitempty"`

	// Message is the notification's text, with {rule}, {match} and {time}
	// filled in. Empty means "{rule}: {match}".
	Message string `json:"message,omitempty"`
	// Cooldown is the least time between the rule's notifications. A match
	// within it is told when it ends, if it is still there.
	Cooldown time.Duration `json:"cooldown,omitzero"`
}

// DefaultRules returns one rule, for an error on the screen. Its keywords are
// the forms that messages take, for the bare word "error" is all over source code.
func DefaultRules() []Rule {
	return []Rule{{
		Name:  "error_on_screen",
		Scene: "A program is reporting an error or a failure to the user: in a dialog, a banner, a toast or a terminal. Source code and prose that only mention errors do not count.",
		Any: []string{
			`/\b(ERROR|FAIL|FAILED|FATAL)\b/`,
			`/(?i)^(error|fatal|exception|traceback)( |$)/`,
			`/(\b(?i:error|exception|fatal|panic|failed)|Error|Exception)[ \[]?(\w*\d\]?)?[:!]( |$)/`,
			`/(?i)\b(an|fatal|unexpected|unknown|internal|server|syntax|network) error\b/`,
			`/(?i)(^|[a-z] |[1-9]\d* )failed( to | with |\.|,|$)/`,
			"has crashed", "not responding", "quit unexpectedly", "something went wrong",
			"permission denied", "segmentation fault",
		},
		Message:  "An error is on the screen: {match}",
		Cooldown: time.Minute,
	}}
}

// A rule is a Rule with its keywords compiled.
type rule struct {
	Rule
	any, all, absent []*regexp.Regexp
}

func (r rule) needsModel() bool { return r.Scene != "" && len(r.Any)+len(r.All) == 0 }

// servable reports whether r can be judged, given a model or OCR, and whether
// it is known which app shows what.
func (r rule) servable(model, windows bool) bool {
	return (model || !r.needsModel()) && (windows || r.App == "")
}

// watches reports whether r applies to the windows of an app.
func (r rule) watches(app string) bool {
	return strings.Contains(strings.ToLower(app), strings.ToLower(strings.TrimSpace(r.App)))
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

func compileRules(list []Rule) ([]rule, error) {
	if len(list) > maxRules {
		return nil, fmt.Errorf("rules: got %d, want at most %d", len(list), maxRules)
	}
	var rules []rule
	var errs []error
	for i, r := range list {
		fault := func(field, format string, args ...any) {
			errs = append(errs, fmt.Errorf("rules[%d]%s: %s", i, field, fmt.Sprintf(format, args...)))
		}
		compile := func(field string, keywords []string) (patterns []*regexp.Regexp) {
			for j, k := range keywords {
				p, err := compileKeyword(k)
				if err != nil {
					fault(fmt.Sprintf(".%s[%d]", field, j), "%v", err)
				}
				patterns = append(patterns, p)
			}
			return patterns
		}
		if strings.TrimSpace(r.Name) == "" {
			fault(".name", "is required")
		} else if slices.ContainsFunc(list[:i], func(o Rule) bool { return o.Name == r.Name }) {
			fault(".name", "%q is used twice", r.Name)
		}
		if r.App != "" && strings.TrimSpace(r.App) == "" {
			fault(".app", "is blank; leave it out to watch every app")
		}
		if strings.TrimSpace(r.Scene) == "" && len(r.Any)+len(r.All)+len(r.Absent) == 0 {
			fault("", "needs any, all, absent or scene")
		}
		for _, p := range placeholder.FindAllString(r.Message, -1) {
			if p != "{rule}" && p != "{match}" && p != "{time}" {
				fault(".message", "unknown placeholder %s; there are {rule}, {match} and {time}", p)
			}
		}
		if r.Cooldown < 0 {
			fault(".cooldown", "is negative")
		}
		rules = append(rules, rule{r, compile("any", r.Any), compile("all", r.All), compile("absent", r.Absent)})
	}
	return rules, errors.Join(errs...)
}

func compileKeyword(k string) (*regexp.Regexp, error) {
	if len(k) > 2 && k[0] == '/' && k[len(k)-1] == '/' {
		return regexp.Compile(k[1 : len(k)-1])
	}
	if k = strings.Join(strings.Fields(k), " "); k == "" {
		return nil, errors.New("is empty")
	}
	return regexp.Compile("(?i)" + regexp.QuoteMeta(k))
}

// A windowText is the text that one window shows. Text that is in no known
// window has no app.
type windowText struct{ app, title, text string }

// match returns what r finds in a report, which is nothing if it does not
// match. If windows are given, their text stands for the report's.
func (r rule) match(rep report, windows ...windowText) []finding {
	if len(windows) == 0 {
		windows = []windowText{{text: rep.text}}
	}
	windows = slices.DeleteFunc(slices.Clone(windows), func(w windowText) bool { return !r.watches(w.app) })
	if len(windows) == 0 { // not even Absent holds of an app that is not there
		return nil
	}
	var all []finding
	for _, w := range windows {
		for _, line := range lines(w.text) {
			all = append(all, finding{text: line, app: w.app, title: w.title})
		}
	}
	present := func(p *regexp.Regexp) bool {
		return slices.ContainsFunc(all, func(f finding) bool { return p.MatchString(f.text) })
	}
	if slices.ContainsFunc(r.absent, present) {
		return nil
	}
	if verdict, judged := rep.scenes[r.Name]; judged && r.Scene != "" {
		if !verdict.present {
			return nil
		}
		return []finding{{text: cmp.Or(verdict.quote, rep.text, r.Scene), words: words(verdict.quote), quoted: true}}
	}
	if r.needsModel() || len(r.any) > 0 && !slices.ContainsFunc(r.any, present) ||
		slices.ContainsFunc(r.all, func(p *regexp.Regexp) bool { return !present(p) }) {
		return nil
	}
	wanted := slices.Concat(r.any, r.all)
	if len(wanted) == 0 {
		return []finding{{text: "no " + strings.Join(r.Absent, ", ")}}
	}
	var found []finding
	for _, f := range all {
		if slices.ContainsFunc(wanted, func(p *regexp.Regexp) bool { return p.MatchString(f.text) }) {
			if rep.verbatim { // a model words the same thing anew each time
				f.words = words(f.text)
			}
			found = append(found, f)
		}
	}
	return found
}

// lines returns the lines that are not blank, with single spaces.
func lines(text string) []string {
	var list []string
	for line := range strings.Lines(text) {
		if line = strings.Join(strings.Fields(line), " "); line != "" {
			list = append(list, line)
		}
	}
	return list
}

func excerpt(s string) string {
	r := []rune(strings.Join(strings.Fields(s), " "))
	if len(r) > maxExcerpt {
		r = append(r[:maxExcerpt], '…')
	}
	return string(r)
}
