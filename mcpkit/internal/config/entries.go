package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// Entries returns the servers of a file, in their order, wherever its client keeps them. dir is its folder.
func Entries(root rawjson.Object, dir string) ([]Entry, error) {
	var entries []Entry
	found, misspelt := false, ""
	for _, m := range root {
		switch m.Key {
		case "mcp":
			if nested := rawjson.Split(m.Value).Get("servers"); nested != nil { // VS Code's settings.json
				m.Value = nested
			} else if root.Get("mcpServers") != nil { // Gemini CLI's own settings
				continue
			}
		case "mcpServers", "servers", "mcp.servers", "mcp_servers", "context_servers":
		default:
			if key := strings.ToLower(m.Key); strings.Contains(key, "server") && rawjson.Kind(m.Value) == '{' || looksLikeServers(m) {
				misspelt = m.Key
			}
			continue
		}
		found = true
		if kind := rawjson.Kind(m.Value); kind != '{' && kind != 'n' {
			return nil, fmt.Errorf("%s must be an object with a member for each server", m.Key)
		}
		for _, entry := range rawjson.Split(m.Value) {
			server := readEntry(entry.Key, entry.Value, dir)
			if i := slices.IndexFunc(entries, func(s Entry) bool { return s.Name == entry.Key }); i >= 0 {
				entries[i] = Entry{Name: entry.Key, Fault: "it is declared twice"}
			} else {
				entries = append(entries, server)
			}
		}
	}
	if !found && misspelt != "" {
		return nil, fmt.Errorf(`found %q but no "mcpServers": put the servers under that key`, misspelt)
	}
	return entries, nil
}

// looksLikeServers reports whether a member holds what seem to be servers' entries.
func looksLikeServers(m rawjson.Member) bool {
	return slices.ContainsFunc(rawjson.Split(m.Value), func(entry rawjson.Member) bool {
		o := rawjson.Split(entry.Value)
		return o.Get("command") != nil && o.Get("args") != nil
	})
}
