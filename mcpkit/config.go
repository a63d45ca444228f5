package mcpkit

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/config"
)

// A Config is a list of servers, usually from a file.
type Config struct {
	Servers []ServerConfig // in the order of their declaration

	path      string
	data      []byte
	file      config.File
	declared  []ServerConfig // Servers as they were read
	sections  *sync.Map      // the names that Section was asked for; nil without a file
	followers []follower
}

// A follower reads a section again at each reload.
type follower struct {
	section string
	read    func(*Config) error
}

// ReadConfig reads the MCP config of Claude, Cursor, VS Code, Windsurf, Cline,
// Gemini CLI, Zed, Codex, opencode, Continue or Goose, and fills in its variables.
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
	var file *config.File
	abs, err := filepath.Abs(path)
	if err == nil {
		file, err = config.Read(abs, data)
	}
	if err != nil {
		return nil, fmt.Errorf("mcpkit.ReadConfig: %s: %w", path, err)
	}
	c := &Config{path: abs, data: slices.Clone(data), file: *file, sections: new(sync.Map)}
	for _, e := range file.Entries {
		c.Servers = append(c.Servers, serverOf(e, abs))
	}
	c.declared = cloneServers(c.Servers)
	return c, nil
}

func serverOf(e config.Entry, path string) ServerConfig {
	c := ServerConfig{
		Name: e.Name, Command: e.Command, Args: e.Args, Env: e.Env, Dir: e.Dir,
		URL: e.URL, Transport: e.Transport, Headers: e.Headers, OAuthClient: OAuthClient(e.OAuth),
		Prefix: e.Prefix, IncludeTools: e.IncludeTools, ExcludeTools: e.ExcludeTools,
		Roots: e.Roots, Capabilities: e.Capabilities, Timeout: e.Timeout, Disabled: e.Disabled,
		origin: origin{path, e.Name}, secrets: e.Secrets, withheld: e.Withheld, warnings: e.Warnings, headersHelper: e.HeadersHelper,
	}
	c.setFault(e.Fault)
	return c
}

func (c *ServerConfig) setFault(err error) {
	if err != nil {
		c.fault = err.Error()
		_, c.unenforced = errors.AsType[config.Unenforced](err)
	}
}

// Section decodes a top-level member of the file, such as a toolset's options,
// into v. If the file has no such member, v is left as it is. It fails rather
// than lose a setting under a misspelt name, or under a key that appears twice.
//
// Call it before [Hub.Load], which warns of the members that nothing has read,
// and starts none of the file's servers if one of them looks like a restriction.
func (c *Config) Section(name string, v any) error {
	if c.sections != nil {
		c.sections.Store(name, true)
	}
	if c.file.TookForEntry(name) { // as one with a command or a url is, in a file with no "mcpServers"
		c.Servers = slices.DeleteFunc(c.Servers, func(s ServerConfig) bool { return s.origin == origin{c.path, name} })
	}
	data, err := c.file.Section(name)
	if err != nil {
		return fmt.Errorf("mcpkit.Section: %s: %w", c.path, err)
	}
	if data == nil {
		return nil
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("mcpkit.Section: %s: %s: %w", c.path, name, err)
	}
	return nil
}

// Follow reads a section that may change while the program runs, where
// [Config.Section] reads one once. It calls apply now and, if c is then given to
// [Hub.Watch], at each reload, before the servers are changed. apply gets the section
// with its ${variables} filled in, or nil if there is none, and the file's folder. If
// apply fails at a reload, the old config stays in force.
func (c *Config) Follow(name string, apply func(section json.RawMessage, dir string) error) error {
	follow := func(c *Config) error {
		var section json.RawMessage
		if err := c.Section(name, &section); err != nil {
			return err
		}
		if slices.ContainsFunc(c.Servers, func(s ServerConfig) bool {
			return s.origin == origin{c.path, name} && s.Command+s.URL == "" && !s.Disabled && (s.fault == "" || s.unenforced)
		}) {
			return fmt.Errorf("%s%q stands among the servers: move it to the top level of the file", c.where(), name)
		}
		section, err := config.Expand(c.path, section)
		if err == nil {
			err = apply(section, filepath.Dir(c.path))
		}
		if err != nil {
			return fmt.Errorf("%s%s: %w", c.where(), name, err)
		}
		return nil
	}
	c.followers = append(c.followers, follower{name, follow})
	return follow(c)
}

// unread judges the members of the file that neither the hub nor Section has read.
func (c *Config) unread() (warnings []string, err error) {
	return c.file.Rest(func(name string) bool {
		_, read := c.sections.Load(name)
		return read
	})
}
