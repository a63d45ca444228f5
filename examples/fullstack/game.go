package main

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"

	"github.com/gomcpkit/go-mcpkit/gametcp"
)

// demoGameArg makes this program the demo game, so that it needs no other file.
const demoGameArg = "demogame"

var gameCommand = flag.String("game", "", "the `command` that starts a game, with {port} in it or --port=N appended (default the demo game)")

func (s *system) addGame() error {
	var opts gametcp.LauncherOptions
	err := s.Config.Section("game", &opts)
	if err == nil && *gameCommand != "" {
		opts.Attach = "" // the flag wins over the config
		opts.Command, err = gametcp.SplitCommand(*gameCommand)
	} else if err == nil && opts.Command == nil && opts.Attach == "" {
		var self string
		self, err = os.Executable()
		opts.Command, opts.Discover, opts.RandomToken = []string{self, demoGameArg}, true, opts.Token == ""
	}
	if err != nil {
		return err
	}
	opts.Logger, opts.LogPath = s.Log, cmp.Or(opts.LogPath, filepath.Join(*stateDir, "game.log"))
	opts.OnExit = func(e *gametcp.ExitError) {
		s.Hub.Publish("game", "game_exited", map[string]any{"code": e.Code, "status": e.Status, "killed": e.Killed, "output": e.Output})
	}
	game, err := gametcp.NewLauncher(&opts)
	if err != nil {
		return err
	}
	s.Own(game)
	s.Hub.Monitor("game", game.Health)
	return s.Hub.Mount("game", game)
}
