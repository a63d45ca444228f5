package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/toolname"
)

// What to make of a key that nothing has read. Ignoring most is harmless, but
// ignoring a restriction would offer what its author meant to withhold.

// An Unenforced is a restriction that the hub does not understand, or cannot keep.
type Unenforced string

func (u Unenforced) Error() string { return string(u) }

// The words of keys, by what they say.
var (
	// These restrict, whatever else the key says.
	strongWord = anyOf(`den(y|ied) block(ed)? forbid(den)? restrict(ed|ions?)? sandbox(ed|ing)? readonly disallow(ed)? banned
		(black|white|allow|deny|block)list(ed)? exclude[sd]? exclusions? allowed permitted permissions? approvals? confirm(ation)?`)
	// These restrict alone or beside a subject: disableTools does, and disableTelemetry does not.
	weakWord = anyOf(`(en|dis)abled? include[sd]? allow only hide hidden ignored? skip filter(s|ed)? (in)?active access polic(y|ies) available off no`)
	subject  = anyOf(`tools? servers? mcp resources? prompts? read writes? network`)
	// These may stand beside a restriction in a top-level key. With any other, it is
	// about the client's own affairs, as files.exclude and sandbox_mode are.
	hubsAffair = anyOf(`tools? servers? mcp(json)? read list chat`)
	// A key with one of these withholds nothing when it is true, and any other when it is false.
	granting = anyOf(`enabled? include[sd]? allow(ed)? (white|allow)list(ed)? permitted active access available`)
)

func anyOf(words string) func(string) bool {
	return regexp.MustCompile(`^(` + strings.Join(strings.Fields(words), "|") + `)$`).MatchString
}

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)
	notAWord  = func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
)

// words splits a key in any style, such as allowMCPServers or read_only, and lowers its case.
func words(key string) []string {
	return strings.FieldsFunc(strings.ToLower(wordStart.ReplaceAllString(key, "$1$3 $2$4")), notAWord)
}

func fold(key string) string { return strings.Join(words(key), "") }

// nearly reports whether key could be a slip for name.
func nearly(key, name string) bool {
	key, name = fold(key), fold(name)
	if len(name) < 4 || len(key) > len(name)+2 || strings.ContainsAny(name, "0123456789") { // db2 is no slip for db1
		return key == name
	}
	sorted := func(s string) string { return string(slices.Sorted(slices.Values([]rune(s)))) }
	far := toolname.Distance(key, name)
	return far <= 1 || far == 2 && (len(name) >= 8 || sorted(key) == sorted(name))
}

// meant returns the one of names that key nearly spells, the nearest first, or "".
func meant(key string, names []string) string {
	near := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !nearly(key, name) })
	if len(near) == 0 || slices.Contains(near, key) {
		return ""
	}
	return slices.MinFunc(near, func(a, b string) int {
		return cmp.Or(toolname.Distance(fold(key), fold(a))-toolname.Distance(fold(key), fold(b)), toolname.Distance(key, a)-toolname.Distance(key, b))
	})
}

// entryRestrictions are the keys by which entries withhold something, here or in other clients.
var entryRestrictions = strings.Fields(`disabled enabled includeTools excludeTools enabledTools enabled_tools disabledTools disabled_tools tools roots capabilities
	sandboxEnabled allowedTools blockedTools deniedTools readOnly`)

func restrictsEntry(key string) bool {
	w := words(key)
	return slices.ContainsFunc(w, strongWord) || slices.Contains(entryRestrictions, key) || meant(key, entryRestrictions) != "" ||
		slices.ContainsFunc(w, weakWord) && (len(w) == 1 || w[0] == "is" || slices.ContainsFunc(w, subject))
}

// restrictionIn returns the key in an unread object, such as "options", that plainly withholds tools, or "".
func restrictionIn(unread rawjson.Member) string {
	for _, m := range rawjson.Split(unread.Value) {
		key := fold(m.Key)
		if (key == "readonly" || key != "tools" && strings.HasSuffix(key, "tools") && meant(key, entryRestrictions) != "") && !withholdsNothing(m) {
			return m.Key
		}
	}
	return ""
}

var (
	fileRestrictions = strings.Fields(`mcp allowed excluded tools excludeTools permissions policy access sandbox
		disabledMcpServers deniedMcpServers allowedMcpServers`)
	// These only look like them: they are about a client's shell, or spare its user a question.
	notRestrictions = strings.Fields(`approval_policy sandbox_permissions tools.allowed enabledMcpjsonServers`)
)

func restrictsFile(key string) bool {
	if slices.Contains(notRestrictions, key) {
		return false
	}
	w := words(key)
	others := slices.DeleteFunc(slices.Clone(w), func(word string) bool { return strongWord(word) || weakWord(word) })
	return meant(key, fileRestrictions) != "" ||
		len(others) < len(w) && !slices.ContainsFunc(others, func(word string) bool { return !hubsAffair(word) })
}

// withholdsNothing reports whether a restriction has the value that is as good as none.
func withholdsNothing(m rawjson.Member) bool {
	w := words(m.Key)
	text := strings.ToLower(strings.Join(strings.Fields(string(m.Value)), ""))
	if name := meant(m.Key, entryRestrictions); name != "" {
		if w = words(name); name == "tools" || name == "capabilities" || name == "roots" {
			return text == "null"
		}
	}
	if slices.ContainsFunc(w, granting) && !slices.Contains(w, "sandbox") && !slices.Contains(w, "only") {
		return slices.Contains([]string{"null", "true", `"all"`, `"*"`, `["*"]`}, text)
	}
	return isEmpty(m.Value) || text == "false" || text == `"never"`
}

func isEmpty(value json.RawMessage) bool {
	return slices.Contains([]string{"", "null", `""`, "[]", "{}"}, strings.Join(strings.Fields(string(value)), ""))
}

// isRemark reports whether a key only holds a comment, as "//" and "_comment" do.
func isRemark(key string) bool {
	return remark.MatchString(key)
}

var remark = regexp.MustCompile(`(?i)^(//|#|\$schema$|[_$]+(comment|note)|(comments?\d*|notes?|description|_*)$)`)

// refuse words the fault of a key that looks like a restriction.
func refuse(key string, known []string) Unenforced {
	if name := meant(key[strings.LastIndex(key, ".")+1:], known); name != "" {
		return Unenforced(fmt.Sprintf("the key %q is not understood, and looks like a restriction: did you mean %q?", key, name))
	}
	return Unenforced(fmt.Sprintf("the key %q looks like a restriction, which the hub cannot enforce there: remove it to run without it", key))
}
