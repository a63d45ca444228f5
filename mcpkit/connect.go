package mcpkit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/url"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

func (s *server) upstreamConfig() upstream.Config {
	c := s.cfg
	up := upstream.Config{
		Name: c.Name, Transport: upstream.Stdio,
		Command: c.Command, Args: slices.Clone(c.Args), Env: maps.Clone(c.Env), Dir: c.Dir, Dial: c.Dial,
		URL: c.URL, Headers: maps.Clone(c.Headers), OAuth: c.OAuth, HTTPClient: c.HTTPClient,
		Roots: rootsResult(c.Roots), Timeout: cmp.Or(c.Timeout, DefaultCallTimeout), Secrets: c.secrets, Info: s.hub.info,
		OnList: s.onList, OnReady: s.onReady, OnDown: s.onDown,
		OnResourceUpdated: s.onResourceUpdated,
	}
	switch {
	case c.URL != "":
		up.Transport, up.TrySSE = cmp.Or(c.Transport, upstream.HTTP), c.Transport == ""
	case c.Server != nil:
		c.Server.AddReceivingMiddleware(s.recoverPanics)
		up.Transport, up.Dial = upstream.InProcess, s.dialInProcess
	}
	return up
}

func rootsResult(roots []string) json.RawMessage {
	if roots == nil {
		return nil
	}
	var items []json.RawMessage
	for _, root := range roots {
		if abs, err := filepath.Abs(root); err == nil && !strings.Contains(root, "://") {
			root = (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(abs), "/")}).String()
		}
		items = append(items, fmt.Appendf(nil, `{"uri":%s}`, rawjson.Quote(root)))
	}
	return fmt.Appendf(nil, `{"roots":%s}`, rawjson.Array(items))
}

func (s *server) dialInProcess(context.Context) (io.ReadWriteCloser, error) {
	near, far := net.Pipe()
	// The session ends with the pipe, which cancels its handlers.
	_, err := s.cfg.Server.Connect(s.hub.ctx, &mcp.IOTransport{Reader: far, Writer: far, MaxLineLength: wire.MaxMessage}, nil)
	return near, err
}

func (s *server) recoverPanics(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (res mcp.Result, err error) {
		defer func() {
			if p := recover(); p != nil {
				s.hub.log.Error("handler panicked", "server", s.cfg.Name, "panic", p, "stack", string(debug.Stack()))
				if err = fmt.Errorf("the handler panicked, %w: %v", ErrOutcomeUnknown, p); method == protocol.CallTool {
					result := new(mcp.CallToolResult)
					result.SetError(err)
					res, err = result, nil
				}
			}
		}()
		return next(ctx, method, req)
	}
}
