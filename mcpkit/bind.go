package mcpkit

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/registry"
)

// bindWait is how long a binding waits for a server's announced changes to be read.
const bindWait = 2 * time.Second

// Bind prepares a call for a person's approval. It returns what would run now, and
// adds a mark to params.Meta that ties params to that server and that definition of
// the tool. In search mode it returns the real tool with its own arguments.
//
// If either has changed by the time that params is called, through this or any
// other way into the hub, the call is refused with [ErrToolChanged].
func (v *View) Bind(ctx context.Context, params *mcp.CallToolParams) (*Call, error) {
	call, err := v.bindParams(ctx, params)
	if err != nil {
		return nil, fmt.Errorf("mcpkit.Bind: %w", &rpc.Failure{Outcome: rpc.Decide("", nil, err), Err: err})
	}
	return call, nil
}

func (v *View) bindParams(ctx context.Context, params *mcp.CallToolParams) (*Call, error) {
	data, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	name, args, err := v.target(rawjson.Split(data))
	if err != nil {
		return nil, err
	}
	call := &Call{Caller: auth.TokenInfoFromContext(ctx), Tool: searchTool, Arguments: args}
	if v.search && params.Name == rpc.SearchTool { // which never changes
		return call, nil
	}
	var binding string
	if call.Tool, binding, err = v.bind(ctx, name, true); err != nil {
		return nil, err
	}
	meta := mcp.Meta{}
	maps.Copy(meta, params.Meta)
	meta[rpc.MetaBinding] = binding
	params.Meta, call.Server = meta, call.Tool.Source
	return call, nil
}

// bind is a Go caller's request for one tool. Observers see it as a list with a name.
func (v *View) bind(ctx context.Context, name string, bare bool) (tool *registry.Tool, binding string, err error) {
	_, err = v.pass(ctx, &rpc.Request{Method: protocol.ListTools}, func(ctx context.Context, p *passage) (_ rawjson.Object, err error) {
		tool, binding, err = p.describe(ctx, name, bare)
		return nil, err
	})
	return tool, binding, err
}

// describe returns a tool as it is now, and the value that binds a call to it.
func (p *passage) describe(ctx context.Context, name string, bare bool) (*registry.Tool, string, error) {
	p.Name = name
	tool, s, err := p.view.resolveWithServer(ctx, name, bare)
	if err == nil {
		catchUp, cancel := context.WithTimeout(ctx, bindWait)
		defer cancel()
		s.up.CatchUp(catchUp)
		s.publishTools(catchUp)
		tool, s, err = p.view.resolveWithServer(ctx, tool.Name, false)
	}
	if err != nil {
		return nil, "", err
	}
	p.Name, p.Server = tool.Name, tool.Source
	return tool, s.binding(tool), p.allow(ctx)
}

// binding names a tool, its definition and its server. Its last part tells the
// server from one that has taken its place, and counts only in the same hub: a
// digest of the config would hold everywhere, but would let secrets be guessed.
func (s *server) binding(t *registry.Tool) string {
	def := schema.Digest(t.JSON)
	sum := sha256.Sum256(fmt.Appendf(def[:], "%q%q", t.Source, t.Original))
	return fmt.Sprintf("%s.%x.%s.%d", t.Name, sum[:16], s.hub.instance, s.addedAt)
}

// checkBinding refuses a call that was bound to anything but t on s.
func (s *server) checkBinding(t *registry.Tool, binding string) error {
	want, got := strings.Split(s.binding(t), "."), strings.Split(binding, ".")
	if len(got) == len(want) && got[1] == want[1] && (got[2] != want[2] || got[3] == want[3]) {
		return nil
	}
	return errChanged(t.Name)
}

func errChanged(name string) error {
	return rpc.Fail(rpc.Refused, fmt.Errorf("%w: %.128q no longer has the server and definition that were approved", ErrToolChanged, name))
}

// publishTools puts the server's latest list in force now, and not after the
// settle window. If a swap holds that list back, it waits for the swap.
func (s *server) publishTools(ctx context.Context) {
	_ = s.hub.news.Await(ctx, func() bool { // or the caller has left
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.held == nil {
			s.source.Flush()
		}
		return s.held == nil || s.closed
	})
}

// stillOffers reports whether t, which was resolved a while ago, is what its name means now.
func (s *server) stillOffers(t *registry.Tool) bool {
	now := s.hub.registry.Lookup(t.Name)
	return s.hub.servers.Load().byName[t.Source] == s && s.cfg.allows(t.Original) && now != nil &&
		(now == t || now.Source == t.Source && now.Original == t.Original && schema.Digest(now.JSON) == schema.Digest(t.JSON))
}
