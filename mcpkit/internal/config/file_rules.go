package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// The restrictions that clients keep outside the entries.

func (r *reader) applyRules() {
	r.applyServerLists()
	r.applyToolRules()
	r.applySandbox()
	key, value := r.find("mcp_oauth_callback_port") // Codex's
	port := r.port(key, r.scalar(key, value))
	for i := range r.entries {
		if e := &r.entries[i]; e.URL != "" {
			e.OAuth.CallbackPort = cmp.Or(e.OAuth.CallbackPort, port)
		}
	}
}

// isOpencodes tells opencode's "mcp", which has servers, from that of Gemini CLI or VS Code, which has settings.
func (r *reader) isOpencodes() bool {
	mcp := &fields{object: r.object.Object("mcp")}
	return r.has("mcp") && r.object.Get("mcpServers") == nil && !mcp.has("servers") && mcp.kind("allowed", "excluded") != '['
}

func (r *reader) applyServerLists() {
	allowed, excluded := r.lists("mcp.allowed", "allowMCPServers"), r.lists("mcp.excluded", "excludeMCPServers")
	if r.kind("mcp") == '{' && !r.isOpencodes() {
		mcp := r.nested("mcp")
		allowed, excluded = append(allowed, mcp.lists("allowed")...), append(excluded, mcp.lists("excluded")...)
		mcp.skip("servers", "inputs")
		mcp.finishAs(restrictsFile)
	}
	if len(allowed) > 0 { // to Gemini CLI, an empty list is no list
		r.allowOnly(allowed)
	}
	for _, name := range excluded {
		if !slices.ContainsFunc(r.entries, func(e Entry) bool { return strings.EqualFold(e.Name, name) }) {
			r.warn("it excludes the server %q, and has none of that name", name)
		}
	}
	r.disable(excluded)

	// Claude Code's.
	r.disable(r.lists("disabledMcpServers", "disabledMcpjsonServers"))
	r.disable(r.serverNames("deniedMcpServers"))
	if r.has("allowedMcpServers") {
		r.allowOnly(r.serverNames("allowedMcpServers"))
	}
}

func (r *reader) serverNames(key string) (names []string) {
	_, items := r.items(key)
	for _, item := range items {
		if rule := rawjson.Split(item); rule != nil {
			if item = rule.Get("serverName"); item == nil {
				r.refuse(Unenforced(key + " has a rule without a serverName, which the hub cannot enforce"))
			}
		}
		names = append(names, r.scalar(key, item))
	}
	return names
}

func (r *reader) disable(names []string) {
	for i, e := range r.entries {
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, e.Name) }) {
			r.entries[i] = Entry{Name: e.Name, Disabled: true}
		}
	}
}

func (r *reader) allowOnly(names []string) {
	for i, e := range r.entries {
		if !slices.Contains(names, e.Name) {
			r.entries[i] = Entry{Name: e.Name, Disabled: true}
		}
	}
}

// applyToolRules withholds the tools that a client would hide, or would ask about.
// Most of such rules are about the client's own tools, and match none of a server's.
func (r *reader) applyToolRules() {
	bare := r.lists("excludeTools", "tools.exclude") // Gemini CLI's
	var prefixed []string
	if p := (&fields{object: r.object.Object("permissions")}); p.kind("deny", "ask", "allow") == '[' { // Claude Code's
		permissions := r.maybeSection("permissions")
		prefixed = permissions.lists("deny", "ask")
		permissions.skip("allow")
		permissions.finishAs(restrictsFile)
	} else if r.has("mcp_servers") { // Codex's are about its shell
		r.skip("permissions")
	}
	if r.kind("tools") == '{' && !r.isOpencodes() {
		tools := r.maybeSection("tools")
		bare = append(bare, tools.lists("exclude", "confirmationRequired")...)
		tools.skip("allowed", "sandbox")
		tools.finishAs(restrictsFile)
	}
	if filepath.Base(r.dir) == ".gemini" {
		r.skip("allowedTools") // there it only spares a question
	}
	for i := range r.entries {
		e := &r.entries[i]
		plain := inToolNames(e.Name)
		for _, pattern := range slices.Concat(bare, prefixed) {
			e.withhold(pattern, e.Name+"__", "mcp__"+e.Name+"__", "mcp_"+e.Name+"_", plain+"__", "mcp__"+plain+"__", "mcp_"+plain+"_")
		}
		if !e.Disabled {
			e.Withheld = append(e.Withheld, bare...)
		}
	}
	if r.isOpencodes() {
		r.applyOpencodeRules()
	}
}

// maybeSection is nested for a member that could be a program's own section, of which nothing is to be reported.
func (r *reader) maybeSection(key string) *fields {
	f := r.nested(key)
	f.report = new(report)
	r.apart = append(r.apart, memberReport{key, f.report})
	return f
}

// applyOpencodeRules reads patterns over server_tool, of which the last that matches counts.
func (r *reader) applyOpencodeRules() {
	rules := r.nested("tools").object
	if _, permission := r.find("permission"); rawjson.Kind(permission) == '"' {
		rules = append(rules, rawjson.Member{Key: "*", Value: permission})
	} else {
		rules = append(rules, rawjson.Split(permission)...)
	}
	for i := range r.entries {
		e := &r.entries[i]
		prefix := inToolNames(e.Name) + "_"
		first := 0 // after the last rule that allows all of the server
		for n, rule := range rules {
			if allows(rule) && slices.Contains(remainders(rule.Key, prefix), "*") {
				first = n + 1
			}
		}
		for _, rule := range rules[first:] {
			if !allows(rule) {
				e.withhold(rule.Key, prefix)
			}
		}
	}
}

var notInToolNames = regexp.MustCompile(`[^\w-]`)

// inToolNames returns a server's name as clients spell it in those of its tools.
func inToolNames(server string) string { return notInToolNames.ReplaceAllString(server, "_") }

func allows(rule rawjson.Member) bool {
	return rawjson.Kind(rule.Value) == 't' || rawjson.String(rule.Value) == "allow"
}

// withhold excludes the tools that a pattern matches under one of a client's prefixes for the server.
func (e *Entry) withhold(pattern string, prefixes ...string) {
	var own []string
	for _, prefix := range prefixes {
		if own = append(own, remainders(pattern, prefix)...); pattern == strings.TrimRight(prefix, "_") { // the whole server
			own = append(own, "*")
		}
	}
	if own != nil && !e.Disabled {
		e.Withheld = append(e.Withheld, slices.Compact(slices.Sorted(slices.Values(own)))...)
		e.Warnings = append(e.Warnings, fmt.Sprintf("%sthe tools that match the file's rule %q are left out", AboutTools, pattern))
	}
}

// remainders returns the patterns for what follows prefix in the names that a glob matches.
func remainders(glob, prefix string) []string {
	rest := []string{glob}
	for i := range len(prefix) {
		var next []string
		for _, g := range rest {
			if strings.HasPrefix(g, "*") { // it takes the character, or nothing
				next, g = append(next, g), strings.TrimLeft(g, "*")
			}
			if g != "" && (g[0] == '?' || g[0] == prefix[i]) {
				next = append(next, g[1:])
			}
		}
		rest = slices.Compact(slices.Sorted(slices.Values(next)))
	}
	return slices.DeleteFunc(rest, func(g string) bool { return g == "" })
}

// applySandbox refuses the local servers of a client that runs whole in a sandbox, as Gemini CLI can.
func (r *reader) applySandbox() {
	// An object may be only the rules for VS Code's sandboxEnabled, or be about Claude Code's shell.
	if rules := r.object.Object("sandbox"); rules != nil && (!rules.Bool("enabled") || filepath.Base(r.dir) == ".claude") {
		r.skip("sandbox")
		r.warn(`the key "sandbox" is ignored: the hub has none, and starts no server that asks for one`)
		return
	}
	key, value := r.find("sandbox", "tools.sandbox")
	if nested := r.object.Object("tools").Get("sandbox"); nested != nil {
		key, value = "tools.sandbox", nested
	}
	if isEmpty(value) || rawjson.Kind(value) == 'f' || rawjson.Kind(rawjson.Split(value).Get("enabled")) == 'f' {
		return
	}
	for i, e := range r.entries {
		if e.Command != "" {
			r.entries[i] = Entry{Name: e.Name, Fault: Unenforced("the file sets " + key + ", and the hub has no sandbox: remove it to run the server unconfined")}
		}
	}
}
