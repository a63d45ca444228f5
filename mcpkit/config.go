package mcpkit

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/config"
)

// A Config is a list of servers, usually from a file.
type Config struct {
	Servers []ServerConfig // in the order of their declaration

	path string
	data []byte
	root rawjson.Object
}

// ReadConfig reads the MCP config of Claude, Cursor, VS Code, Windsurf, Cline,
// Gemini CLI, Zed, Codex or opencode, and fills in its variables.
//
// It fails only if the file as a whole cannot be read. A bad entry stays in
// Servers, and [Hub.Load] reports it. An empty path gives an empty config.
func ReadConfig(path string) (*Config, error) {
	if path == "" {
		return new(Config), nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("mcpkit.ReadConfig: %w", err)
	}
	return ParseConfig(path, data)
}

// ParseConfig is [ReadConfig] for a file's content. The path appears in errors,
// and is the base of relative paths.
func ParseConfig(path string, data []byte) (*Config, error) {
	c := &Config{data: slices.Clone(data)}
	var err error
	if c.path, err = filepath.Abs(path); err == nil {
		c.root, err = config.Parse(path, data)
	}
	if err == nil {
		err = c.readServers()
	}
	if err != nil {
		return nil, fmt.Errorf("mcpkit.ReadConfig: %s: %w", path, err)
	}
	return c, nil
}

func (c *Config) readServers() error {
	found, misspelt := false, ""
	for _, m := range c.root {
		switch m.Key {
		case "mcp":
			if nested := rawjson.Split(m.Value).Get("servers"); nested != nil { // VS Code's settings.json
				m.Value = nested
			} else if c.root.Get("mcpServers") != nil { // Gemini CLI's own settings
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
			return fmt.Errorf("%s must be an object with a member for each server", m.Key)
		}
		for _, entry := range rawjson.Split(m.Value) {
			server := readServer(entry.Key, entry.Value, filepath.Dir(c.path))
			if i := slices.IndexFunc(c.Servers, func(s ServerConfig) bool { return s.Name == entry.Key }); i >= 0 {
				c.Servers[i] = ServerConfig{Name: entry.Key, fault: "it is declared twice"}
			} else {
				c.Servers = append(c.Servers, server)
			}
		}
	}
	if !found && misspelt != "" {
		return fmt.Errorf(`found %q but no "mcpServers": put the servers under that key`, misspelt)
	}
	return nil
}

// looksLikeServers reports whether a member holds what seem to be servers' entries.
func looksLikeServers(m rawjson.Member) bool {
	return slices.ContainsFunc(rawjson.Split(m.Value), func(entry rawjson.Member) bool {
		o := rawjson.Split(entry.Value)
		return o.Get("command") != nil && o.Get("args") != nil
	})
}

// Section decodes a top-level member of the file, such as a toolset's options,
// into v. If the file has no such member, v is left as it is.
func (c *Config) Section(name string, v any) error {
	data := c.root.Get(name)
	if data == nil {
		return nil
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("mcpkit.Section: %s: %s: %w", c.path, name, err)
	}
	return nil
}
