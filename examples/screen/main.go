// Screen serves the service screen_vision alone, on /mcp and /call. After each
// look it resets the timer of a scheduler in another process, such as fullstack.
//
// MCPKIT_TOKEN, if set, is the bearer token that clients need, and is sent to
// the scheduler. With MCPKIT_MODEL set, a model answers; otherwise a look
// returns the image. If tesseract is installed, text can be read and waited for.
package main

import (
	"errors"
	"flag"
	"log/slog"
	"os"

	"github.com/gomcpkit/go-mcpkit/examples/internal/cli"
	"github.com/gomcpkit/go-mcpkit/examples/internal/model"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/vision"
)

var (
	addr       = flag.String("addr", "127.0.0.1:8004", "serve HTTP on this `address`")
	stdio      = flag.Bool("stdio", false, "serve standard input and output too")
	scheduler  = flag.String("scheduler", "http://127.0.0.1:8003", "the `URL` of the process that watches the screen, or empty for none")
	configPath = flag.String("config", "", "a config `file`, whose vision section has the masks and the display")
	screenFile = flag.String("screen", "", "an image `file`, read at each capture, in place of the display")
	debug      = flag.Bool("debug", false, "log each reset that is sent, and why one failed")
)

func main() {
	flag.Parse()
	level := slog.LevelInfo
	if *debug {
		level = slog.LevelDebug
	}
	log := slog.New(slog.NewTextHandler(cli.Stderr, &slog.HandlerOptions{Level: level}))
	token := os.Getenv("MCPKIT_TOKEN")
	host := mcpkit.Host{
		Addr: *addr, Stdio: *stdio, ConfigFile: *configPath,
		Guard:   mcpkit.GuardOptions{Token: token},
		Options: &mcpkit.Options{Logger: log},
		Setup:   func(site *mcpkit.Site) error { return setUp(site, token, log) },
	}
	cli.Main("screen", host.Run)
}

func setUp(site *mcpkit.Site, token string, log *slog.Logger) error {
	var section vision.Config
	if err := site.Config.Section("vision", &section); err != nil {
		return err
	}
	opts := &section.Options
	opts.Logger = log
	if *screenFile != "" {
		opts.Capturer = vision.ImageFile(*screenFile)
	}
	ocr, err := vision.NewOCR(&section.OCR)
	if err == nil {
		opts.TextReader = ocr
	} else {
		log.Info("no text can be read", "error", err)
	}
	if opts.Analyzer, err = model.FromEnv(log, nil); err != nil && !errors.Is(err, model.ErrNone) {
		return err
	}
	if *scheduler != "" {
		notifier, err := vision.NewNotifier(*scheduler, &vision.NotifierOptions{Token: token, Logger: log})
		if err != nil {
			return err
		}
		site.Own(notifier)
		opts.OnLook = notifier.ResetCheckTimer
	}
	screen, err := vision.NewScreen(opts)
	if err != nil {
		return err
	}
	site.Own(screen)
	log.Info("serving", "url", site.URL+"/mcp", "scheduler", *scheduler != "")
	return site.Hub.Mount(vision.Service, screen)
}
