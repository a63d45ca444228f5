package mcpkit

import (
	"fmt"
	"maps"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/instance"
)

// settings returns what the host would start with now.
func (h *Host) settings() (instance.Settings, error) {
	cfg, err := ReadConfig(h.ConfigFile)
	if err != nil {
		return nil, err
	}
	return withServers(h.startSettings(cfg), cfg), nil
}

// settingsInForce follows a host that starts with cfg, and reloads its servers.
func (h *Host) settingsInForce(cfg *Config) func() instance.Settings {
	started := h.startSettings(cfg)
	return func() instance.Settings {
		now, err := ReadConfig(h.ConfigFile)
		if err != nil {
			return started // a relay cannot read the file either
		}
		return withServers(maps.Clone(started), now)
	}
}

func (h *Host) startSettings(cfg *Config) instance.Settings {
	s := instance.Settings{"the token": strings.TrimSpace(h.Guard.Token), "the config file": cfg.path}
	for _, name := range h.Sections {
		s[fmt.Sprintf("the config's %s section", name)] = string(schema.Encode(schema.Decode(cfg.file.Member(name)))) // however it is laid out
	}
	maps.Copy(s, h.Settings)
	return s
}

// withServers adds what variables make of the file's entries. An entry that
// lacks one starts nothing, and so is no reason not to share.
func withServers(s instance.Settings, cfg *Config) instance.Settings {
	for _, c := range cfg.Servers {
		if !c.Disabled && c.check() == nil {
			s["the variables of server "+c.Name] = fmt.Sprintf("%q", []any{c.Command, c.Args, c.Env, c.Dir, c.URL, c.Headers, c.Roots,
				c.OAuthClient.ID, c.OAuthClient.Secret, c.OAuthClient.Scopes, c.headersHelper})
		}
	}
	return s
}
