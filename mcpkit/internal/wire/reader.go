package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// A TooLargeError reports a message that was skipped. Reading can go on.
type TooLargeError struct {
	Limit     int
	ID        json.RawMessage // if it could be found
	IsRequest bool
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("the message is larger than the limit of %d MiB", e.Limit>>20)
}

// A Reader reads lines or server-sent events of bounded size.
type Reader struct {
	r     *bufio.Reader
	limit int
	hint  int // the size of the last long line: the next is likely as long

	// LastID is the id of the last event that had one, for resuming a stream.
	LastID string
}

// NewReader returns a Reader with a buffer of the given size.
func NewReader(r io.Reader, buffer, limit int) *Reader {
	return &Reader{r: bufio.NewReaderSize(r, buffer), limit: limit}
}

// Line returns the next line, without its ending, in memory that the caller owns.
func (r *Reader) Line() ([]byte, error) {
	var line []byte
	var over *outline
	for {
		chunk, err := r.r.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		if more && line == nil {
			line = make([]byte, 0, max(r.hint, 2*len(chunk)))
		}
		if over == nil && len(line)+len(chunk) > r.limit {
			over = new(outline)
			over.add(line)
		}
		if over != nil {
			over.add(chunk)
		} else {
			line = append(line, chunk...)
		}
		switch {
		case more:
			continue
		case over != nil:
			return nil, over.err(r.limit)
		case err != nil && len(line) == 0:
			return nil, err
		case len(line) > r.r.Size():
			r.hint = min(len(line)+64, 4<<20)
		}
		return bytes.TrimRight(line, "\r\n"), nil
	}
}

// Event returns the next server-sent event that has data.
func (r *Reader) Event() (name string, data []byte, err error) {
	for {
		line, err := r.Line()
		if err != nil {
			if errors.Is(err, io.EOF) && len(data) > 0 && rawjson.Check(data) == nil {
				return name, data, nil // the server left out the last blank line
			}
			return "", nil, err
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			name = string(value)
		case "id":
			r.LastID = string(value)
		case "data":
			if data == nil {
				data = value
			} else if data = append(append(data, '\n'), value...); len(data) > r.limit {
				over := new(outline)
				over.add(data)
				return "", nil, over.err(r.limit)
			}
		case "":
			if len(line) > 0 {
				continue // a comment
			}
			if len(data) > 0 {
				return name, data, nil
			}
			name, data = "", nil
		}
	}
}

// An outline is a message without its nested values: enough to find its id,
// which may come last, in one that is too large to hold.
type outline struct {
	text              []byte
	depth             int
	inString, escaped bool
}

func (o *outline) add(chunk []byte) {
	for _, c := range chunk {
		before := o.depth
		switch {
		case o.escaped:
			o.escaped = false
		case o.inString:
			o.escaped, o.inString = c == '\\', c != '"'
		case c == '"':
			o.inString = true
		case c == '{' || c == '[':
			o.depth++
		case c == '}' || c == ']':
			o.depth--
		}
		if max(before, o.depth) > 0 && min(before, o.depth) <= 1 && len(o.text) < 4096 {
			o.text = append(o.text, c)
		}
	}
}

func (o *outline) err(limit int) error {
	m, _ := Decode(o.text) // if it is no message, it has no id
	return &TooLargeError{Limit: limit, ID: m.ID, IsRequest: m.IsRequest()}
}
