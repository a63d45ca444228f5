package mcpkit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
)

func (s *server) upstreamConfig() upstream.Config {
	c := s.cfg
	up := upstream.Config{
		Name: c.Name, Transport: upstream.Stdio,
		Command: c.Command, Args: slices.Clone(c.Args), Env: maps.Clone(c.Env), Dir: c.Dir, Dial: c.Dial,
		URL: c.URL, Headers: maps.Clone(c.Headers), OAuth: c.OAuth, HTTPClient: c.HTTPClient,
		Roots: rootsResult(c.Roots), Timeout: cmp.Or(c.Timeout, DefaultCallTimeout), Secrets: append(slices.Clip(c.secrets), c.OAuthClient.Secret), Info: s.hub.info, Hub: s.hub.instance, Budget: s.hub.budget,
		OnList: s.onList, OnReady: s.onReady, OnDown: s.onDown,
		OnResourceUpdated: s.onResourceUpdated, OnSignIn: s.onSignIn,
		HeadersHelper: c.headersHelper, Capabilities: slices.Clone(c.Capabilities),
	}
	switch {
	case c.URL != "":
		up.Transport, up.TrySSE = cmp.Or(c.Transport, upstream.HTTP), c.Transport == ""
		if authorizer := s.hub.opts.Authorizer; authorizer != nil && !c.hasCredentials() {
			up.OAuth = authorizer.OAuthHandler(c)
		}
	case c.Server != nil:
		c.Server.AddReceivingMiddleware(upstream.Bridge(func(reason any) { s.hub.logPanic("handler", reason, "server", c.Name) }))
		up.Transport, up.Server = upstream.InProcess, c.Server
	}
	return up
}

// hasCredentials reports whether the config itself says how requests are authorized.
func (c *ServerConfig) hasCredentials() bool {
	for name := range c.Headers {
		if strings.EqualFold(name, "Authorization") {
			return true
		}
	}
	u, err := url.Parse(c.URL)
	return c.OAuth != nil || err == nil && u.User != nil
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
