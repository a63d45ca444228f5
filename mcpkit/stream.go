package mcpkit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// ServeStream serves one client that speaks the stdio protocol, as on
// [os.Stdin] and [os.Stdout]. A malformed or oversized line is refused, and the
// session goes on. It returns nil when r ends, once the requests in flight have
// had [Options.StartupWait] and a second to finish, or when ctx ends or the hub
// closes. It then closes r and w if they are closers.
func (v *View) ServeStream(ctx context.Context, r io.Reader, w io.Writer) error {
	defer closeIfCloser(r)
	defer closeIfCloser(w)
	if err := v.check(); err != nil {
		return fmt.Errorf("mcpkit.ServeStream: %w", err)
	}
	conn := newConn(v.newClient(ctx), func(m wire.Message) (err error) {
		m.Encode("", "\n", func(line []byte) { _, err = w.Write(line) })
		return err
	})
	defer conn.client.end()
	if err := conn.connect(); err != nil {
		return fmt.Errorf("mcpkit.ServeStream: %w", err)
	}
	// Not waited for: nothing interrupts a read of standard input.
	ended := make(chan error, 1)
	go func() { ended <- conn.readLines(r) }()
	select {
	case <-conn.client.ctx.Done():
	case err := <-ended:
		if !errors.Is(err, io.EOF) && conn.client.ctx.Err() == nil {
			return fmt.Errorf("mcpkit.ServeStream: %w", err)
		}
		conn.drain(v.hub.opts.StartupWait + time.Second)
	}
	return nil
}

func closeIfCloser(v any) {
	if c, ok := v.(io.Closer); ok {
		_ = c.Close() // nothing more is read or written
	}
}

// Transport returns a transport for in-process MCP clients. Unlike the SDK's
// own, it can be connected any number of times.
func (v *View) Transport() mcp.Transport { return viewTransport{v} }

type viewTransport struct{ view *View }

func (t viewTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	if err := t.view.check(); err != nil {
		return nil, fmt.Errorf("mcpkit.Transport: %w", err)
	}
	near, far := net.Pipe()
	// A reader that ends as a failure, so that no call outlasts its client.
	if !t.view.hub.tasks.Go(func() { _ = t.view.ServeStream(context.WithoutCancel(ctx), abrupt{far}, far) }) {
		return nil, fmt.Errorf("mcpkit.Transport: %w", errHubClosed)
	}
	return (&mcp.IOTransport{Reader: near, Writer: near, MaxLineLength: -1}).Connect(ctx)
}

type abrupt struct{ io.Reader }

func (a abrupt) Read(p []byte) (int, error) {
	n, err := a.Reader.Read(p)
	if err != nil {
		err = io.ErrClosedPipe
	}
	return n, err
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
