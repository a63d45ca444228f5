package wire

import (
	"bytes"
	"io"
	"net"
	"slices"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// borrowed is the size from which a value is sent from where it lies. A copy of
// each large result would double what a slow client holds.
const borrowed = 32 << 10

// An Encoding is the bytes of a message, in parts that may belong to the message.
type Encoding [][]byte

// Encode returns m between two texts, with no line break in it.
func (m Message) Encode(before, after string) Encoding {
	e := encoder{own: append(make([]byte, 0, 256), before...)}
	e.own = append(e.own, `{"jsonrpc":"2.0"`...)
	e.member(`,"id":`, m.ID)
	if m.Method != "" {
		e.own = rawjson.AppendQuote(append(e.own, `,"method":`...), m.Method)
	}
	e.member(`,"params":`, m.Params)
	e.member(`,"result":`, m.Result)
	switch {
	case m.Members == nil:
	case m.Method != "":
		e.object(`,"params":`, m.Members)
	default:
		e.object(`,"result":`, m.Members)
	}
	e.member(`,"error":`, m.Error)
	return append(e.parts, append(append(e.own, '}'), after...))
}

// EncodeObject returns o between two texts, with no line break in it.
func EncodeObject(before string, o rawjson.Object, after string) Encoding {
	var e encoder
	e.object(before, o)
	return append(e.parts, append(e.own, after...))
}

// Size returns the number of bytes.
func (e Encoding) Size() (n int) {
	for _, part := range e {
		n += len(part)
	}
	return n
}

// WriteTo writes the parts in turn.
func (e Encoding) WriteTo(w io.Writer) (total int64, _ error) {
	for _, part := range e {
		n, err := w.Write(part)
		if total += int64(n); err != nil {
			return total, err
		}
	}
	return total, nil
}

// Reader returns a new reader of the bytes.
func (e Encoding) Reader() io.Reader {
	if len(e) == 1 {
		return bytes.NewReader(e[0]) // which net/http sends in one packet with the headers
	}
	return new(net.Buffers(slices.Clone(e)))
}

type encoder struct {
	parts Encoding
	own   []byte // the last part
}

func (e *encoder) member(key string, value []byte) {
	if value == nil {
		return
	}
	e.own = append(e.own, key...)
	if len(value) >= borrowed && bytes.IndexByte(value, '\n') < 0 && bytes.IndexByte(value, '\r') < 0 {
		e.parts, e.own = append(e.parts, e.own, value), nil
		return
	}
	e.own = append(e.own, value...)
	flatten(e.own[len(e.own)-len(value):])
}

func (e *encoder) object(before string, o rawjson.Object) {
	e.own = append(append(e.own, before...), '{')
	for i, m := range o {
		if i > 0 {
			e.own = append(e.own, ',')
		}
		e.own = rawjson.AppendQuote(e.own, m.Key)
		e.member(":", m.Value)
	}
	e.own = append(e.own, '}')
}

// flatten turns the line breaks of valid JSON, which can only be white space, into spaces.
func flatten(data []byte) {
	for _, c := range []byte("\r\n") {
		for rest := data; ; {
			i := bytes.IndexByte(rest, c)
			if i < 0 {
				break
			}
			rest[i], rest = ' ', rest[i+1:]
		}
	}
}
