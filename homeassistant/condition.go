package homeassistant

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A condition is a choice of states, its opposite, or a bound on a number.
type condition struct {
	literal  string // a state may itself look like any of those
	states   []string
	negated  bool
	operator string
	bound    float64
}

var comparison = regexp.MustCompile(`^([<>]=?|above|below)\s*(-?[\d.]+)`)

func readCondition(text string) (c condition) {
	text = strings.ToLower(text)
	c.literal = text
	if m := comparison.FindStringSubmatch(text); m != nil {
		if bound, ok := toNumber(m[2]); ok {
			return condition{literal: text, operator: strings.NewReplacer("above", ">", "below", "<").Replace(m[1]), bound: bound}
		}
	}
	if rest, ok := strings.CutPrefix(text, "not "); ok {
		text, c.negated = rest, true
	} else if rest, ok := strings.CutPrefix(text, "!"); ok {
		text, c.negated = strings.TrimPrefix(rest, "="), true
	}
	for state := range strings.SplitSeq(text, "|") {
		c.states = append(c.states, strings.TrimSpace(state))
	}
	return c
}

var noReading = states{"unavailable", "unknown"}

func (c condition) holds(r *record) bool {
	if strings.EqualFold(r.state, c.literal) {
		return true
	}
	if c.operator != "" {
		n, ok := toNumber(r.state)
		return ok && (c.operator[0] == '>' && n > c.bound || c.operator[0] == '<' && n < c.bound || len(c.operator) == 2 && n == c.bound)
	}
	in := slices.ContainsFunc(c.states, r.isIn)
	if c.negated { // losing touch with a washer does not mean that it has finished
		return !in && !slices.Contains(noReading, r.state)
	}
	return in
}

// check refuses a condition that r can never meet, which would waste the wait.
func (c condition) check(r *record) error {
	if r.secret() {
		return errors.New("its state is a password")
	}
	possible := r.kind().states
	if options := r.list("options"); options != nil {
		possible = options
	}
	if possible == nil {
		return nil
	}
	could := func(want string) bool {
		return slices.ContainsFunc(slices.Concat(possible, noReading), func(state string) bool {
			return (&record{id: r.id, state: state, label: r.label}).isIn(want)
		})
	}
	if !could(c.literal) && (c.operator != "" || slices.ContainsFunc(c.states, func(want string) bool { return !could(want) })) {
		return fmt.Errorf("it is never in that state; its states are %s", clip(joinSome(possible, ", ", maxChoices), maxReason))
	}
	return nil
}
