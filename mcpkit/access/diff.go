package access

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/schema"
)

// diff says for a person how one JSON value, such as a tool's definition, differs
// from another, in a line for each part that went ("- ") or came ("+ "). Either may
// be nil. Characters that do not show are escaped, since a model reads them all the same.
func diff(before, after json.RawMessage) string {
	if rawjson.Check(before) != nil {
		before = nil
	}
	if rawjson.Check(after) != nil {
		after = nil
	}
	var lines strings.Builder
	writeDiff(&lines, "", before, after)
	return lines.String()
}

var plainKey = regexp.MustCompile(`^[\w$/-]+$`)

func writeDiff(lines *strings.Builder, path string, before, after json.RawMessage) {
	was, is := rawjson.Split(before), rawjson.Split(after)
	switch {
	case before != nil && after != nil && schema.Equal(before, after):
	case len(was)+len(is) > 0 && (len(was) > 0 || before == nil) && (len(is) > 0 || after == nil):
		members := map[string][2][]json.RawMessage{} // a key may repeat, and readers differ in which counts
		for side, object := range []rawjson.Object{was, is} {
			for _, m := range object {
				sides := members[m.Key]
				sides[side] = append(sides[side], m.Value)
				members[m.Key] = sides
			}
		}
		for _, key := range slices.Sorted(maps.Keys(members)) {
			sides := members[key]
			if !plainKey.MatchString(key) {
				key = strconv.Quote(key)
			}
			for i := range max(len(sides[0]), len(sides[1])) {
				writeDiff(lines, strings.TrimPrefix(path+"."+key, "."), nth(sides[0], i), nth(sides[1], i))
			}
		}
	default:
		if path != "" {
			path += ": "
		}
		for side, value := range []json.RawMessage{before, after} {
			if value != nil {
				fmt.Fprintf(lines, "%c %s%s\n", "-+"[side], path, visible(value))
			}
		}
	}
}

func nth(values []json.RawMessage, i int) json.RawMessage {
	if i < len(values) {
		return values[i]
	}
	return nil
}

func visible(value json.RawMessage) string {
	var items []string
	switch rawjson.Kind(value) {
	case '"':
		return strconv.Quote(rawjson.String(value))
	case '[':
		for _, item := range rawjson.Items(value) {
			items = append(items, visible(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case '{':
		for _, m := range rawjson.Split(value) {
			items = append(items, strconv.Quote(m.Key)+": "+visible(m.Value))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return string(value)
}
