package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// A report is what went wrong in one entry, or in the rest of a file.
type report struct {
	err      error // the first fault, so that a reader can read everything and check once
	warnings []string
}

func (r *report) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// refuse records a restriction that cannot be kept, which matters more than any other fault.
func (r *report) refuse(why Unenforced) {
	if _, refused := errors.AsType[Unenforced](r.err); !refused {
		r.err = why
	}
}

func (r *report) warn(format string, args ...any) {
	if w := fmt.Sprintf(format, args...); !slices.Contains(r.warnings, w) {
		r.warnings = append(r.warnings, w)
	}
}

// fields reads an object whose keys differ between clients, and remembers which it has read.
type fields struct {
	*report
	object rawjson.Object
	path   string // of the object, with its last dot
	read   []string
	asked  []string // the keys that it would have read
}

// nested returns the fields of the object under key, which may be absent.
func (f *fields) nested(keys ...string) *fields {
	key, value := f.find(keys...)
	return &fields{report: f.report, object: rawjson.Split(value), path: f.path + key + "."}
}

// peek returns the first of the keys that is present and not null.
func (f *fields) peek(keys ...string) (key string, value json.RawMessage) {
	f.asked = append(f.asked, keys...)
	for _, key := range keys {
		if value := f.object.Get(key); value != nil && rawjson.Kind(value) != 'n' {
			return key, value
		}
	}
	return "", nil
}

// find is peek for a key that the caller goes on to read.
func (f *fields) find(keys ...string) (key string, value json.RawMessage) {
	key, value = f.peek(keys...)
	f.skip(key)
	return key, value
}

// skip counts keys as read.
func (f *fields) skip(keys ...string) { f.read = append(f.read, keys...) }

func (f *fields) has(keys ...string) bool { return f.kind(keys...) != 0 }

func (f *fields) kind(keys ...string) byte {
	_, value := f.peek(keys...)
	return rawjson.Kind(value)
}

// mustBe records that a key has the wrong kind of value.
func (f *fields) mustBe(key, kind string) {
	if why := f.path + key + " must be " + kind; restrictsEntry(key) {
		f.refuse(Unenforced(why))
	} else {
		f.fail("%s", why)
	}
}

func (f *fields) text(keys ...string) string {
	key, value := f.find(keys...)
	if value != nil && rawjson.Kind(value) != '"' {
		f.mustBe(key, "a string")
	}
	return rawjson.String(value)
}

// flag reads a boolean, quoted or not.
func (f *fields) flag(key string, absent bool) bool {
	_, value := f.find(key)
	if value == nil {
		return absent
	}
	text := strings.ToLower(strings.Trim(string(value), `"`))
	if text != "true" && text != "false" {
		f.mustBe(key, "true or false")
	}
	return text == "true"
}

// items reads a list. It returns nil only if there is none.
func (f *fields) items(keys ...string) (key string, _ []json.RawMessage) {
	key, value := f.find(keys...)
	if value != nil && rawjson.Kind(value) != '[' {
		f.mustBe(key, "a list")
	}
	return key, rawjson.Items(value)
}

// list reads a list of strings, passing each through expand. It returns nil only if there is none.
func (f *fields) list(expand func(string) string, keys ...string) []string {
	key, items := f.items(keys...)
	if items == nil {
		return nil
	}
	list := []string{}
	for _, item := range items {
		list = append(list, expand(f.scalar(key, item)))
	}
	return list
}

// lists joins the lists under all of the keys.
func (f *fields) lists(keys ...string) (all []string) {
	for _, key := range keys {
		all = append(all, f.list(strings.TrimSpace, key)...)
	}
	return all
}

// table reads an object of strings into m, passing each through expand.
func (f *fields) table(m map[string]string, expand func(string) string, keys ...string) {
	key, value := f.find(keys...)
	if value != nil && rawjson.Kind(value) != '{' {
		f.mustBe(key, "an object")
	}
	for _, member := range rawjson.Split(value) {
		if rawjson.Kind(member.Value) != 'n' {
			m[member.Key] = expand(f.scalar(key+"."+member.Key, member.Value))
		}
	}
}

// scalar also takes a number or a boolean, as people write ports and flags.
func (f *fields) scalar(key string, value json.RawMessage) string {
	switch rawjson.Kind(value) {
	case '"':
		return rawjson.String(value)
	case '{', '[', 'n':
		f.fail("%s must hold strings", f.path+key)
	}
	return string(value)
}

// unread returns the members that nothing has read, but for comments.
func (f *fields) unread() rawjson.Object {
	return slices.DeleteFunc(slices.Clone(f.object), func(m rawjson.Member) bool { return slices.Contains(f.read, m.Key) || isRemark(m.Key) })
}

// finish reports the keys that had no effect: those that are unread, and the first of two alike.
func (f *fields) finish() { f.finishAs(restrictsEntry) }

func (f *fields) finishAs(restricts func(key string) bool) {
	for _, m := range f.unread() {
		switch name := meant(m.Key, f.asked); {
		case restricts(m.Key) && !withholdsNothing(m):
			f.refuse(refuse(f.path+m.Key, f.asked))
		case restrictionIn(m) != "":
			f.refuse(refuse(f.path+m.Key+"."+restrictionIn(m), nil))
		case isEmpty(m.Value):
		case name != "":
			f.warn("the key %q is ignored: did you mean %q?", f.path+m.Key, name)
		default:
			f.warn("the key %q is ignored", f.path+m.Key)
		}
	}
	f.checkRepeats(restricts)
}

func (f *fields) checkRepeats(restricts func(key string) bool) {
	for _, m := range f.object {
		switch {
		case !slices.Contains(f.read, m.Key) || string(m.Value) == string(f.object.Get(m.Key)):
		case restricts(m.Key):
			f.refuse(Unenforced(fmt.Sprintf("the key %q appears twice: join the two", f.path+m.Key)))
		default:
			f.warn("the key %q appears twice, and only the last counts", f.path+m.Key)
		}
	}
}
