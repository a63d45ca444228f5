package callparse

import (
	"strings"
	"unicode/utf8"
)

const space = " \t\r\n"

// startsObject tells a brace that is followed by a key from a brace in prose or code.
func startsObject(text string) bool {
	rest := strings.TrimLeft(text[1:], space)
	if r, _ := utf8.DecodeRuneInString(rest); strings.ContainsRune(`"'“”`, r) {
		return true
	}
	return strings.HasPrefix(rest, "action:") || strings.HasPrefix(rest, "tool:") || strings.HasPrefix(rest, "name:")
}

// scanObject finds the end of the object at the head of text by its own syntax,
// so that a fence or a tag inside a string ends nothing. It also returns a copy
// with the faults mended that have only one reading.
func scanObject(text string) (length int, repaired []byte, closed bool) {
	depth, comma := 0, -1 // comma is where repaired has one that nothing has followed yet
	var previous rune
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case strings.ContainsRune(space, r):
			repaired, i = append(repaired, byte(r)), i+1
			continue
		case r == '`' || r == '<': // the block has ended, and the object has not
			return i, nil, false
		case r == '"' || r == '“' || r == '”' || r == '\'' && strings.ContainsRune("{[,:", previous):
			size, repaired = scanString(text[i:], repaired)
		case r == '}' || r == ']':
			if comma >= 0 && previous == ',' {
				repaired[comma] = ' '
			}
			depth--
			repaired = append(repaired, byte(r))
		default:
			if r == '{' || r == '[' {
				depth++
			}
			if comma = -1; r == ',' && !strings.ContainsRune("{[,", previous) {
				comma = len(repaired)
			}
			repaired = append(repaired, text[i:i+size]...)
		}
		if previous, i = r, i+size; depth == 0 {
			return i, repaired, true
		}
	}
	return len(text), nil, false
}

// scanString appends the string at the head of text to out, and returns its length.
func scanString(text string, out []byte) (int, []byte) {
	open, i := utf8.DecodeRuneInString(text)
	quote := byte('"')
	if open == '\'' {
		quote = '\'' // skipped whole, but not mended
	}
	out = append(out, quote)
	for i < len(text) {
		r, size := utf8.DecodeRuneInString(text[i:])
		closes := r == open
		if open == '“' || open == '”' { // text has such quotes too, so one closes only where JSON goes on
			closes = (r == '“' || r == '”' || r == '"') && continuesJSON(text[i+size:])
		}
		switch {
		case closes:
			return i + size, append(out, quote)
		case r == '\\' && i+1 < len(text):
			size = 2
			out = append(out, text[i:i+2]...)
		case r == '"':
			out = append(out, `\"`...)
		case r == '\n':
			out = append(out, `\n`...)
		case r == '\t':
			out = append(out, `\t`...)
		default:
			out = append(out, text[i:i+size]...)
		}
		i += size
	}
	return len(text), out
}

func continuesJSON(text string) bool {
	text = strings.TrimLeft(text, space)
	return text != "" && strings.IndexByte(":,}]", text[0]) >= 0
}
