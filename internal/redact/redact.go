// Package redact keeps secrets out of text that others wrote, such as a
// program's output or a server's error, however that text spells them.
//
// Redact before cutting: what is left of a secret is not recognised.
package redact

import (
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// Hidden stands where a secret was.
const Hidden = "[hidden]"

// minSecret keeps values such as "1" from blanking out half of every message.
const minSecret = 4

// A Redactor hides a set of secrets. Its zero value hides nothing. It is safe
// for concurrent use.
type Redactor struct {
	secrets []string
	longest int
}

// New returns a Redactor for the secrets, for each of their lines, and for the
// credentials of those that are URLs. Space around a secret is no part of it.
func New(secrets ...string) Redactor {
	var r Redactor
	add := func(s string) {
		if s = strings.TrimSpace(s); len(s) >= minSecret {
			r.secrets = append(r.secrets, s, strings.ReplaceAll(s, " ", "+")) // as in a query
			r.longest = max(r.longest, len(s))
		}
	}
	for _, secret := range secrets {
		// A key is often kept in a variable with \n for its line breaks.
		for _, s := range append(URL(secret), secret, strings.ReplaceAll(secret, `\n`, "\n")) {
			add(s)
			for line := range strings.Lines(s) {
				add(line)
			}
		}
	}
	slices.Sort(r.secrets)
	r.secrets = slices.Compact(r.secrets)
	return r
}

// String returns text without the secrets. Valid JSON stays valid.
func (r Redactor) String(text string) string {
	m := r.find(text, maxLayers, false)
	switch {
	case m == nil:
		return text
	case rawjson.Check([]byte(text)) == nil:
		return m.hideInJSON(text)
	}
	return m.hide(text)
}

// Reach is the most bytes that a secret can take up in a text.
func (r Redactor) Reach() int { return maxGrowth * r.longest }

// Excerpt returns stream[from:to] without the secrets, even those that it cuts
// through: stream should have [Redactor.Reach] bytes on either side, where
// there are any. The start of a secret at the stream's end is hidden too, since
// its writer may have been interrupted.
func (r Redactor) Excerpt(stream string, from, to int) string {
	m := r.find(stream, maxLayers, true)
	if m == nil {
		return stream[from:to]
	}
	return m[from:to].hide(stream[from:to])
}

// find marks the secrets in text, under up to the given layers of escapes.
// Decoding the text finds them whichever characters its writer chose to escape.
func (r Redactor) find(text string, layers int, unfinished bool) (m mask) {
	if len(r.secrets) == 0 {
		return nil
	}
	for _, s := range r.secrets {
		for at := 0; ; at += len(s) {
			i := strings.Index(text[at:], s)
			if i < 0 {
				break
			}
			at += i
			m.set(at, at+len(s), len(text))
		}
		if unfinished {
			m.set(startOfHalf(text, s), len(text), len(text))
		}
	}
	for _, e := range escapings {
		if layers == 0 || !strings.Contains(text, e.mark) {
			continue
		}
		plain := e.decode(text)
		if len(plain) == len(text) {
			continue
		}
		if inner := r.find(plain, layers-1, unfinished); inner != nil {
			at, plainAt := 0, 0
			for written, meant := range e.units(text) {
				if slices.Contains(inner[plainAt:plainAt+len(meant)], true) {
					m.set(at, at+len(written), len(text))
				}
				at, plainAt = at+len(written), plainAt+len(meant)
			}
		}
	}
	return m
}

// startOfHalf returns where text ends in the first part of secret, or else its length.
func startOfHalf(text, secret string) int {
	whole := withoutHalfEscape(text)
	for n := min(len(secret), len(whole)); n >= minSecret; n-- {
		if strings.HasSuffix(whole, secret[:n]) {
			return len(whole) - n
		}
	}
	return len(text)
}
