package assistant

import (
	"encoding/json"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/glob"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// A field is one entry of [Trigger.Match].
type field struct {
	name    string
	pattern glob.Pattern
}

func (t *trigger) matches(data *eventData) bool {
	for i := range t.fields {
		if f := &t.fields[i]; !f.pattern.MatchAny(data.texts(f.name)) {
			return false
		}
	}
	return true
}

// eventData decodes and prepares each field once, however many triggers ask for it.
type eventData struct {
	fields  rawjson.Object
	decoded []decodedField
}

type decodedField struct {
	name  string
	texts []glob.Text
}

func (d *eventData) texts(name string) []glob.Text {
	for _, f := range d.decoded {
		if f.name == name {
			return f.texts
		}
	}
	texts := appendField(nil, d.fields, name)
	d.decoded = append(d.decoded, decodedField{name, texts})
	return texts
}

func appendField(texts []glob.Text, data rawjson.Object, name string) []glob.Text {
	if value := data.Get(name); value != nil {
		return appendValue(texts, value, "")
	}
	if outer, inner, nested := strings.Cut(name, "."); nested {
		return appendValue(texts, data.Get(outer), inner)
	}
	return texts
}

// appendValue adds the named field of value, or of each of its items. With no name it adds the value itself.
func appendValue(texts []glob.Text, value json.RawMessage, name string) []glob.Text {
	switch kind := rawjson.Kind(value); {
	case kind == '[':
		for _, item := range rawjson.Items(value) {
			texts = appendValue(texts, item, name)
		}
		return texts
	case name != "":
		return appendField(texts, rawjson.Split(value), name)
	case kind == '"':
		return append(texts, glob.Prepare(rawjson.String(value)))
	}
	return append(texts, glob.Prepare(string(value)))
}
