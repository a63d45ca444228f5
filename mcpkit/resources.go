package mcpkit

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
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

func (v *View) getPrompt(ctx context.Context, req *rpc.Request) (rawjson.Object, error) {
	s, original := v.owner(ctx, upstream.Prompts, req.Params.String("name"))
	if s == nil {
		return nil, protocol.InvalidParams("unknown prompt %.128q", req.Params.String("name"))
	}
	req.Params = req.Params.Set("name", rawjson.Quote(original))
	return s.up.Do(ctx, req)
}

// withResource runs try on the server that lists a URI or a template for it.
// Tools also hand out URIs that nobody lists, so otherwise each server with
// resources is tried in turn.
func (v *View) withResource(ctx context.Context, uri string, try func(*server) error) error {
	for _, l := range []upstream.List{upstream.Resources, upstream.Templates} {
		if s, _ := v.owner(ctx, l, uri); s != nil {
			return try(s)
		}
	}
	err := mcp.ResourceNotFoundError(uri)
	for s := range v.eachServer {
		if v.hasCatalogOf(s) && s.up.Offers("resources") {
			if err = try(s); err == nil {
				break
			}
		}
	}
	return err
}

func (v *View) readResource(ctx context.Context, req *rpc.Request) (result rawjson.Object, err error) {
	req.Params = req.Params.Set("uri", req.Params.Get("uri"))
	err = v.withResource(ctx, req.Params.String("uri"), func(s *server) (err error) {
		result, err = s.up.Do(ctx, req)
		return err
	})
	return result, err
}

func (v *View) complete(ctx context.Context, req *rpc.Request) (rawjson.Object, error) {
	ref := req.Params.Object("ref")
	l, key := upstream.Prompts, "name"
	if ref.String("type") == "ref/resource" {
		l, key = upstream.Templates, "uri"
	}
	nothing := rawjson.Object{{Key: "completion", Value: json.RawMessage(`{"values":[]}`)}}
	s, original := v.owner(ctx, l, ref.String(key))
	if s == nil && l == upstream.Prompts {
		return nil, protocol.InvalidParams("unknown prompt %.128q", ref.String(key))
	}
	if s == nil {
		return nothing, nil
	}
	req.Params = req.Params.Set("ref", ref.Set(key, rawjson.Quote(original)).JSON())
	result, err := s.up.Do(ctx, req)
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok && e.Code == jsonrpc.CodeMethodNotFound {
		return nothing, nil // it is the hub that promised completions
	}
	return result, err
}
