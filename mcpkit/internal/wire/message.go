// Package wire frames JSON-RPC messages without decoding their payloads.
package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// MaxMessage is the size of the largest message that the hub passes on.
const MaxMessage = 64 << 20

// MaxMembers bounds the objects that the hub looks into.
const MaxMembers = 256

// ErrCrowded means that one of those has more.
var ErrCrowded = fmt.Errorf("an object of the envelope has more than %d members", MaxMembers)

// maxError is that of the largest error. Unlike a result, an error is copied at each step.
const maxError = 1 << 20

// A Message is a request, a notification or a response. Its fields are slices
// of the bytes that it was decoded from.
type Message struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  json.RawMessage
	// Members, in a message to be sent, stands for Params or a Result that is still in pieces.
	Members rawjson.Object
	// Strict says that the message had its version and no other members.
	Strict bool
	// NullID says that it had "id": null, with which a response names no request.
	NullID bool
}

// Decode checks and splits one message. It is lenient about what servers get
// wrong, such as a missing version or a null beside the member that counts. It
// turns the line breaks in valid data into spaces, so that no copy has to.
//
// The hub keeps an index of the members of a message, of its params or result,
// and of their _meta, which the budget does not count. So in data of at least
// the size from, which is worth a second scan, it checks that they are few.
func Decode(data []byte, from int) (Message, error) {
	if err := rawjson.Check(data); err != nil {
		return Message{}, err
	}
	if len(data) >= from && bytes.Count(data, []byte(",")) >= MaxMembers && isCrowded(data) {
		return Message{}, ErrCrowded
	}
	o := rawjson.Split(data)
	if o == nil {
		return Message{}, errors.New("not a JSON object")
	}
	flatten(data)
	get := func(key string) json.RawMessage {
		if v := o.Get(key); rawjson.Kind(v) != 'n' {
			return v
		}
		return nil
	}
	m := Message{ID: get("id"), Method: o.String("method"), Params: get("params"), Result: get("result"), Error: get("error")}
	m.NullID = rawjson.Kind(o.Get("id")) == 'n'
	m.Strict = o.String("jsonrpc") == "2.0" && len(o.Without("id", "method", "params", "result", "error")) == 1
	if m.Method == "" && m.Result == nil && m.Error == nil {
		// The jsonrpc member tells a bare response from a JSON log line.
		if m.ID == nil || o.Get("jsonrpc") == nil && o.Get("tools") == nil {
			return Message{}, errors.New("not a JSON-RPC message")
		}
		m.Result = json.RawMessage("null")
		if o.Get("tools") != nil || o.Get("content") != nil { // some servers put the result's members here
			m.Result = o.Without("jsonrpc", "id", "result", "error").JSON()
		}
	}
	return m, nil
}

func isCrowded(message []byte) bool {
	if rawjson.Kind(message) != '{' || rawjson.HasMore(message, MaxMembers) {
		return rawjson.Kind(message) == '{'
	}
	o := rawjson.Split(message)
	return slices.ContainsFunc([]json.RawMessage{o.Get("params"), o.Get("result")}, func(body json.RawMessage) bool {
		return rawjson.Kind(body) == '{' && (rawjson.HasMore(body, MaxMembers) || rawjson.HasMore(rawjson.Split(body).Get("_meta"), MaxMembers))
	})
}

// IsRequest reports whether m expects a response.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// Err returns the error of a response, or nil.
func (m Message) Err() error {
	if m.Error == nil {
		return nil
	}
	e := &jsonrpc.Error{Code: jsonrpc.CodeInternalError}
	if json.Unmarshal(m.Error, e) != nil || e.Message == "" {
		e.Message = string(m.Error)
	}
	if len(m.Error) > maxError {
		e.Message, e.Data = strings.ToValidUTF8(e.Message[:min(len(e.Message), maxError)], "")+"…", nil
	}
	return e
}

// Response returns the answer to the request with the given id.
func Response(id, result json.RawMessage, err error) Message {
	if err == nil {
		return Message{ID: id, Result: result}
	}
	e, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok {
		e = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}
	}
	if id == nil {
		id = json.RawMessage("null")
	}
	data, err := json.Marshal(e)
	if err != nil { // its data is not JSON
		data, _ = json.Marshal(&jsonrpc.Error{Code: e.Code, Message: e.Message})
	}
	return Message{ID: id, Error: data}
}
