// Package toolname makes the names under which tools and prompts are exposed.
package toolname

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// The bounds of a limit on the length of names.
const (
	MaxLength = 64 // what model APIs accept
	MinLength = 24 // leaves some of a name beside its hash
)

// Join returns prefix__name, or name alone for an empty prefix, within
// [A-Za-z0-9_-]{1,64}. It depends on its arguments alone: where they had to be
// cut or cleaned, or could be split in two ways, it ends in a hash of both.
func Join(prefix, name string) string { return Limit(0).Join(prefix, name) }

// A Limit is the length of the longest name. Zero means [MaxLength].
type Limit int

// Join is [Join] within the limit.
func (l Limit) Join(prefix, name string) string {
	maxLen := min(max(cmp.Or(int(l), MaxLength), MinLength), MaxLength)
	maxPrefix := min(20, maxLen/3) // of a name that has to be cut
	join := func(prefix, name string) string {
		if prefix == "" {
			return name
		}
		return prefix + "__" + name
	}
	full := join(prefix, name)
	ambiguous := strings.Contains(prefix+"_", "__")
	if full != "" && len(full) <= maxLen && full == clean(full) && !ambiguous {
		return full
	}
	sum := sha256.Sum256([]byte(prefix + "\x00" + name))
	hash := "_" + hex.EncodeToString(sum[:4])
	prefix, name = clean(prefix), clean(name)
	if over := len(join(prefix, name)) + len(hash) - maxLen; over > 0 && len(prefix) > maxPrefix {
		prefix = prefix[:max(maxPrefix, len(prefix)-over)]
	}
	full = join(prefix, name)
	return full[:min(len(full), maxLen-len(hash))] + hash
}

func clean(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, s)
}
