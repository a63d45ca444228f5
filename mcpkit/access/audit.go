package access

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/redact"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

const (
	auditVersion     = "1"
	maxAuditName     = 1 << 10
	maxAuditedBytes  = 16 << 10 // of arguments
	maxRedactedBytes = 1 << 20  // larger arguments are left out, since redacting them would hold up the call
)

// An entry is what the lines about one request or approval have in common.
type entry struct{ id, approval, caller, method, name, server string }

func entryOf(ctx context.Context, call *mcpkit.Call) entry {
	return entry{id: call.ID, caller: nameOf(ctx, call.Caller), method: "tools/call", name: call.Tool.Name, server: call.Server}
}

// record writes how a request ended.
func (g *Gate) record(ctx context.Context, req *mcpkit.Request, outcome mcpkit.Outcome, _ error) {
	p := g.policy.Load()
	if !p.audits {
		return
	}
	e := entry{id: req.ID, caller: nameOf(ctx, req.Caller), method: req.Method, name: req.Name, server: req.Server}
	if req.Tool == nil && e.name != "" { // it is the caller's own text
		e.name = g.redact(p, e.server, e.name[:min(len(e.name), maxRedactedBytes)], redact.URL(e.name))
		e.name = strings.ToValidUTF8(e.name[:min(len(e.name), maxAuditName)], "")
	}
	_ = g.write(p, e, string(outcome), req.Arguments) // a failure has been reported, and the request is over
}

func (g *Gate) write(p *policy, e entry, status string, arguments json.RawMessage) error {
	line := append(make([]byte, 0, 256), `{"version":`+auditVersion+`,"time":"`...)
	line = append(time.Now().UTC().AppendFormat(line, time.RFC3339Nano), '"')
	for _, field := range [...][2]string{
		{`,"id":`, cmp.Or(e.id, e.approval)}, {`,"caller":`, e.caller}, {`,"method":`, e.method}, {`,"name":`, e.name}, {`,"server":`, e.server}, {`,"status":`, status},
	} {
		line = rawjson.AppendQuote(append(line, field[0]...), field[1])
	}
	if e.approval != "" {
		line = rawjson.AppendQuote(append(line, `,"approval":`...), e.approval)
	}
	if p.auditsArguments && arguments != nil {
		line = append(append(line, `,"arguments":`...), g.audited(p, e.server, arguments)...)
	}
	return g.audit.write(append(line, "}\n"...))
}

// audited returns arguments on one line and without their secrets. Long ones become a string of their start.
func (g *Gate) audited(p *policy, server string, arguments json.RawMessage) json.RawMessage {
	if len(arguments) > maxRedactedBytes {
		return rawjson.Quote("[left out: over 1 MiB]")
	}
	compact, _ := json.Marshal(withoutSecrets("", arguments, 0)) // it is valid
	text := strings.ToValidUTF8(g.redact(p, server, string(compact), nil), "\uFFFD")
	if len(text) > maxAuditedBytes || !json.Valid([]byte(text)) {
		return rawjson.Quote(strings.ToValidUTF8(text[:min(len(text), maxAuditedBytes)], "") + "…")
	}
	return json.RawMessage(text)
}

func (g *Gate) redact(p *policy, server, text string, more []string) string {
	return redact.New(more...).String(p.tokens.String(g.hub.Redact(server, text)))
}

// mayHoldCredentials finds a bearer token or a URL inside a longer text, such as a command.
var mayHoldCredentials = regexp.MustCompile(`(?i)\bBearer [\w.~+/=-]{8,}|\w+://[^\s"']+`)

// withoutSecrets hides the values whose name or form says that they are secret.
func withoutSecrets(name string, value json.RawMessage, depth int) json.RawMessage {
	const maxDepth = 16 // each level reads its value again
	switch kind := rawjson.Kind(value); {
	case depth > maxDepth, kind != 't' && kind != 'f' && kind != 'n' && redact.Named(name, "any") != nil:
		return rawjson.Quote(redact.Hidden)
	case kind == '"':
		hide := func(text string) string { return redact.New(redact.Named("", text)...).String(text) }
		return rawjson.Quote(mayHoldCredentials.ReplaceAllStringFunc(hide(rawjson.String(value)), hide))
	case kind == '[':
		items := rawjson.Items(value)
		for i, item := range items {
			items[i] = withoutSecrets(name, item, depth+1)
		}
		return rawjson.Array(items)
	case kind == '{':
		members := rawjson.Split(value)
		for i, m := range members {
			members[i].Value = withoutSecrets(m.Key, m.Value, depth+1)
		}
		return members.JSON()
	}
	return value
}
