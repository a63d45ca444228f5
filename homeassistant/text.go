package homeassistant

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on text that comes from the home or a model, in characters.
const (
	maxValue  = 120
	maxReason = 400
)

// clip keeps s to one line of at most limit characters, so that a device's name
// cannot pose as a further row of a result.
func clip(s string, limit int) string {
	s = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == '\u2028' || r == '\u2029' {
			return ' '
		}
		return r
	}, s)
	if utf8.RuneCountInString(s) > limit {
		return string([]rune(s)[:limit-1]) + "…"
	}
	return s
}

// show writes a JSON value briefly.
func show(v any) string {
	switch v := v.(type) {
	case string:
		return clip(v, maxValue)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return clip(asJSON(v), maxReason)
}

// asJSON writes a value that was decoded from JSON, on one line.
func asJSON(v any) string {
	var b strings.Builder
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	_ = e.Encode(v)
	return strings.TrimSuffix(b.String(), "\n")
}

// joinSome joins the first limit items and counts the rest.
func joinSome(items []string, sep string, limit int) string {
	if len(items) > limit {
		return fmt.Sprintf("%s%s… %d more", strings.Join(items[:limit], sep), sep, len(items)-limit)
	}
	return strings.Join(items, sep)
}
