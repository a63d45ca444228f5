package mcpkit

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Server returns the config of one of the hub's servers, with its secrets. It
// fails for one that is disabled or cannot work.
func (h *Hub) Server(name string) (ServerConfig, error) {
	var servers []ServerConfig
	for s := range h.eachServer {
		servers = append(servers, s.cfg)
	}
	return (&Config{Servers: servers}).Server(name)
}

// Server returns a copy of the named entry of c.Servers. It fails for one that is
// disabled or cannot work.
func (c *Config) Server(name string) (ServerConfig, error) {
	var names []string
	for _, s := range cloneServers(c.Servers) {
		if names = append(names, strconv.Quote(s.Name)); s.Name != name {
			continue
		}
		if err := s.check(); err != nil || s.Disabled {
			return ServerConfig{}, fmt.Errorf("mcpkit.Server: server %q: %w", name, cmp.Or(err, errors.New("it is disabled")))
		}
		return s, nil
	}
	return ServerConfig{}, fmt.Errorf("mcpkit.Server: %w %.128q; there are: %s", ErrUnknownServer, name, cmp.Or(strings.Join(names, ", "), "none"))
}

// Redact returns text with the named server's secrets hidden: the values of its
// config, and its tokens. Use it on arguments and errors before you log them.
func (h *Hub) Redact(server, text string) string {
	if s := h.servers.Load().byName[server]; s != nil && s.up != nil {
		return s.up.Redact(text)
	}
	return text
}
