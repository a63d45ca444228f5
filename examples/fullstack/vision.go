package main

import (
	"cmp"
	"flag"
	"fmt"
	"path/filepath"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/vision"
)

var (
	interval   = flag.Duration("vision-interval", 0, "watch the screen at this `interval` (default off)")
	analyzer   = flag.String("analyzer", "", "what reads the screen: `model|ocr|none` (default the model if there is one, else OCR if installed)")
	screenFile = flag.String("screen", "", "an image `file`, read at each capture, in place of the display")
)

func (s *system) addVision() error {
	var cfg vision.Config
	if err := s.Config.Section("vision", &cfg); err != nil {
		return err
	}
	ocr, err := vision.NewOCR(&cfg.OCR)
	if err == nil {
		cfg.TextReader = ocr // for text looks, waits and the history, whatever the analyzer
	}
	switch {
	case s.model != nil && cmp.Or(*analyzer, "model") == "model":
		cfg.Analyzer = s.model
	case err == nil && cmp.Or(*analyzer, "ocr") == "ocr":
		cfg.Analyzer = ocr
	case *analyzer == "ocr", *analyzer == "" && cfg.OCR != vision.OCROptions{}:
		return err
	case *analyzer != "" && *analyzer != "none":
		return fmt.Errorf("-analyzer %s: use ocr, none, or model with MCPKIT_MODEL set", *analyzer)
	}
	if cfg.Logger = s.Log; *screenFile != "" {
		cfg.Capturer = vision.ImageFile(*screenFile)
	}
	cfg.ConsentFile = filepath.Join(*stateDir, "screencast.json")
	screen, err := vision.NewScreen(&cfg.Options)
	if err != nil {
		return err
	}
	s.Own(screen)
	var sched *vision.Scheduler
	if cfg.Interval = cmp.Or(*interval, cfg.Interval); cfg.Interval != 0 {
		cfg.StateFile, cfg.OnSkip = filepath.Join(*stateDir, "vision.json"), s.Metrics.VisionSkip
		cfg.OnNotify = func(n vision.Notification) { s.Hub.Publish(vision.Service, "screen_notification", n) }
		if sched, err = vision.NewScheduler(screen, &cfg.SchedulerOptions); err != nil {
			return err
		}
		s.watchesScreen = true
		s.Go(sched.Run)
		s.Hub.Use(mcpkit.OnSuccess(func(call *mcpkit.Call) { sched.ServiceCalled(call.Server) }))
	}
	s.Console.Screen = vision.Handler(sched)
	s.Mux.Handle("/proactive_vision/", s.Console.Screen)
	s.Hub.Monitor(vision.Service, screen.Health)
	return s.Hub.Mount(vision.Service, screen)
}
