package downstream

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// The SDK makes several copies of each message, and keeps a session's handshake
// for good. So it is given large requests abridged, which is enough to validate
// them, and a token in place of a large result. The real bytes stay on the ticket.

const (
	smallValue  = 4 << 10
	smallKept   = 128      // in a handshake, which takes 40 times its size once it is decoded
	smallURIs   = 64 << 10 // in requests whose URIs the SDK reads
	smallResult = 16 << 10
)

// abridged returns a message with its large values emptied. Answers to the hub's own questions stay whole.
func abridged(m wire.Message, data []byte) []byte {
	if m.Method == "" && (m.Result != nil || m.Error != nil) {
		return data
	}
	switch m.Method {
	case protocol.Initialize:
		return abridge(data, smallKept, 3)
	case protocol.ReadResource, protocol.Subscribe, protocol.Unsubscribe, protocol.Listen:
		return abridge(data, smallURIs, 3)
	}
	return abridge(data, smallValue, 3)
}

// abridge keeps the kind of a value, and as much of it as is small. It looks depth objects deep.
func abridge(value json.RawMessage, small, depth int) json.RawMessage {
	if len(value) <= small {
		return value
	}
	switch rawjson.Kind(value) {
	case '"':
		return json.RawMessage(`""`)
	case '[':
		return json.RawMessage("[]")
	case '{':
		if depth == 0 {
			return json.RawMessage("{}")
		}
		o := rawjson.Split(value)
		for i, m := range o {
			if m.Key == "arguments" || m.Key == "inputResponses" { // only the server reads these
				o[i].Value = abridge(m.Value, small, 0)
			} else {
				o[i].Value = abridge(m.Value, small, depth-1)
			}
		}
		if o.Size() > small<<(2*depth) {
			return json.RawMessage("{}")
		}
		return o.JSON()
	}
	return json.RawMessage("0")
}

// forSDK returns what the SDK is to send as a ticket's result.
func (t *ticket) forSDK(result rawjson.Object) json.RawMessage {
	if result.Size() <= smallResult {
		return result.JSON()
	}
	t.client.mu.Lock()
	defer t.client.mu.Unlock()
	t.result = result
	return t.client.endpoint.token
}

// largeResult returns the result that the token in a ticket's response stands for, or nil.
func (t *ticket) largeResult() rawjson.Object {
	t.client.mu.Lock()
	defer t.client.mu.Unlock()
	return t.result
}

// A restoringWriter puts large results and repeated ids back into what the SDK writes over HTTP,
// which is one whole event at a time.
type restoringWriter struct {
	http.ResponseWriter
	tickets []*ticket // of this POST
}

func (w restoringWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w restoringWriter) Write(event []byte) (int, error) {
	response, _ := rawjson.Parse(event[max(bytes.IndexByte(event, '{'), 0):]) // other events have no ticket
	key := idKey(response.Get("id"))
	i := slices.IndexFunc(w.tickets, func(t *ticket) bool { return t.key == key })
	if i < 0 || response.Get("method") != nil {
		return w.ResponseWriter.Write(event)
	}
	t := w.tickets[i]
	t.reply()
	defer t.settle() // not at the end of a batch, which may be waiting for the room
	restored := event
	if t.alias != nil {
		restored = bytes.Replace(event, t.alias, t.id, 1)
	}
	whole := wire.Encoding{restored}
	if before, after, found := bytes.Cut(restored, t.client.endpoint.token); found {
		whole = wire.EncodeObject(string(before), t.largeResult(), string(after))
	}
	if _, err := whole.WriteTo(w.ResponseWriter); err != nil {
		return 0, err
	}
	return len(event), nil
}
