package redact

import (
	"slices"
	"strings"
)

// A mask says which bytes of a text are secret. It is nil if none is.
type mask []bool

func (m *mask) set(from, to, size int) {
	if *m == nil && from < to {
		*m = make(mask, size)
	}
	for i := from; i < to; i++ {
		(*m)[i] = true
	}
}

func (m mask) hide(text string) string {
	var b strings.Builder
	for i, secret := range m {
		if !secret {
			b.WriteByte(text[i])
		} else if i == 0 || !m[i-1] {
			b.WriteString(Hidden)
		}
	}
	return b.String()
}

// hideInJSON leaves the structure of valid JSON alone. In a string it hides
// whole escapes, and a number that holds a secret becomes a string.
func (m mask) hideInJSON(text string) string {
	var b strings.Builder
	inString, hiding := false, false
	for i, n := 0, 0; i < len(text); i += n {
		n = 1
		standIn := ""
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString:
			if standIn = Hidden; c == '\\' {
				_, n = backslash(text[i:])
			}
		case c == '-' || '0' <= c && c <= '9':
			standIn, n = `"`+Hidden+`"`, len(text[i:])-len(strings.TrimLeft(text[i:], "+-.0123456789Ee"))
		}
		secret := standIn != "" && slices.Contains(m[i:i+n], true)
		if !secret {
			b.WriteString(text[i : i+n])
		} else if !hiding {
			b.WriteString(standIn)
		}
		hiding = secret
	}
	return b.String()
}
