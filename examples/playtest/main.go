// Playtest puts the gametcp addon into a Godot project, and replays recorded
// play-throughs of any game, so that a game's CI needs no Go code.
//
//	playtest install DIR
//	playtest replay -config FILE TRANSCRIPT...
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/gomcpkit/go-mcpkit/gametcp"
	"github.com/gomcpkit/go-mcpkit/gametcp/gametest"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

const usage = `Usage:
  playtest install [-godot PROGRAM] DIR
	Puts the addon into the Godot project in DIR, and prints a config that plays it.
  playtest replay (-config FILE | -game COMMAND) [-update] [-mask REGEXP] [-ignore REGEXP] TRANSCRIPT...
	Replays each transcript against a new run of the game.

The exit status is 1 if a replay or the installation fails, and 2 for bad usage.
`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	flags := flag.NewFlagSet("playtest", flag.ExitOnError)
	flags.Usage = func() { fmt.Fprint(flags.Output(), usage); flags.PrintDefaults() }
	_ = flags.Parse(os.Args[1:]) // it exits on an error
	var err error
	switch flags.Arg(0) {
	case "install":
		err = install(flags)
	case "replay":
		err = replay(ctx, flags)
	default:
		misuse(flags, "want install or replay")
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "playtest:", err)
		os.Exit(1)
	}
}

func misuse(flags *flag.FlagSet, cause any) {
	fmt.Fprintln(os.Stderr, "playtest:", cause)
	flags.Usage()
	os.Exit(2)
}

// operands parses the flags, wherever they stand, and returns the other arguments.
func operands(flags *flag.FlagSet) (rest []string) {
	for args := flags.Args()[1:]; flags.Parse(args) == nil && flags.NArg() > 0; args = flags.Args()[1:] {
		rest = append(rest, flags.Arg(0))
	}
	return rest
}

func install(flags *flag.FlagSet) error {
	godot := flags.String("godot", "godot", "the engine's `program`, for the config")
	dirs := operands(flags)
	if len(dirs) != 1 {
		misuse(flags, "want one project's folder")
	}
	dir := dirs[0]
	if err := gametcp.InstallAddon(dir); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "The addon is installed. Give fullstack or playtest replay this config:")
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	return out.Encode(map[string]any{"game": gametcp.LauncherOptions{
		Command:  []string{*godot, "--headless", "--path", dir, "--", "--port={port}", "--lockstep", "--seed=1"},
		Discover: true, RandomToken: true, FreshUserData: true,
	}})
}

func replay(ctx context.Context, flags *flag.FlagSet) error {
	var opts gametest.ReplayOptions
	config := flags.String("config", "", "a config `file` with a game section, as for fullstack")
	command := flags.String("game", "", "the `command` that starts the game, in place of the config's")
	flags.BoolVar(&opts.Update, "update", false, "write the game's replies to the transcripts")
	flags.Func("mask", "a `regexp` for text that differs from run to run; may be repeated", func(s string) error { opts.Mask = append(opts.Mask, s); return nil })
	flags.Func("ignore", "a `regexp` for lines that do not count; may be repeated", func(s string) error { opts.Ignore = append(opts.Ignore, s); return nil })
	paths := operands(flags)
	if len(paths) == 0 || *config == "" && *command == "" {
		misuse(flags, "want -config or -game, and a transcript")
	}
	game, err := gameOptions(*config, *command)
	if err != nil {
		return err
	}
	failed := 0
	for _, path := range paths {
		l, err := gametcp.NewLauncher(game)
		if err != nil {
			return err
		}
		if err := errors.Join(gametest.Check(ctx, l, path, &opts), l.Close()); err != nil {
			failed++
			fmt.Printf("FAIL %s\n%v\n", path, err)
		} else {
			fmt.Println("ok  ", path)
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d transcripts failed", failed, len(paths))
	}
	return nil
}

func gameOptions(path, command string) (*gametcp.LauncherOptions, error) {
	var game gametcp.LauncherOptions
	if path != "" {
		config, err := mcpkit.ReadConfig(path)
		if err == nil {
			err = config.Section("game", &game)
		}
		if err != nil {
			return nil, err
		}
	}
	game.TranscriptPath = "" // it may be the very file that is replayed
	if command == "" {
		return &game, nil
	}
	var err error
	game.Attach = ""
	game.Command, err = gametcp.SplitCommand(command)
	return &game, err
}
