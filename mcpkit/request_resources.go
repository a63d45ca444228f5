package mcpkit

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/downstream"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/upstream"
)

// Requests for what the catalogs list: prompts, resources, and completions of either.

// owner returns the first server that lists id, and its own name for it.
func (v *View) owner(ctx context.Context, l upstream.List, id string) (owner *server, original string) {
	find := func() bool {
		for s := range v.eachServer {
			if !v.hasCatalogOf(s) {
				continue
			}
			entries := s.currentCatalog()[l]
			if e, ok := entries[id]; ok {
				owner, original = s, e.original
				return true
			}
			if e, ok := entries[s.pageURI(id)]; ok && l != upstream.Prompts { // as a page names another of its server
				owner, original = s, e.original
				return true
			}
			for _, e := range entries {
				if e.template != nil && e.template.Regexp().MatchString(id) {
					owner, original = s, id
					return true
				}
			}
		}
		return false
	}
	if v.await(ctx, l, find) == nil {
		find()
	}
	return owner, original
}

func (p *passage) getPrompt(ctx context.Context) (rawjson.Object, error) {
	p.Name = p.envelope.Params.String("name")
	s, original := p.view.owner(ctx, upstream.Prompts, p.Name)
	if s == nil {
		return nil, protocol.InvalidParams("unknown prompt %.128q", p.Name)
	}
	return p.ask(ctx, s, "name", rawjson.Quote(original))
}

// ask sends the request to s, if that is allowed. Setting the member that names
// its target drops any repeat of that, so the server reads what the hub read.
func (p *passage) ask(ctx context.Context, s *server, key string, target json.RawMessage) (rawjson.Object, error) {
	p.Server = s.cfg.Name
	if err := p.allow(ctx); err != nil {
		return nil, err
	}
	req := *p.envelope
	req.Params = req.Params.Set(key, target)
	return p.send(ctx, s, &req)
}

// withResource runs try on the server that lists a URI or a template for it.
// Tools also hand out URIs that nobody lists, so otherwise each server with
// resources is tried in turn.
func (v *View) withResource(ctx context.Context, uri string, try func(s *server, own string) error) error {
	if s, own := v.pageOwner(uri); s != nil {
		return try(s, own)
	}
	for _, l := range []upstream.List{upstream.Resources, upstream.Templates} {
		if s, _ := v.owner(ctx, l, uri); s != nil {
			return try(s, uri)
		}
	}
	err := mcp.ResourceNotFoundError(uri)
	for s := range v.eachServer {
		if v.hasCatalogOf(s) && s.up.Offers("resources") {
			if err = try(s, uri); err == nil {
				break
			}
		}
	}
	return err
}

func (p *passage) readResource(ctx context.Context) (result rawjson.Object, err error) {
	p.Name = p.envelope.Params.String("uri")
	err = p.view.withResource(ctx, p.Name, func(s *server, own string) (err error) {
		result, err = p.ask(ctx, s, "uri", rawjson.Quote(own))
		result = withURI(result, own, p.Name)
		return err
	})
	return result, err
}

// subscribe asks for a resource's updates until release is called, also from any later server of the same name.
func (p *passage) subscribe(ctx context.Context) (release func(), err error) {
	err = p.view.withResource(ctx, p.Name, func(s *server, own string) (err error) {
		p.Server = s.cfg.Name
		if err = p.allow(ctx); err == nil {
			release, err = s.up.Subscribe(ctx, own)
			p.sent = rpc.Worst(p.sent, rpc.OfAnswer(nil, err))
		}
		return err
	})
	return release, err
}

func (p *passage) complete(ctx context.Context) (rawjson.Object, error) {
	ref := p.envelope.Params.Object("ref")
	l, key := upstream.Prompts, "name"
	if ref.String("type") == "ref/resource" {
		l, key = upstream.Templates, "uri"
	}
	p.Name = ref.String(key)
	nothing := rawjson.Object{{Key: "completion", Value: json.RawMessage(`{"values":[]}`)}}
	s, original := p.view.owner(ctx, l, p.Name)
	if s == nil && l == upstream.Prompts {
		return nil, protocol.InvalidParams("unknown prompt %.128q", p.Name)
	}
	if s == nil {
		return nothing, p.allow(ctx)
	}
	result, err := p.ask(ctx, s, "ref", ref.Set(key, rawjson.Quote(original)).JSON())
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok && e.Code == jsonrpc.CodeMethodNotFound && p.sent != "" {
		return nothing, nil // it is the hub that promised completions
	}
	return result, err
}

func (s *server) onResourceUpdated(uri string) {
	for _, uri := range slices.Compact([]string{uri, s.pageURI(uri)}) {
		s.hub.announce(downstream.Notice{Method: protocol.ResourceUpdated, Server: s.cfg.Name, URI: uri}, func(v *View, _ int64) bool {
			owner, _ := v.pageOwner(uri) // the view may have been adjusted since it subscribed
			return v.hasCatalogOf(s) || owner == s
		})
	}
}
