package homeassistant

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// This file prepares what others wrote for a model to read.

const concealed = "(hidden)"

var (
	// chain matches an id with whatever is dotted on to it, as in "states.lock.door.state".
	chain = regexp.MustCompile(`\w+(\.\w+)+`)
	// credential matches the attributes, and the URLs in them, that open a camera or a stream.
	credential = regexp.MustCompile(`(?i)token|password|secret|api_?key|^entity_picture`)
	signedURL  = regexp.MustCompile(`(?i)[?&][\w-]*(token|sig|key)\w*=|://[^/\s]*@`)
)

// mentions returns whatever in a text could be an entity's id.
func mentions(text string) (ids []string) {
	for _, dotted := range chain.FindAllString(text, -1) {
		parts := strings.Split(strings.ToLower(dotted), ".")
		for i := range parts[1:] {
			ids = append(ids, parts[i]+"."+parts[i+1])
		}
	}
	return ids
}

// hides reports whether id is that of a hidden entity, or the service of a hidden script.
func (v *view) hides(id string) bool {
	for _, id := range []string{id, v.registry.scripts[id]} {
		if r := v.record(id); r != nil && !v.sees(r) {
			return true
		}
	}
	return v.record(id) == nil && domainOf(id) != noDomain && matches(v.policy.Deny, id) // it may have been removed since
}

// conceal blanks the ids of hidden entities.
func (v *view) conceal(text string) string {
	if !strings.Contains(text, ".") { // most states
		return text
	}
	return chain.ReplaceAllStringFunc(text, func(dotted string) string {
		if slices.ContainsFunc(mentions(dotted), v.hides) {
			return concealed
		}
		return dotted
	})
}

// present copies a value without the hidden entities, and with its times in the home's zone.
func (v *view) present(value any) any {
	return rewrite(value, func(field string) bool { return v.conceal(field) == field }, func(text string) string {
		return localTime(v.conceal(text), v.zone)
	})
}

// withoutCredentials copies a value without the fields that secret matches, and without signed URLs.
func withoutCredentials(value any, secret *regexp.Regexp) any {
	return rewrite(value, func(field string) bool { return !secret.MatchString(field) }, func(text string) string {
		if signedURL.MatchString(text) {
			return concealed
		}
		return text
	})
}

// rewrite copies a JSON value with the fields that keep accepts, and with its
// strings edited. A list loses the items that become concealed.
func rewrite(value any, keep func(field string) bool, edit func(string) string) any {
	switch value := value.(type) {
	case object:
		out := make(object, len(value))
		for field, item := range value {
			if keep(field) {
				out[field] = rewrite(item, keep, edit)
			}
		}
		return out
	case []any:
		out := make([]any, 0, len(value))
		for _, item := range value {
			if item = rewrite(item, keep, edit); item != any(concealed) {
				out = append(out, item)
			}
		}
		return out
	case string:
		return edit(value)
	}
	return value
}

// bounded returns a value as it is, or the start of its JSON with a remark.
func bounded(value any, maxBytes int) (_ any, cut bool) {
	text := asJSON(value)
	if len(text) <= maxBytes {
		return value, false
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + fmt.Sprintf("… (it was cut from %d bytes)", len(text)), true
}
