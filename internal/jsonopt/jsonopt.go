// Package jsonopt reads and writes Options structs as the JSON that people
// type: durations are strings such as "30s", an unknown or repeated field is an
// error, and every error names its field.
package jsonopt

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

var durationType = reflect.TypeFor[time.Duration]()

// Unmarshal sets the fields of the struct that v points to. Only fields with a
// json tag can be set; those that data omits or sets to null keep their value.
// It does not call v's own UnmarshalJSON, so that method can be one call to it.
func Unmarshal(data []byte, v any) error {
	if rawjson.Check(data) == nil { // decoding words any other fault
		if err := CheckRepeats(data); err != nil {
			return err
		}
	}
	return decodeStruct(data, reflect.ValueOf(v).Elem(), "")
}

// CheckRepeats fails if valid JSON gives one key two values, of which a decoder
// would drop the first without a word. Comments, such as "//", may repeat.
func CheckRepeats(data []byte) error { return checkRepeats(data, "") }

func checkRepeats(data []byte, path string) error {
	for i, item := range rawjson.Items(data) {
		if err := checkRepeats(item, fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return err
		}
	}
	seen := map[string]json.RawMessage{}
	for _, m := range rawjson.Split(data) {
		at := strings.TrimPrefix(path+"."+m.Key, ".")
		if first, ok := seen[m.Key]; ok && !bytes.Equal(first, m.Value) && m.Key != "//" {
			return fault(at, errors.New("it appears twice: keep one, or join the two"))
		}
		seen[m.Key] = m.Value
		if err := checkRepeats(m.Value, at); err != nil {
			return err
		}
	}
	return nil
}

func decode(data json.RawMessage, v reflect.Value, path string) error {
	if string(data) == "null" {
		return nil
	}
	switch v.Addr().Interface().(type) {
	case *time.Duration:
		var s string
		_ = json.Unmarshal(data, &s) // anything else fails to parse below
		d, err := time.ParseDuration(s)
		if err != nil || d < 0 {
			return fault(path, fmt.Errorf(`got %s, want a duration such as "30s"`, data))
		}
		v.SetInt(int64(d))
		return nil
	case json.Unmarshaler, encoding.TextUnmarshaler, *[]byte:
		return fault(path, json.Unmarshal(data, v.Addr().Interface()))
	}
	switch v.Kind() {
	case reflect.Struct:
		return decodeStruct(data, v, path)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return decode(data, v.Elem(), path)
	case reflect.Slice:
		var items []json.RawMessage
		if err := json.Unmarshal(data, &items); err != nil {
			return fault(path, err)
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			if err := decode(item, v.Index(i), fmt.Sprintf("%s[%d]", path, i)); err != nil {
				return err
			}
		}
		return nil
	}
	return fault(path, json.Unmarshal(data, v.Addr().Interface()))
}

func decodeStruct(data []byte, v reflect.Value, path string) error {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		return fault(path, err)
	}
	fields := map[string]reflect.Value{}
	for _, f := range tagged(v) {
		fields[f.name] = f.value
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		at := strings.TrimPrefix(path+"."+name, ".")
		field, ok := fields[name]
		if !ok {
			return fault(at, fmt.Errorf("unknown field; the fields are %s", strings.Join(slices.Sorted(maps.Keys(fields)), ", ")))
		}
		if err := decode(members[name], field, at); err != nil {
			return err
		}
	}
	return nil
}

func fault(path string, err error) error {
	if te, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("got %s, want %s", te.Value, describe(te.Type))
	}
	if err == nil || path == "" {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Map, reflect.Struct:
		return "an object"
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Float32, reflect.Float64:
		return "a number"
	}
	return "a whole number"
}

// Marshal writes the struct v in the form that [Unmarshal] reads. It honours
// omitempty and omitzero, and does not call v's own MarshalJSON.
func Marshal(v any) ([]byte, error) {
	var b bytes.Buffer
	b.WriteByte('{')
	for _, f := range tagged(reflect.Indirect(reflect.ValueOf(v))) {
		if f.omit && f.value.IsZero() {
			continue
		}
		data, err := encode(f.value)
		if err != nil {
			return nil, fault(f.name, err)
		}
		if b.Len() > 1 {
			b.WriteByte(',')
		}
		fmt.Fprintf(&b, "%q:%s", f.name, data)
	}
	b.WriteByte('}')
	return b.Bytes(), nil
}

func encode(v reflect.Value) (json.RawMessage, error) {
	switch v.Interface().(type) {
	case json.Marshaler, encoding.TextMarshaler, []byte:
		return json.Marshal(v.Interface())
	}
	switch {
	case v.Type() == durationType:
		return json.Marshal(time.Duration(v.Int()).String())
	case v.Kind() == reflect.Struct:
		return Marshal(v.Interface())
	case v.Kind() == reflect.Pointer && !v.IsNil():
		return encode(v.Elem())
	case v.Kind() == reflect.Slice && !v.IsNil():
		items := make([]json.RawMessage, v.Len())
		for i := range items {
			var err error
			if items[i], err = encode(v.Index(i)); err != nil {
				return nil, err
			}
		}
		return json.Marshal(items)
	}
	return json.Marshal(v.Interface())
}

type field struct {
	name  string
	omit  bool
	value reflect.Value
}

// tagged lists v's fields that have a JSON name, with those of embedded structs.
func tagged(v reflect.Value) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(v.Type()) {
		if name, opts, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields = append(fields, field{name, strings.Contains(opts, "omit"), v.FieldByIndex(f.Index)})
		}
	}
	return fields
}
