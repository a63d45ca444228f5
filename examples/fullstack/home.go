package main

import "github.com/gomcpkit/go-mcpkit/homeassistant"

func (s *system) addHome() error {
	var cfg homeassistant.Config
	if err := s.Config.Section("home", &cfg); err != nil {
		return err
	}
	if err := cfg.ReadEnv(); err != nil {
		return err
	}
	cfg.Logger, cfg.OnFailure = s.Log, s.Metrics.HomeFailure
	cfg.OnAlert = func(err error) { s.Hub.Alert("home", err) }
	home, err := homeassistant.Open(cfg)
	if err != nil {
		return err
	}
	s.Own(home)
	s.Hub.Monitor("home", home.Health)
	if s.home = home; cfg.URL == "" {
		s.Console.Welcome += addAHome
	}
	s.Log.Info("serving " + home.String())
	return s.Hub.Mount("home", home)
}
