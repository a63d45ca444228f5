// Package load is an MCP client that does little, so that it leaves the machine
// to the gateway.
package load

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

const oldVersion = "2025-11-25"

// A Client makes one request at a time.
type Client struct {
	url     string
	http    *http.Client
	header  http.Header
	meta    rawjson.Object // the params of every request in the new era
	in      *bufio.Reader  // where answers come, unless that is each POST's body
	out     io.Writer      // where requests go, unless that is url
	closers []io.Closer
	lastID  int
}

func newHTTP(url string) *Client {
	return &Client{url: url, http: &http.Client{Transport: &http.Transport{}}, header: http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
	}}
}

// NewEra returns a client of streamable HTTP without a session.
func NewEra(_ context.Context, url string) (*Client, error) {
	c := newHTTP(url)
	c.header.Set(protocol.HeaderVersion, protocol.New)
	c.meta = rawjson.Split([]byte(`{"_meta":{"io.modelcontextprotocol/protocolVersion":"` + protocol.New +
		`","io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/clientInfo":{"name":"load","version":"1"}}}`))
	return c, nil
}

// OldEra returns a client of streamable HTTP with a session.
func OldEra(ctx context.Context, url string) (*Client, error) {
	c := newHTTP(url)
	if token, ok := ctx.Value(tokenKey{}).(string); ok {
		c.header.Set("Authorization", "Bearer "+token)
	}
	return c.initialize(ctx)
}

type tokenKey struct{}

// WithToken returns a context with which [OldEra] makes a client that has a bearer token.
func WithToken(ctx context.Context, token string) context.Context {
	return context.WithValue(ctx, tokenKey{}, token)
}

// SSE returns a client of the transport before streamable HTTP. ctx bounds its life.
func SSE(ctx context.Context, url string) (*Client, error) {
	c := newHTTP(url)
	resp, err := c.Send(ctx, http.MethodGet, nil) //nolint:bodyclose // by Close
	if err != nil {
		return nil, err
	}
	c.in, c.closers = bufio.NewReaderSize(resp.Body, 64<<10), []io.Closer{resp.Body}
	var line []byte
	for !bytes.HasPrefix(line, []byte("data:")) && err == nil {
		line, err = c.in.ReadBytes('\n')
	}
	endpoint, badURL := resp.Request.URL.Parse(string(bytes.TrimSpace(bytes.TrimPrefix(line, []byte("data:")))))
	if err = errors.Join(err, badURL); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	c.url = endpoint.String()
	return c.initialize(ctx)
}

// Stdio returns a client of a program's streams.
func Stdio(ctx context.Context, r io.Reader, w io.Writer) (*Client, error) {
	return (&Client{in: bufio.NewReaderSize(r, 64<<10), out: w, header: http.Header{}}).initialize(ctx)
}

func (c *Client) initialize(ctx context.Context) (*Client, error) {
	_, err := c.Do(ctx, "initialize", `{"protocolVersion":"`+oldVersion+`","capabilities":{},"clientInfo":{"name":"load","version":"1"}}`)
	if c.header.Set(protocol.HeaderVersion, oldVersion); err == nil {
		_, err = c.exchange(ctx, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`), false)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Close drops the connections, and says nothing to the server.
func (c *Client) Close() (err error) {
	for _, closer := range c.closers {
		err = errors.Join(err, closer.Close())
	}
	if c.http != nil {
		c.http.CloseIdleConnections()
	}
	return err
}

// Call calls a tool. A tool's error is an error.
func (c *Client) Call(ctx context.Context, tool, args string) (json.RawMessage, error) {
	result, err := c.Do(ctx, protocol.CallTool, `{"name":"`+tool+`","arguments":`+args+`}`)
	if err == nil && rawjson.Split(result).Bool("isError") {
		return nil, errors.New(string(result))
	}
	return result, err
}

// Do makes a request and returns its result.
func (c *Client) Do(ctx context.Context, method, params string) (json.RawMessage, error) {
	return c.exchange(ctx, c.Request(method, params), true)
}

// Request encodes the next request, for [Client.Send].
func (c *Client) Request(method, params string) []byte {
	members := rawjson.Split([]byte(params))
	if c.lastID++; c.meta != nil {
		c.header.Set(protocol.HeaderMethod, method)
		c.header.Set(protocol.HeaderName, members.String("name"))
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.lastID, method, append(members, c.meta...).JSON())
}

// Send makes an HTTP request in the client's session, and reads nothing of the answer.
func (c *Client) Send(ctx context.Context, method string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = c.header.Clone()
	return c.http.Do(req)
}

func (c *Client) exchange(ctx context.Context, message []byte, hasAnswer bool) (json.RawMessage, error) {
	in := c.in
	if c.out != nil {
		if _, err := c.out.Write(append(message, '\n')); err != nil {
			return nil, err
		}
	} else {
		resp, err := c.Send(ctx, http.MethodPost, message)
		if err != nil {
			return nil, err
		}
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		if err != nil || resp.StatusCode >= http.StatusBadRequest {
			return nil, errors.Join(err, fmt.Errorf("%s: %.300s", resp.Status, body))
		}
		if id := resp.Header.Get(protocol.HeaderSession); id != "" && c.meta == nil {
			c.header.Set(protocol.HeaderSession, id)
		}
		if in == nil {
			in = bufio.NewReaderSize(bytes.NewReader(body), len(body)+1)
		}
	}
	if !hasAnswer {
		return nil, nil
	}
	return c.read(in)
}

// read finds the answer among lines, events and notifications.
func (c *Client) read(in *bufio.Reader) (json.RawMessage, error) {
	for {
		line, err := in.ReadBytes('\n')
		m := rawjson.Split(bytes.TrimPrefix(line, []byte("data:")))
		switch id := string(m.Get("id")); {
		case id == "" && err != nil:
			return nil, err
		case id == "" || m.Get("method") != nil:
		case id != fmt.Sprint(c.lastID):
			return nil, fmt.Errorf("%w: %s in place of %d", ErrWrongID, id, c.lastID)
		case m.Get("error") != nil:
			return nil, errors.New(string(m.Get("error")))
		default:
			return m.Get("result"), nil
		}
	}
}

// ErrWrongID means that the answer was to another request.
var ErrWrongID = errors.New("the answer has the wrong id")
