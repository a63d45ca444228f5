package main

import (
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/console"
)

func (s *system) addConsole() error {
	page := console.New(s.Hub.View, &console.Options{Agent: agent.Agent{Model: s.model}})
	s.Mux.Handle("GET /{$}", page)
	s.Mux.Handle("/console/", page)
	return nil
}
