package assistant

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/glob"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// A field is one entry of [Trigger.Match].
type field struct {
	name    string
	pattern glob.Pattern
	literal string // the pattern's longest stretch without a wildcard, which rules most texts out cheaply
}

func newField(name, pattern string) field {
	f := field{name: name, pattern: glob.New(pattern)}
	for literal := range strings.FieldsFuncSeq(glob.Fold(pattern), func(r rune) bool { return r == '*' || r == '?' }) {
		if len(literal) > len(f.literal) {
			f.literal = literal
		}
	}
	return f
}

func (f *field) fits(folded string) bool {
	return strings.Contains(folded, f.literal) && f.pattern.Match(folded)
}

func (t *trigger) matches(data *eventData) bool {
	for _, f := range t.fields {
		if !slices.ContainsFunc(data.texts(f.name), f.fits) {
			return false
		}
	}
	return true
}

// eventData decodes and folds each field once, however many triggers ask for it.
type eventData struct {
	fields  rawjson.Object
	decoded []decodedField
}

type decodedField struct {
	name  string
	texts []string
}

func (d *eventData) texts(name string) []string {
	for _, f := range d.decoded {
		if f.name == name {
			return f.texts
		}
	}
	texts := appendField(nil, d.fields, name)
	d.decoded = append(d.decoded, decodedField{name, texts})
	return texts
}

func appendField(texts []string, data rawjson.Object, name string) []string {
	if value := data.Get(name); value != nil {
		return appendValue(texts, value, "")
	}
	if outer, inner, nested := strings.Cut(name, "."); nested {
		return appendValue(texts, data.Get(outer), inner)
	}
	return texts
}

// appendValue adds the named field of value, or of each of its items. With no name it adds the value itself.
func appendValue(texts []string, value json.RawMessage, name string) []string {
	switch kind := rawjson.Kind(value); {
	case kind == '[':
		for _, item := range rawjson.Items(value) {
			texts = appendValue(texts, item, name)
		}
		return texts
	case name != "":
		return appendField(texts, rawjson.Split(value), name)
	case kind == '"':
		return append(texts, glob.Fold(rawjson.String(value)))
	}
	return append(texts, glob.Fold(string(value)))
}
