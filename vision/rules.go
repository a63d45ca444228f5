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

// match returns what r finds in a report, which is nothing if it does not match.
func (r rule) match(rep report) []finding {
	all := lines(rep.text)
	present := func(p *regexp.Regexp) bool { return slices.ContainsFunc(all, p.MatchString) }
	if slices.ContainsFunc(r.absent, present) {
		return nil
	}
	if verdict, judged := rep.scenes[r.Name]; judged && r.Scene != "" {
		if !verdict.present {
			return nil
		}
		return []finding{{cmp.Or(verdict.quote, rep.text, r.Scene), words(verdict.quote), true}}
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
	for _, line := range all {
		if slices.ContainsFunc(wanted, func(p *regexp.Regexp) bool { return p.MatchString(line) }) {
			f := finding{text: line}
			if rep.verbatim { // a model words the same thing anew each time
				f.words = words(line)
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
