// Package callparse finds the tool calls that a model has written into its text,
// in the syntaxes of the open model families' chat templates. It takes linear time.
//
// A scanner notes all that looks like a call, and reads nothing twice. What those
// findings mean is then decided for the reply as a whole.
package callparse

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// A Call is a tool's name, and its arguments as a JSON object.
type Call struct {
	Name string
	Args json.RawMessage
}

// Tools are those that the model was offered.
type Tools interface {
	Has(name string) bool
	// Schema returns the input schema of one, or nil.
	Schema(name string) map[string]any
}

type noTools struct{}

func (noTools) Has(string) bool              { return false }
func (noTools) Schema(string) map[string]any { return nil }

// A finding is a call, or something that was meant as one and has an error.
type finding struct {
	Call
	err    error
	marked bool // by a model's own markup, which has no other use
	weak   bool // it may as well be code or prose
	quoted bool // as code or as a citation
	cited  bool // quoted, but not by a fence, as a real call may be
}

func unknownForm(name string) finding {
	return finding{Call: Call{Name: name}, weak: true, err: fmt.Errorf("the text looks like a call of %.128s, in a form that is not understood", name)}
}

var errDrafted = errors.New("the only call is inside <think>, where it is not run")

// Text returns the calls of a model that was told to write them. tools may be nil.
// If one is broken, it returns none, and an error that the model can act on.
func Text(text string, tools Tools) ([]Call, error) {
	s := scan(text, tools)
	var calls []Call
	var doubt error
	for _, f := range s.findings {
		switch {
		case f.weak && (f.err != nil || s.hasWords):
			if !s.isExample(f) {
				doubt = cmp.Or(doubt, unknownForm(f.Name).err)
			}
		case f.err != nil:
			return nil, f.err
		default:
			calls = append(calls, f.Call)
		}
	}
	if calls == nil && s.drafted {
		return nil, errDrafted
	} else if calls == nil {
		return nil, doubt
	}
	return calls, nil
}

// Leaked returns the calls that a model with native ones has put into its text,
// and the rest of that. What it only quotes as an example is no call. Where that is
// in doubt, nothing is run, and the error is for the model.
func Leaked(text string, tools Tools) (calls []Call, prose string, _ error) {
	s := scan(text, tools)
	for _, f := range s.findings {
		switch {
		case !tools.Has(f.Name) && (!f.marked || f.quoted) || s.isExample(f):
		case f.err != nil:
			return nil, text, f.err
		case f.cited || s.hasWords && (!f.marked || f.quoted || s.proseFollows || s.tone() != neutral):
			return nil, text, fmt.Errorf("the text has a call of %.128s, which may be only an example", f.Name)
		default:
			calls = append(calls, f.Call)
		}
	}
	switch {
	case calls != nil:
		return calls, strings.TrimSpace(s.prose.String()), nil
	case s.drafted && !s.hasWords:
		return nil, text, errDrafted
	}
	return nil, text, nil
}
