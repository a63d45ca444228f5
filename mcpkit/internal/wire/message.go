// Package wire frames JSON-RPC messages without decoding their payloads.
package wire

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// MaxMessage is the size of the largest message that the hub passes on.
const MaxMessage = 64 << 20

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
}

// Decode checks and splits one message. It is lenient about what servers get
// wrong, such as a missing version or a null beside the member that counts. It
// turns the line breaks in valid data into spaces, so that no copy has to.
func Decode(data []byte) (Message, error) {
	o, err := rawjson.Parse(data)
	if err != nil {
		return Message{}, err
	}
	flatten(data)
	get := func(key string) json.RawMessage {
		if v := o.Get(key); rawjson.Kind(v) != 'n' {
			return v
		}
		return nil
	}
	m := Message{ID: get("id"), Method: o.String("method"), Params: get("params"), Result: get("result"), Error: get("error")}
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
