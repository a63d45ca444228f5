package wire

import (
	"regexp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

var objectStart = regexp.MustCompile(`\{\s*"`)

// maxPieces bounds the work for one line.
const maxPieces = 64

// Salvage takes apart a line that is not one message. A server's own output may
// stand before or after a response, and half a message may stand before it.
// It returns the whole responses, and the objects that are not valid JSON.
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
	for range maxPieces {
		found := objectStart.FindIndex(line)
		if found == nil {
			break
		}
		start := found[0]
		line = line[start:]
		if end := rawjson.End(line); take(line[:end]) {
			line = line[end:]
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
		broken, line = append(broken, line[:end]), line[end:]
	}
	return responses, broken
}
