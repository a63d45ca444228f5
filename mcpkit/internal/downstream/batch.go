package downstream

import (
	"bytes"
	"context"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// admitBatch admits the requests of a batch, all or none, and returns the batch
// as the SDK is to see it. The caller settles the tickets, even on an error.
func (c *client) admitBatch(from context.Context, p post) (tickets []*ticket, forSDK []byte, err error) {
	items := rawjson.Items(p.body)
	if len(items) > maxClientRequests {
		return nil, nil, rpc.Fail(rpc.Refused, protocol.Errorf(jsonrpc.CodeInvalidRequest, "a batch may have %d messages", maxClientRequests))
	}
	for i, item := range items {
		item = bytes.Clone(item)  // so that a request which takes long keeps only its own bytes
		m, _ := wire.Decode(item) // the SDK refuses a batch with a malformed message
		if items[i] = abridged(m, item); !m.IsRequest() {
			continue
		}
		claim := c.endpoint.cfg.Budget.ForRequest()
		p.claim.Shrink(len(item))
		claim.Add(len(item))
		t, err := c.admit(from, m, rawjson.Split(m.Params), claim)
		if claim.Release(); err != nil {
			return tickets, nil, err
		}
		tickets = append(tickets, t)
	}
	return tickets, rawjson.Array(items), nil
}
