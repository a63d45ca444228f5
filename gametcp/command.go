package gametcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Command describes a command well enough to make a tool of it. On the wire
// it is its name and then its arguments, in order, with spaces between.
type Command struct {
	Name        string  `json:"name"`
	Description string  `json:"description,omitempty"`
	Params      []Param `json:"params,omitempty"`
}

// A Param is one argument of a [Command].
type Param struct {
	Name string `json:"name"`
	// Type is "string" (the default), "integer", "number" or "boolean". A
	// string that is not one plain word is sent in JSON's quotes. For a game
	// that takes the rest of the line as it is, the last parameter may be "text".
	Type        string   `json:"type,omitempty"`
	Description string   `json:"description,omitempty"`
	Optional    bool     `json:"optional,omitempty"`
	Enum        []string `json:"enum,omitempty"`    // the values that a string may have
	Minimum     *float64 `json:"minimum,omitempty"` // of an integer or a number
}

var (
	namePattern   = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	numberPattern = regexp.MustCompile(`^-?[0-9]{1,400}(\.[0-9]{1,400})?([eE][+-]?[0-9]{1,3})?$`)
)

func (c *Command) validate() error {
	if !namePattern.MatchString(c.Name) {
		return fmt.Errorf("command %.80q: a name is 1 to 64 letters, digits, _ and -", c.Name)
	}
	if c.Name == CommandQuit || c.Name == commandAuth || c.Name == commandList {
		return fmt.Errorf("command %s: the name is reserved", c.Name)
	}
	for i, p := range c.Params {
		var fault string
		switch {
		case !namePattern.MatchString(p.Name):
			fault = "a name is 1 to 64 letters, digits, _ and -"
		case slices.ContainsFunc(c.Params[:i], func(q Param) bool { return q.Name == p.Name }):
			fault = "it appears twice"
		case !slices.Contains([]string{"string", "integer", "number", "boolean"}, p.jsonType()):
			fault = fmt.Sprintf("the type %q is none of string, integer, number, boolean and text", p.Type)
		case p.Type == "text" && i != len(c.Params)-1:
			fault = "only the last can be text"
		case len(p.Enum) > 0 && p.jsonType() != "string":
			fault = "only a string can have an enum"
		case p.Minimum != nil && p.Type != "integer" && p.Type != "number":
			fault = "only an integer or a number can have a minimum"
		default:
			continue
		}
		return fmt.Errorf("command %s: parameter %.80q: %s", c.Name, p.Name, fault)
	}
	return nil
}

func (p *Param) jsonType() string {
	if p.Type == "" || p.Type == "text" {
		return "string"
	}
	return p.Type
}

func (c *Command) schema() *jsonschema.Schema {
	s := &jsonschema.Schema{
		Type:                 "object",
		Properties:           map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, p := range c.Params {
		prop := &jsonschema.Schema{Type: p.jsonType(), Description: p.Description, Minimum: p.Minimum}
		for _, v := range p.Enum {
			prop.Enum = append(prop.Enum, v)
		}
		s.Properties[p.Name] = prop
		s.PropertyOrder = append(s.PropertyOrder, p.Name)
		if !p.Optional {
			s.Required = append(s.Required, p.Name)
		}
	}
	return s
}

func (c *Command) usage() string {
	words := []string{c.Name}
	for _, p := range c.Params {
		format := "<%s:%s>"
		if p.Optional {
			format = "[%s:%s]"
		}
		words = append(words, fmt.Sprintf(format, p.Name, p.jsonType()))
	}
	return strings.Join(words, " ")
}

// encode turns a tool's arguments into the command's text. Whatever they hold,
// that is one line, with one word for each.
func (c *Command) encode(arguments json.RawMessage) (string, error) {
	var args map[string]json.RawMessage
	if len(arguments) > 0 && json.Unmarshal(arguments, &args) != nil {
		return "", errors.New("the arguments are not a JSON object")
	}
	words, given := []string{c.Name}, 1
	for _, p := range c.Params {
		value, err := p.check(args[p.Name])
		if err != nil {
			return "", err
		}
		delete(args, p.Name)
		word := fmt.Sprint(value)
		if s, ok := value.(string); value == nil {
			word = "null"
		} else if given = len(words) + 1; ok && p.Type != "text" {
			word = quote(s)
		}
		words = append(words, word)
	}
	if len(args) > 0 {
		return "", fmt.Errorf("unknown argument %.80q", slices.Min(slices.Collect(maps.Keys(args))))
	}
	return strings.Join(words[:given], " "), nil
}

// decode is the inverse of encode, for commands without text.
func (c *Command) decode(command string) (json.RawMessage, error) {
	args := map[string]any{}
	rest := strings.TrimPrefix(command, c.Name)
	for _, p := range c.Params {
		rest = strings.TrimLeft(rest, " ")
		word, _, _ := strings.Cut(rest, " ")
		raw, size := json.RawMessage(word), len(word)
		if strings.HasPrefix(word, `"`) {
			err := json.NewDecoder(strings.NewReader(rest)).Decode(&raw)
			if size = len(raw); err != nil || size < len(rest) && rest[size] != ' ' {
				return nil, fmt.Errorf("%s: bad quoting", p.Name)
			}
		} else if p.jsonType() == "string" && word != "" && word != "null" {
			raw, _ = json.Marshal(word) // a string cannot fail
		}
		value, err := p.check(raw)
		if err != nil {
			return nil, err
		}
		if rest = rest[size:]; value != nil {
			args[p.Name] = value
		}
	}
	if strings.TrimSpace(rest) != "" {
		return nil, errors.New("too many arguments")
	}
	return json.Marshal(args)
}

// check returns an argument as a string, a bool or a [json.Number], or nil if
// it may be absent and is.
func (p *Param) check(raw json.RawMessage) (any, error) {
	text := string(raw)
	if text == "" || text == "null" {
		if p.Optional {
			return nil, nil
		}
		return nil, fmt.Errorf("%s is missing", p.Name)
	}
	want := "a " + p.jsonType()
	switch p.jsonType() {
	case "string":
		var s string
		switch {
		case json.Unmarshal(raw, &s) != nil:
		case len(p.Enum) > 0 && !slices.Contains(p.Enum, s):
			want = "one of " + strings.Join(p.Enum, ", ")
		case p.Type == "text" && !oneLine(s):
			want = "a single line without control characters"
		default:
			return s, nil
		}
	case "boolean":
		if text == "true" || text == "false" {
			return text == "true", nil
		}
	default:
		n, f, ok := parseNumber(text, p.Type == "integer")
		if ok && (p.Minimum == nil || f >= *p.Minimum) {
			return n, nil
		}
		if p.Type == "integer" {
			want = "an integer"
		}
		if p.Minimum != nil {
			want += fmt.Sprintf(" of at least %v", *p.Minimum)
		}
	}
	return nil, fmt.Errorf("%s must be %s, not %.80s", p.Name, want, text)
}

// parseNumber writes a number without an exponent, as a game's pattern expects
// it. An integer keeps all of its 64 bits, and 2.0 is one.
func parseNumber(text string, integer bool) (n json.Number, f float64, ok bool) {
	if !numberPattern.MatchString(text) {
		return "", 0, false
	}
	r, _ := new(big.Rat).SetString(text) // the pattern has checked it
	f, _ = r.Float64()
	if integer {
		return json.Number(r.Num().String()), f, r.IsInt() && r.Num().IsInt64()
	}
	return json.Number(strconv.FormatFloat(f, 'f', -1, 64)), f, !math.IsInf(f, 0)
}

// quote returns s as one word: itself if it is plain, or else a JSON string.
func quote(s string) string {
	special := func(r rune) bool { return r == '"' || unicode.IsSpace(r) || breaksLine(r) }
	if s != "" && s != "null" && !strings.ContainsFunc(s, special) {
		return s
	}
	b := []byte{'"'}
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b = append(b, '\\', byte(r))
		case breaksLine(r):
			b = fmt.Appendf(b, `\u%04x`, r)
		default:
			b = append(b, string(r)...)
		}
	}
	return string(b) + `"`
}
