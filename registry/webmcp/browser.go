package webmcp

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/coder/websocket"
)

const maxTabID = 64 // bytes

// A browser is one connection. Tab and call ids mean something within it alone.
type browser struct {
	bridge *Bridge
	conn   *websocket.Conn
	gone   chan struct{}

	// Guarded by bridge.mu.
	tabs  map[string]*tab
	calls map[string]chan message
}

// A tab is a page from its first list until it closes or navigates.
type tab struct {
	browser *browser
	id      json.RawMessage
	site    *site
	gone    chan struct{}

	// Guarded by bridge.mu.
	tools definitions
	used  recency
}

func (br *browser) serve() {
	b := br.bridge
	if err := br.greet(); err != nil {
		b.log.Warn("refused a browser", "reason", err)
		return
	}
	b.log.Info("browser connected")
	defer br.disconnect()
	br.conn.SetReadLimit(maxMessage)
	for {
		_, data, err := br.conn.Read(b.ctx)
		if err != nil {
			b.log.Info("browser disconnected", "reason", err)
			return
		}
		if err := br.receive(data); err != nil {
			b.log.Warn("ignored a browser's message", "reason", err)
		}
	}
}

func (br *browser) greet() error {
	b := br.bridge
	ctx, cancel := context.WithTimeout(b.ctx, ioTimeout)
	defer cancel()
	br.conn.SetReadLimit(maxHello)
	_, data, err := br.conn.Read(ctx)
	if err != nil {
		return fmt.Errorf("no hello: %w", err)
	}
	var hello message
	switch {
	case json.Unmarshal(data, &hello) != nil || hello.Type != "hello":
		err = errors.New("the first message must be hello")
	case subtle.ConstantTimeCompare([]byte(hello.Token), []byte(b.token)) != 1:
		err = errors.New("wrong token")
	case hello.Version > protocolVersion:
		err = errors.New("the extension is newer than the bridge")
	case hello.Version == 0:
		return nil // it expects no answer
	default:
		return br.send(message{Type: "welcome", Version: protocolVersion, AllowedOrigins: b.opts.AllowedOrigins})
	}
	_ = br.conn.Close(websocket.StatusPolicyViolation, err.Error()) // the popup shows the reason
	return err
}

func (br *browser) receive(data []byte) error {
	var m message
	if err := json.Unmarshal(data, &m); err != nil {
		return err
	}
	switch m.Type {
	case "tools_updated":
		return br.update(m)
	case "tab_used":
		br.use(m)
	case "call_tool_result", "call_tool_error":
		br.answer(m)
	case "ping":
		return br.send(message{Type: "pong"})
	default:
		return fmt.Errorf("unknown type %.40q", m.Type)
	}
	return nil
}

// send takes no caller's context, because a write that is cut short ends the connection.
func (br *browser) send(m message) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(br.bridge.ctx, ioTimeout)
	defer cancel()
	return br.conn.Write(ctx, websocket.MessageText, data)
}

// update takes a tab's whole list.
func (br *browser) update(m message) error {
	if len(m.TabID) == 0 || len(m.TabID) > maxTabID || m.Tools == nil {
		return errors.New("tools_updated needs a tabId and a list of tools")
	}
	tools, problems := readTools(m.Tools)
	origin, badOrigin := parseOrigin(m.Origin)
	cleared := len(m.Tools) == 0 && !m.Open

	b := br.bridge
	b.mu.Lock()
	defer b.mu.Unlock()
	t := br.tabs[string(m.TabID)]
	if t != nil && (cleared || t.site.origin != origin) {
		t.close()
		b.log.Info("tab cleared", "origin", t.site.origin.String(), "tab", string(t.id))
		t = nil
	}
	if cleared {
		return nil // a closed tab has no origin to give
	}
	if badOrigin != nil {
		return badOrigin
	}
	if t == nil {
		var err error
		if t, err = br.open(m.TabID, origin); err != nil {
			return err
		}
		t.use(m.UsedAt)
	} else if m.UsedAt > t.used.at {
		t.use(m.UsedAt)
	}
	t.tools = tools
	receipt := t.site.publish()
	b.log.Info("tab registered tools", "origin", origin.String(), "tab", string(t.id), "tools", len(tools), "changed", receipt.Changed)
	if receipt.Changed {
		for _, warning := range receipt.Warnings {
			problems = append(problems, errors.New(warning))
		}
	}
	if problems != nil {
		b.log.Warn("faults in a tab's tools", "origin", origin.String(), "faults", fmt.Sprintf("%.2000v", errors.Join(problems...)))
	}
	return nil
}

func (br *browser) use(m message) {
	br.bridge.mu.Lock()
	defer br.bridge.mu.Unlock()
	if t := br.tabs[string(m.TabID)]; t != nil {
		t.use(m.UsedAt)
		t.site.publish() // its definitions now come first
	}
}

func (br *browser) answer(m message) {
	br.bridge.mu.Lock()
	defer br.bridge.mu.Unlock()
	select {
	case br.calls[strings.Trim(string(m.ID), `"`)] <- m:
	default: // late, repeated, or for another browser
	}
}

func (br *browser) disconnect() {
	br.bridge.mu.Lock()
	defer br.bridge.mu.Unlock()
	close(br.gone)
	for _, t := range br.tabs {
		t.close()
	}
}

// open and the methods below need bridge.mu.
func (br *browser) open(id json.RawMessage, o origin) (*tab, error) {
	if len(br.tabs) == maxTabs {
		return nil, fmt.Errorf("a browser may have %d tabs with tools", maxTabs)
	}
	s, err := br.bridge.site(o)
	if err != nil {
		return nil, err
	}
	t := &tab{browser: br, id: id, site: s, gone: make(chan struct{})}
	br.tabs[string(id)], s.tabs[t] = t, true
	return t, nil
}

// use records that the tab was used at the given time, or now for zero.
func (t *tab) use(at float64) {
	if at == 0 {
		at = float64(time.Now().UnixMilli())
	}
	b := t.browser.bridge
	b.serial++
	t.used = recency{max(at, t.used.at), b.serial}
}

func (t *tab) close() {
	close(t.gone)
	delete(t.browser.tabs, string(t.id))
	delete(t.site.tabs, t)
	t.site.publish()
}
