package vision

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gomcpkit/go-mcpkit/vision/internal/capture"
	"github.com/gomcpkit/go-mcpkit/vision/internal/errortext"
)

const (
	maxRules   = 64
	maxExcerpt = 300 // characters
)

// A Rule says what to notify of. It notifies when it begins to match, and when
// it matches something new; not again for what stays on the screen.
//
// A keyword is text to find within a line, in any case, or a regular
// expression between slashes, such as `/^FAIL\b/`. The keyword "[:error:]"
// finds the lines in which a program reports an error, in English or Chinese.
type Rule struct {
	Name string `json:"name"`
	// App, if set, limits the rule to the windows of the apps whose names
	// contain it, spelt as for [Options.ExcludeApps]. The rule is inactive where
	// windows cannot be known, and if the app is excluded.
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

// A rule is a Rule with its keywords compiled.
type rule struct {
	Rule
	any, all, absent []keyword
}

func (r rule) needsModel() bool { return r.Scene != "" && len(r.Any)+len(r.All) == 0 }

// servable reports whether r can be judged, given a model or OCR, and whether
// it is known which app shows what.
func (r rule) servable(model, windows bool) bool {
	return (model || !r.needsModel()) && (windows || r.App == "")
}

// watches reports whether r applies to the windows of an app.
func (r rule) watches(app string) bool {
	return r.App == "" || capture.Window{App: app}.IsOf(r.App)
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
		compile := func(field string, keywords []string) (patterns []keyword) {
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
		if r.App != "" && capture.AppKey(r.App) == "" {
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

// A keyword says of each line of a window whether it matches.
type keyword func(lines []string) []bool

func compileKeyword(k string) (keyword, error) {
	text := strings.Join(strings.Fields(k), " ")
	expr, folded := "(?i)"+regexp.QuoteMeta(text), ""
	switch {
	case text == "":
		return nil, errors.New("is empty")
	case text == errorKeyword:
		return errortext.Find, nil
	case isPattern(k):
		expr = k[1 : len(k)-1]
	case unicode.In([]rune(text)[0], unicode.Letter, unicode.Digit): // folded, ".env" would be in "Done. Environment"
		folded = fold(text)
	}
	p, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	return func(lines []string) (matches []bool) {
		for _, line := range lines {
			matches = append(matches, p.MatchString(line) || folded != "" && strings.Contains(fold(line), folded))
		}
		return matches
	}, nil
}

// findKeywords returns the lines that any of the keywords match, and which keywords matched.
func findKeywords(keywords []keyword, windows []windowText) (found []finding, present []bool) {
	present = make([]bool, len(keywords))
	for _, w := range windows {
		all := lines(w.text)
		wanted := make([]bool, len(all))
		for k, matches := range keywords {
			for i, ok := range matches(all) {
				if ok {
					wanted[i], present[k] = true, true
				}
			}
		}
		for i, line := range all {
			if wanted[i] {
				found = append(found, w.finding(line))
			}
		}
	}
	return found, present
}

// A windowText is the text that one window shows. Text that is in no known
// window has no app.
type windowText struct {
	app, title, text string
	display          int
}

func (w windowText) finding(text string) finding {
	return finding{text: text, app: w.app, title: w.title, display: w.display}
}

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
	if _, present := findKeywords(r.absent, windows); slices.Contains(present, true) {
		return nil
	}
	if verdict, judged := rep.scenes[r.Name]; judged && r.Scene != "" {
		if !verdict.present {
			return nil
		}
		f := windows[0].finding(cmp.Or(verdict.quote, rep.text, r.Scene))
		f.words, f.quoted = words(verdict.quote), true
		return []finding{f}
	}
	found, present := findKeywords(slices.Concat(r.any, r.all), windows)
	switch ofAny, ofAll := present[:len(r.any)], present[len(r.any):]; {
	case r.needsModel(), len(ofAny) > 0 && !slices.Contains(ofAny, true), slices.Contains(ofAll, false):
		return nil
	case len(present) == 0:
		return []finding{windows[0].finding("no " + strings.Join(r.Absent, ", "))}
	}
	if rep.verbatim { // a model words the same thing anew each time
		for i, f := range found {
			found[i].words = words(f.text)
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
