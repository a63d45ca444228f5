package agent

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

const (
	maxRestarts = 200 // of the search, which keep it linear
	maxPath     = 256 // bytes, likewise
	telling     = 5   // bytes of a value that a text does not have by chance
)

// untold returns what to add to a result's text for the model to have its structured
// content once: nothing, the few values that the text lacks, or all of it.
func untold(text string, data json.RawMessage) string {
	t := teller{text: text}
	t.walk("", "", data)
	if t.gaveUp || t.missing > t.told || t.rest.Len() > len(data) {
		return "\n" + string(data)
	}
	return t.rest.String()
}

// A teller looks for the values of structured content in a text.
type teller struct {
	text     string
	at       int // where the last value was found; the next mostly follows
	restarts int
	gaveUp   bool

	told, missing int // bytes of values
	rest          strings.Builder
}

func (t *teller) walk(path, key string, value json.RawMessage) {
	if t.gaveUp = t.gaveUp || t.restarts > maxRestarts || len(path) > maxPath; t.gaveUp {
		return
	}
	found := true
	switch rawjson.Kind(value) {
	case '{':
		members, rows := rawjson.Split(value), map[string]bool{}
		for _, m := range members {
			if rawjson.Kind(m.Value) == '[' {
				rows[strconv.Itoa(len(rawjson.Items(m.Value)))] = true
			}
		}
		for _, m := range members {
			if m.Key != "total" && m.Key != "count" || !rows[string(m.Value)] { // those are there to be counted
				t.walk(path+"."+m.Key, m.Key, m.Value)
			}
		}
		return
	case '[':
		for i, item := range rawjson.Items(value) {
			t.walk(fmt.Sprintf("%s[%d]", path, i), key, item)
		}
		return
	case '"':
		found = t.has(rawjson.String(value)) || t.has(string(value))
	case 't':
		found = t.has(key) || t.has("true")
	case 'n':
	default:
		found = t.has(string(value))
	}
	if !found {
		t.missing += len(value)
		fmt.Fprintf(&t.rest, "\n%s: %s", strings.TrimPrefix(path, "."), value)
	} else if len(value) >= telling {
		t.told += len(value)
	}
}

func (t *teller) has(word string) bool {
	i := index(t.text, t.at, word)
	if i < 0 {
		t.restarts++
		i = index(t.text, 0, word)
	}
	if i >= 0 {
		t.at = i
	}
	return i >= 0
}

// index finds a word in text[from:], where it is not part of a longer number.
func index(text string, from int, word string) int {
	isDigit := func(i int) bool { return i >= 0 && i < len(text) && '0' <= text[i] && text[i] <= '9' }
	for {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return -1
		}
		start, end := from+i, from+i+len(word)
		if word == "" || (!isDigit(start-1) || !isDigit(start)) && (!isDigit(end-1) || !isDigit(end)) {
			return start
		}
		from = end
	}
}
