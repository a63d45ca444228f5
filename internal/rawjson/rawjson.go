// Package rawjson reads and edits JSON without decoding it, so that large
// integers, unknown fields and key order survive a trip through the hub.
//
// Only [Check], [Parse], [End] and [LastObject] take untrusted bytes. Everything
// else expects valid JSON, and returns slices of its input.
package rawjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	fastjson "github.com/segmentio/encoding/json"
)

// maxDepth is the SDK's own limit. The validator recurses, so without one a
// long run of '[' would overflow the stack.
const maxDepth = 1000

// Check reports whether data is one valid JSON value.
func Check(data []byte) error {
	// Counting is much cheaper than following the strings, and is enough for most texts.
	if len(data) > maxDepth && bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxDepth && Depth(data) > maxDepth {
		return errors.New("JSON is nested too deeply")
	}
	if !fastjson.Valid(data) {
		return errors.New("invalid JSON")
	}
	return nil
}

// A Member is one key of an object and its encoded value.
type Member struct {
	Key   string
	Value json.RawMessage
}

// An Object is a JSON object's members in order. Edits return a copy.
type Object []Member

// Parse checks data and splits it.
func Parse(data []byte) (Object, error) {
	if err := Check(data); err != nil {
		return nil, err
	}
	if o := Split(data); o != nil {
		return o, nil
	}
	return nil, errors.New("not a JSON object")
}

// Split returns an object's members, or nil if data is not an object.
func Split(data []byte) Object {
	if Kind(data) != '{' {
		return nil
	}
	o := make(Object, 0, 4)
	for i := skipSpace(data, skipSpace(data, 0)+1); data[i] != '}'; {
		keyEnd := skipString(data, i)
		start := skipSpace(data, skipSpace(data, keyEnd)+1)
		end, _ := skip(data, start)
		o = append(o, Member{key(data[i:keyEnd]), data[start:end:end]})
		i = skipComma(data, end)
	}
	return o
}

// usualKeys are those of nearly every message, which are not worth a copy each time.
var usualKeys = func() map[string]string {
	keys := map[string]string{}
	for key := range strings.FieldsSeq(`jsonrpc id method params result name arguments _meta content isError resultType
		io.modelcontextprotocol/protocolVersion io.modelcontextprotocol/clientCapabilities io.modelcontextprotocol/clientInfo`) {
		keys[`"`+key+`"`] = key
	}
	return keys
}()

func key(quoted []byte) string {
	if key, ok := usualKeys[string(quoted)]; ok {
		return key
	}
	return String(quoted)
}

// Items returns an array's elements, or nil if data is not an array.
func Items(data []byte) []json.RawMessage {
	if Kind(data) != '[' {
		return nil
	}
	items := []json.RawMessage{}
	for i := skipSpace(data, skipSpace(data, 0)+1); data[i] != ']'; {
		end, _ := skip(data, i)
		items = append(items, data[i:end:end])
		i = skipComma(data, end)
	}
	return items
}

// Kind returns a value's first byte, such as '{', '"' or 't', or 0 if it is absent.
func Kind(data []byte) byte {
	if i := skipSpace(data, 0); i < len(data) {
		return data[i]
	}
	return 0
}

// String decodes a string. Any other value gives "".
func String(data []byte) string {
	if Kind(data) != '"' {
		return ""
	}
	if len(data) > 1 && data[0] == '"' && bytes.IndexByte(data, '\\') < 0 {
		return string(data[1 : len(data)-1])
	}
	var s string
	_ = json.Unmarshal(data, &s) // it is a string
	return s
}

// Quote encodes a string.
func Quote(s string) json.RawMessage { return AppendQuote(make([]byte, 0, len(s)+2), s) }

// AppendQuote appends the encoding of s to b.
func AppendQuote(b []byte, s string) []byte { return fastjson.AppendEscape(b, s, 0) }

// Array encodes a list of values.
func Array(items []json.RawMessage) json.RawMessage {
	size := 2
	for _, item := range items {
		size += len(item) + 1
	}
	b := append(make([]byte, 0, size), '[')
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(b, item...)
	}
	return append(b, ']')
}

// Get returns a key's value, or nil. Of repeated keys the last counts, as in decoders.
func (o Object) Get(key string) json.RawMessage {
	for _, m := range slices.Backward(o) {
		if m.Key == key {
			return m.Value
		}
	}
	return nil
}

// String returns a key's value if that is a string.
func (o Object) String(key string) string { return String(o.Get(key)) }

// Object returns a key's value if that is an object.
func (o Object) Object(key string) Object { return Split(o.Get(key)) }

// Bool reports whether a key's value is true.
func (o Object) Bool(key string) bool { return Kind(o.Get(key)) == 't' }

// Set gives key a value, in its place or at the end; a nil value deletes it.
// Repeats of the key go, in any case, so that no decoder reads another value.
func (o Object) Set(key string, value json.RawMessage) Object {
	out := make(Object, 0, len(o)+1)
	for _, m := range o {
		if !strings.EqualFold(m.Key, key) {
			out = append(out, m)
		} else if value != nil {
			out, value = append(out, Member{key, value}), nil
		}
	}
	if value != nil {
		out = append(out, Member{key, value})
	}
	return out
}

// Without returns o less the given keys.
func (o Object) Without(keys ...string) Object {
	drop := func(m Member) bool { return slices.Contains(keys, m.Key) }
	if !slices.ContainsFunc(o, drop) {
		return o
	}
	return slices.DeleteFunc(slices.Clone(o), drop)
}

// Size returns about how many bytes the encoding of o has.
func (o Object) Size() int {
	size := 2
	for _, m := range o {
		size += len(m.Key) + len(m.Value) + 4
	}
	return size
}

// JSON encodes o. A nil Object is {}.
func (o Object) JSON() json.RawMessage { return o.Append(nil) }

// Append appends the encoding of o to b.
func (o Object) Append(b []byte) []byte {
	b = append(slices.Grow(b, o.Size()), '{')
	for i, m := range o {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(append(AppendQuote(b, m.Key), ':'), m.Value...)
	}
	return append(b, '}')
}

// OrNil is like JSON, but gives nil for an empty object, which [Object.Set] omits.
func (o Object) OrNil() json.RawMessage {
	if len(o) == 0 {
		return nil
	}
	return o.JSON()
}
