package mcpkit

import (
	"context"
	"fmt"
	"io"
	"net"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// ServeStream serves one client that speaks the stdio protocol, as on
// [os.Stdin] and [os.Stdout]. A malformed or oversized line is refused, and the
// session goes on. It returns nil when r ends, once the requests in flight have
// had [Options.StartupWait] and a second to finish, or when ctx ends or the hub
// closes. It then closes r and w if they are closers.
func (v *View) ServeStream(ctx context.Context, r io.Reader, w io.Writer) error {
	defer closeIfCloser(r)
	defer closeIfCloser(w)
	err := v.check()
	if err == nil {
		err = v.hub.endpoint.ServeStream(ctx, servedView{v}, r, w)
	}
	if err != nil {
		return fmt.Errorf("mcpkit.ServeStream: %w", err)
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
		return nil, fmt.Errorf("mcpkit.Transport: %w", rpc.ErrClosed)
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
