package downstream

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// ServeStream serves one client that writes a message a line, until r or ctx ends.
func (e *Endpoint) ServeStream(ctx context.Context, v View, r io.Reader, w io.Writer) error {
	conn := newConn(e.newClient(ctx, v), func(m wire.Message) (err error) {
		m.Encode("", "\n", func(line []byte) { _, err = w.Write(line) })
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
	lines := wire.NewReader(r, 64<<10, maxRequest)
	for c.client.ctx.Err() == nil {
		line, err := lines.Line()
		if large, ok := errors.AsType[*wire.TooLargeError](err); ok {
			c.send(wire.Response(large.ID, nil, protocol.Errorf(jsonrpc.CodeInvalidRequest, "%v", err)))
			continue
		}
		if err != nil {
			return err
		}
		if line = bytes.TrimPrefix(line, []byte("\ufeff")); rawjson.Kind(line) == 0 {
			continue
		}
		m, err := wire.Decode(line)
		if err == nil {
			err = c.receive(m, line)
		}
		if err != nil {
			c.send(malformed(line, err))
		}
	}
	return io.EOF
}
