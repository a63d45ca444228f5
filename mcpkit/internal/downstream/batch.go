package downstream

import (
	"bytes"
	"context"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// admitBatch admits the requests of a batch, all or none, and returns the batch
// as the SDK is to see it. The caller settles the tickets, even on an error.
func (c *client) admitBatch(from context.Context, p post) (tickets []*ticket, forSDK []byte, err error) {
	items := rawjson.Items(p.body)
	for i, item := range items {
		item = bytes.Clone(item)     // so that a request which takes long keeps only its own bytes
		m, _ := wire.Decode(item, 0) // the SDK refuses a batch with a malformed message
		if items[i] = abridged(m, item); !m.IsRequest() {
			continue
		}
		if err != nil {
			_ = Refuse(from, c.view, m.Method, rawjson.Split(m.Params), err)
			continue
		}
		claim := c.endpoint.cfg.Budget.ForRequest()
		p.claim.Shrink(len(item))
		claim.Add(len(item))
		var t *ticket
		if t, err = c.admit(from, m, rawjson.Split(m.Params), claim, false); err == nil {
			t.gone, tickets = from.Done(), append(tickets, t)
		}
		claim.Release()
	}
	return tickets, rawjson.Array(items), err
}

// refuse has the hub record that the requests of a POST were turned away, and returns why.
func (p post) refuse(ctx context.Context, v View, why error) error {
	for _, item := range rawjson.Items(p.body) {
		m, _ := wire.Decode(item, 0) // what is malformed is no request
		_ = Refuse(ctx, v, m.Method, rawjson.Split(m.Params), why)
	}
	return Refuse(ctx, v, p.Method, rawjson.Split(p.Params), why)
}
