package downstream

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// initialize keeps the little of a handshake that later requests need.
func (c *client) initialize(sessionID string, params rawjson.Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.initialized = true
	all := params.Object("capabilities")
	for _, name := range []string{"sampling", "elicitation"} {
		if declared := all.Get(name); declared != nil {
			c.capabilities, c.canBeAsked = c.capabilities.Set(name, bytes.Clone(abridge(declared, smallValue, 0))), true
		}
	}
	if apps := all.Object("extensions").Get(protocol.ExtensionApps); apps != nil {
		c.capabilities = c.capabilities.Set("extensions", rawjson.Object{{Key: protocol.ExtensionApps, Value: abridge(apps, smallValue, 0)}}.JSON())
	}
	if c.onInitialize != nil {
		c.onInitialize(sessionID)
	}
}

// greet adds to the SDK's answer to a greeting what depends on the view or the era.
func (c *client) greet(ctx context.Context, res mcp.Result) (mcp.Result, error) {
	instructions, _ := c.view.Instructions(ctx) // what is wrong with a view, the first list says
	switch res := res.(type) {
	case *mcp.DiscoverResult:
		res.Instructions, res.CacheScope = instructions, "private"
		res.Capabilities.Extensions = map[string]any{protocol.ExtensionApps: struct{}{}, protocol.ExtensionTasks: struct{}{}}
	case *mcp.InitializeResult:
		if res.Instructions = instructions; res.ProtocolVersion == protocol.Old { // the one version with tasks, which the SDK's type lacks
			data, err := json.Marshal(res)
			greeting := rawjson.Split(data)
			capabilities := greeting.Object("capabilities").Set("tasks", json.RawMessage(`{"cancel":{},"requests":{"tools":{"call":{}}}}`))
			return &rawResult{data: greeting.Set("capabilities", capabilities.JSON()).JSON()}, err
		}
	}
	return res, nil
}
