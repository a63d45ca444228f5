package wire

import (
	"bytes"
	"regexp"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

var objectStart = regexp.MustCompile(`\{\s*"`)

// maxPieces bounds the work for one line.
const maxPieces = 64

// Salvage takes apart a line that is not one message. A server's own output may
// stand before or after a response, and half a message may stand before it.
// It returns the whole responses, and the messages that are not valid JSON.
//
// Requests are not looked for: beside other text, one is more likely the server
// logging what it has read. Nor is anything inside a whole object, where a
// tool's own data could pose as a response.
func Salvage(line []byte) (responses []Message, broken [][]byte) {
	take := func(piece []byte) (valid bool) {
		m, err := Decode(piece, 0)
		if err == nil && m.Strict && m.Method == "" {
			responses = append(responses, m)
		}
		return err == nil || rawjson.Check(piece) == nil
	}
	first := bytes.HasPrefix(line, []byte(`{"result"`)) // where the version comes last, and may be cut off
	for range maxPieces {
		found := objectStart.FindIndex(line)
		if found == nil {
			break
		}
		start := found[0]
		line = line[start:]
		if end := rawjson.End(line); take(line[:end]) {
			line, first = line[end:], false
			continue
		}
		// It may be cut off, so go on from the other end.
		for range maxPieces {
			if start = rawjson.LastObject(line); start <= 0 || !take(line[start:]) {
				break
			}
			line = line[:start]
		}
		end := rawjson.End(line)
		if first || bytes.Contains(line[:end], []byte(`"jsonrpc"`)) { // or it is part of a log line
			broken = append(broken, line[:end])
		}
		line, first = line[end:], false
	}
	return responses, broken
}

// RepairText replaces what strict clients cannot decode, for which they drop a
// whole message: bytes that are not UTF-8, and halves of surrogate pairs. It may
// modify data, and reports whether there was any.
func RepairText(data []byte) (_ []byte, repaired bool) {
	if !utf8.Valid(data) {
		data, repaired = bytes.ToValidUTF8(data, []byte("\ufffd")), true
	}
	if !bytes.Contains(data, []byte(`\ud`)) && !bytes.Contains(data, []byte(`\uD`)) {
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
