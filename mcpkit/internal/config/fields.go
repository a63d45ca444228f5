package config

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// Fields reads an entry whose keys differ between clients. It remembers the
// first fault, so that a caller can read everything and check once.
type Fields struct {
	Entry rawjson.Object
	Err   error
}

// Find returns the first of the keys that is present and not null.
func (f *Fields) Find(keys ...string) (key string, value json.RawMessage) {
	for _, key := range keys {
		if value := f.Entry.Get(key); value != nil && rawjson.Kind(value) != 'n' {
			return key, value
		}
	}
	return "", nil
}

// Has reports whether any of the keys is present.
func (f *Fields) Has(keys ...string) bool {
	_, value := f.Find(keys...)
	return value != nil
}

// Fail records a fault.
func (f *Fields) Fail(format string, args ...any) {
	if f.Err == nil {
		f.Err = fmt.Errorf(format, args...)
	}
}

// String reads a string.
func (f *Fields) String(keys ...string) string {
	key, value := f.Find(keys...)
	if value != nil && rawjson.Kind(value) != '"' {
		f.Fail("%s must be a string", key)
	}
	return rawjson.String(value)
}

// Bool reads a boolean, quoted or not.
func (f *Fields) Bool(key string, absent bool) bool {
	_, value := f.Find(key)
	if value == nil {
		return absent
	}
	text := strings.ToLower(strings.Trim(string(value), `"`))
	if text != "true" && text != "false" {
		f.Fail("%s must be true or false", key)
	}
	return text == "true"
}

// List reads a list of strings, passing each through expand.
func (f *Fields) List(expand func(string) string, keys ...string) []string {
	key, value := f.Find(keys...)
	if value == nil {
		return nil
	}
	if rawjson.Kind(value) != '[' {
		f.Fail("%s must be a list", key)
	}
	list := []string{}
	for _, item := range rawjson.Items(value) {
		list = append(list, expand(f.scalar(key, item)))
	}
	return list
}

// Map reads an object of strings into m, passing each through expand.
func (f *Fields) Map(m map[string]string, expand func(string) string, keys ...string) {
	key, value := f.Find(keys...)
	if value != nil && rawjson.Kind(value) != '{' {
		f.Fail("%s must be an object", key)
	}
	for _, member := range rawjson.Split(value) {
		if rawjson.Kind(member.Value) != 'n' {
			m[member.Key] = expand(f.scalar(key+"."+member.Key, member.Value))
		}
	}
}

// scalar also takes a number or a boolean, as people write ports and flags.
func (f *Fields) scalar(key string, value json.RawMessage) string {
	switch rawjson.Kind(value) {
	case '"':
		return rawjson.String(value)
	case '{', '[', 'n':
		f.Fail("%s must hold strings", key)
	}
	return string(value)
}
