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

	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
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

// MarshalJSON writes the cooldown as a string such as "1m0s".
func (r Rule) MarshalJSON() ([]byte, error) { return jsonopt.Marshal(r) }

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

// A finding is one thing that a rule matched.
type finding struct {
	text  string
	words []string // what identifies it; none if its wording means nothing
}

// match returns what r finds in a report, which is nothing if it does not match.
func (r rule) match(rep report) []finding {
	all := lines(rep.text)
	present := func(p *regexp.Regexp) bool { return slices.ContainsFunc(all, p.MatchString) }
	if slices.ContainsFunc(r.absent, present) {
		return nil
	}
	if verdict, judged := rep.scenes[r.Name]; judged && r.Scene != "" {
		if !verdict.Present {
			return nil
		}
		return []finding{{cmp.Or(verdict.Quote, rep.text, r.Scene), words(verdict.Quote)}}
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

// same reports whether two findings are one thing, read twice. OCR misreads a
// word now and then, and a timer may tick in the line.
func (f finding) same(g finding) bool {
	short, long := f.words, g.words
	if len(short) > len(long) {
		short, long = long, short
	}
	common := 0
	for _, w := range short {
		if slices.ContainsFunc(long, func(v string) bool { return alike(v, w) }) {
			common++
		}
	}
	return len(short) == 0 || 5*common >= 4*len(long)
}

// alike reports whether two words differ at most by one letter in a longer word.
func alike(a, b string) bool {
	x, y := []rune(a), []rune(b)
	long := min(len(x), len(y)) >= 4
	for len(x) > 0 && len(y) > 0 && x[0] == y[0] {
		x, y = x[1:], y[1:]
	}
	for len(x) > 0 && len(y) > 0 && x[len(x)-1] == y[len(y)-1] {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	return a == b || long && max(len(x), len(y)) <= 1
}

func words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) })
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

// A ruleMemory is what a rule matched in the last judged frame.
type ruleMemory struct {
	told, untold []finding
	regions      []Region // that brought the untold ones
	toldAt       time.Time
}

func (m *ruleMemory) observe(found []finding, regions []Region) {
	var told, untold []finding
	for _, f := range found {
		if slices.ContainsFunc(m.told, f.same) {
			told = append(told, f)
			continue
		}
		if !slices.ContainsFunc(m.untold, f.same) {
			m.regions = slices.Clone(regions)
		}
		untold = append(untold, f)
	}
	m.told, m.untold = told, untold
}

// due returns the notification of what is untold, once the cooldown allows it.
func (m *ruleMemory) due(r rule) (Notification, bool) {
	if len(m.untold) == 0 || time.Since(m.toldAt) < r.Cooldown {
		return Notification{}, false
	}
	var texts []string
	for _, f := range m.untold {
		texts = append(texts, f.text)
	}
	m.told, m.untold, m.toldAt = append(m.told, m.untold...), nil, time.Now()
	match := excerpt(strings.Join(texts, " | "))
	fill := strings.NewReplacer("{rule}", r.Name, "{match}", match, "{time}", m.toldAt.Format(time.TimeOnly))
	return Notification{Rule: r.Name, Message: fill.Replace(cmp.Or(r.Message, "{rule}: {match}")), Match: match, Regions: m.regions}, true
}
