package main

import "github.com/gomcpkit/go-mcpkit/mcpkit/console"

func (s *system) addConsole() error {
	var opts console.Options
	if s.model != nil {
		opts.Agent.Model = s.model
	}
	page := console.New(s.Hub.View, &opts)
	s.Mux.Handle("GET /{$}", page)
	s.Mux.Handle("/console/", page)
	return nil
}
