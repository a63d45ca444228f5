package wire

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// maxCopied is the size past which text is repaired where it lies, since the budget does not count a copy.
const maxCopied = 1 << 20

// RepairText replaces what strict clients cannot decode, for which they drop a
// whole message: bytes that are not UTF-8, and halves of surrogate pairs. It may
// modify data, and reports whether there was any.
func RepairText(data []byte) (_ []byte, repaired bool) {
	if repaired = !utf8.Valid(data); repaired && len(data) <= maxCopied {
		data = bytes.ToValidUTF8(data, []byte("\ufffd"))
	} else if repaired {
		for i, size := 0, 0; i < len(data); i += size {
			var r rune
			if r, size = utf8.DecodeRune(data[i:]); r == utf8.RuneError && size == 1 {
				data[i] = '?'
			}
		}
	}
	if !mayHaveSurrogates(data) {
		return data, repaired
	}
	escaped := func(i int) rune {
		if i+6 > len(data) || data[i] != '\\' || data[i+1] != 'u' {
			return 0
		}
		n, _ := strconv.ParseUint(string(data[i+2:i+6]), 16, 16) // a bad escape fails the message later
		return rune(n)
	}
	for i := 0; i < len(data); i++ {
		if data[i] != '\\' {
			continue
		}
		if r := escaped(i); utf16.DecodeRune(r, escaped(i+6)) != utf8.RuneError {
			i += 6
		} else if utf16.IsSurrogate(r) {
			copy(data[i:], `\ufffd`)
			repaired = true
		}
		i++ // what it escapes may be a backslash
	}
	return data, repaired
}

// mayHaveSurrogates looks for \ud in either case. It tries eight places at a
// time, since [bytes.Index] stops at each backslash, and text has many.
func mayHaveSurrogates(data []byte) bool {
	const each = 0x0101010101010101
	first := bytes.IndexByte(data, '\\')
	if first < 0 {
		return false
	}
	for data = data[first:]; len(data) >= 10; data = data[8:] {
		a, b, c := binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[1:]), binary.LittleEndian.Uint64(data[2:])
		if differ := (a ^ each*'\\') | (b ^ each*'u') | ((c | each*0x20) ^ each*'d'); (differ-each)&^differ&(each*0x80) != 0 { // it has a zero byte
			return true
		}
	}
	return bytes.Contains(data, []byte(`\ud`)) || bytes.Contains(data, []byte(`\uD`))
}
