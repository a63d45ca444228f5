package main

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/gomcpkit/go-mcpkit/examples/internal/model"
	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/mcpkit/assistant"
)

func (s *system) addAssistant() error {
	var opts *assistant.Options
	off := errors.New(`the assistant is off: give the -config file an "assistant" section`)
	switch err := s.Config.Section("assistant", &opts); {
	case err != nil:
		return err
	case opts != nil && s.model == nil:
		off = fmt.Errorf("the assistant is off, since %w", model.ErrNone)
		s.Hub.Alert("assistant", off)
		fallthrough
	case opts == nil:
		s.Console.Welcome += addAnAssistant
		s.Mux.HandleFunc("/assistant/", func(w http.ResponseWriter, _ *http.Request) { httpguard.Error(w, http.StatusNotFound, off.Error()) })
		return nil
	}
	if !s.watchesScreen {
		const unwatched = "screen_notification never comes, since the screen is not being watched: start with -vision-interval 30s"
		opts.System += "\n\nThe event " + unwatched + "."
		if slices.ContainsFunc(opts.On, func(t assistant.Trigger) bool { return t.Event == "screen_notification" }) {
			s.Hub.Alert("assistant", errors.New(unwatched))
		}
	}
	opts.File, opts.Gate, opts.Logger = filepath.Join(*stateDir, "assistant.db"), s.Gate, s.Log
	opts.OnMessage = func(m assistant.Message) { s.Log.Info("the assistant says", "text", m.Text) }
	a, err := assistant.Install(s.Site, s.model, opts)
	if err != nil {
		return err
	}
	s.Console.Assistant = a.Handler()
	s.Go(assistant.Feed(a, "home_changed", s.home.Changes))
	return nil
}
