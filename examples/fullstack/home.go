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
	cfg.Logger, cfg.OnFailure = s.log, s.metrics.HomeFailure
	cfg.OnAlert = func(err error) { s.Hub.Alert("home", err) }
	home, err := homeassistant.Open(cfg)
	if err != nil {
		return err
	}
	s.Own(home)
	s.home = home
	s.log.Info("serving " + home.String())
	return s.Hub.Mount("home", home)
}
