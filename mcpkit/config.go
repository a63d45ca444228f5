package mcpkit

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/config"
)

// A Config is a list of servers, usually from a file.
type Config struct {
	Servers []ServerConfig // in the order of their declaration

	path     string
	data     []byte
	root     rawjson.Object
	declared []ServerConfig // Servers as they were read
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
	entries, err := config.Entries(c.root, filepath.Dir(c.path))
	for _, e := range entries {
		c.Servers = append(c.Servers, ServerConfig{
			Name: e.Name, Command: e.Command, Args: e.Args, Env: e.Env, Dir: e.Dir,
			URL: e.URL, Transport: e.Transport, Headers: e.Headers,
			Prefix: e.Prefix, IncludeTools: e.IncludeTools, ExcludeTools: e.ExcludeTools,
			Roots: e.Roots, Timeout: e.Timeout, Disabled: e.Disabled,
			origin: origin{c.path, e.Name}, secrets: e.Secrets, fault: e.Fault,
		})
	}
	c.declared = cloneServers(c.Servers)
	return err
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
