package downstream

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// lineWait is how long a request waits for room in the budget, with the client's others behind it.
const lineWait = time.Second

// ServeStream serves one client that writes a message a line, until r or ctx ends.
func (e *Endpoint) ServeStream(ctx context.Context, v View, r io.Reader, w io.Writer) error {
	conn := newConn(e.newClient(ctx, v), func(m wire.Message) error {
		_, err := m.Encode("", "\n").WriteTo(w)
		return err
	})
	defer conn.client.end()
	if err := conn.connect(); err != nil {
		return err
	}
	// Not waited for: nothing interrupts a read of standard input.
	ended := make(chan error, 1)
	go func() { ended <- conn.readLines(r) }()
	select {
	case <-conn.client.ctx.Done():
	case err := <-ended:
		if !errors.Is(err, io.EOF) && conn.client.ctx.Err() == nil {
			return err
		}
		conn.drain(e.cfg.DrainTime)
	}
	return nil
}

func (c *conn) readLines(r io.Reader) error {
	claim := c.client.endpoint.cfg.Budget.ForRequest()
	defer claim.Release()
	lines := wire.NewReader(c.client.ctx, r, 64<<10, wire.Limits{Size: maxRequest, Claim: claim, Wait: lineWait})
	for c.client.ctx.Err() == nil {
		line, err := lines.Line()
		if skipped, ok := errors.AsType[*wire.SkippedError](err); ok {
			why := Refuse(c.client.ctx, c.client.view, skipped.Method, nil, rpc.NoRoom(err))
			refusal := rpc.ProtocolError(why)
			if !errors.Is(why, rpc.ErrNotSent) {
				refusal.Code = jsonrpc.CodeInvalidRequest
			}
			if !skipped.IsRequest() { // the id of an answer is the hub's own
				skipped.ID = nil
			}
			c.send(wire.Response(skipped.ID, nil, refusal))
			continue
		}
		if err != nil {
			return err
		}
		if line = bytes.TrimPrefix(line, []byte("\ufeff")); rawjson.Kind(line) == 0 {
			continue
		}
		m, err := wire.Decode(line, 0)
		if err == nil {
			err = c.receive(c.client.ctx, m, line, claim)
		}
		if err != nil {
			c.send(malformed(line, err))
		}
	}
	return io.EOF
}
