package webmcptest

import (
	"context"
	"encoding/json"
	"errors"
)

// A Tool is a tool of a page.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// InputSchema is anything that encodes as a JSON Schema. Nil means any object.
	InputSchema any `json:"inputSchema,omitempty"`
	// Execute returns anything that encodes as JSON; nil is no value. Its context
	// ends when the call is cancelled or the tab closes. It may be nil.
	Execute func(ctx context.Context, args json.RawMessage) (any, error) `json:"-"`
}

func (t Tool) run(ctx context.Context, args json.RawMessage) object {
	var result any
	var err error
	if t.Execute != nil {
		result, err = t.Execute(ctx, args)
	}
	reply := object{"type": "call_tool_result"}
	if err == nil && result != nil {
		var data json.RawMessage
		data, err = json.Marshal(result)
		reply["result"] = data
	}
	if err != nil {
		return object{"type": "call_tool_error", "error": err.Error()}
	}
	return reply
}

// A Tab shows one page. Its methods return once the bridge has dealt with them;
// clients hear of a change after the registry's settle window.
type Tab struct {
	browser *Browser
	id      int
	origin  string
	ctx     context.Context // ends on Close
	stop    context.CancelFunc
	tools   map[string]Tool // guarded by browser.mu
}

// Open opens a tab with no tools, on a site such as "https://example.com".
func (b *Browser) Open(origin string) *Tab {
	b.mu.Lock()
	defer b.mu.Unlock()
	t := &Tab{browser: b, id: len(b.tabs) + 1, origin: origin}
	t.ctx, t.stop = context.WithCancel(b.ctx)
	b.tabs = append(b.tabs, t)
	return t
}

// Register replaces the page's tools. Unlike the extension it sends a list that
// has not changed, too. The first list makes the tab the most recently used.
func (t *Tab) Register(tools ...Tool) error {
	if t.ctx.Err() != nil {
		return errors.New("webmcptest.Register: the tab or its browser is closed")
	}
	t.set(tools)
	return t.browser.tell("Register", object{
		"type": "tools_updated", "tabId": t.id, "origin": t.origin, "tools": append([]Tool{}, tools...), "open": true,
	})
}

// Use makes the tab the most recently used.
func (t *Tab) Use() error {
	return t.browser.tell("Use", object{"type": "tab_used", "tabId": t.id})
}

// Close closes the tab. The calls that it is running are never answered.
func (t *Tab) Close() error {
	defer t.set(nil)
	t.stop()
	return t.browser.tell("Close", object{"type": "tools_updated", "tabId": t.id, "origin": t.origin, "tools": []Tool{}})
}

func (t *Tab) set(tools []Tool) {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	t.tools = map[string]Tool{}
	for _, tool := range tools {
		t.tools[tool.Name] = tool
	}
}
