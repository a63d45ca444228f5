// Package login is the sign-in that gateway and fullstack share: its flags, and a store whose remedy names them.
package login

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/oauth"
)

var (
	// StateDir is where the tokens are kept, beside any other state.
	StateDir = flag.String("state", defaultStateDir(), "the `folder` for tokens, logs and saved settings")

	signIn  = flag.String("login", "", "sign in to the config's server of this `name`, and exit")
	signOut = flag.String("logout", "", "sign out of the config's server of this `name`, and exit")
)

func defaultStateDir() string {
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "go-mcpkit")
}

// NewStore returns the store for the servers of a config file.
func NewStore(configPath string, log *slog.Logger) *oauth.Store {
	command := []string{"run", filepath.Base(os.Args[0]), "-config", quoted(absolute(configPath))}
	if *StateDir != defaultStateDir() {
		command = append(command, "-state", quoted(absolute(*StateDir)))
	}
	return oauth.NewStore(*StateDir, &oauth.Options{Logger: log, Remedy: func(server string) string {
		return strings.Join(command, " ") + " -login " + quoted(server)
	}})
}

// Asked reports whether the flags ask for [Run].
func Asked() bool { return *signIn != "" || *signOut != "" }

// Run signs in or out as the flags say, at the terminal.
func Run(ctx context.Context, configPath string) error {
	if *StateDir == "" || configPath == "" || *signIn != "" && *signOut != "" {
		return errors.New("give either -login or -logout, with -config, and with -state if there is no home folder")
	}
	cfg, err := mcpkit.ReadConfig(configPath)
	if err != nil {
		return err
	}
	name := cmp.Or(*signIn, *signOut)
	server, err := cfg.Server(name)
	if err != nil {
		return err
	}
	store := NewStore(configPath, nil)
	defer store.Close()
	if *signOut != "" {
		if err = store.SignOut(ctx, server); err == nil {
			fmt.Fprintf(os.Stderr, "Signed out of %s.\n", name)
		}
		return err
	}
	attempt, err := store.Begin(ctx, server)
	if err != nil {
		return err
	}
	if err = attempt.Prompt(os.Stdin, os.Stderr); err == nil {
		fmt.Fprintf(os.Stderr, "Signed in to %s.\n", name)
	}
	return err
}

func absolute(path string) string {
	abs, _ := filepath.Abs(path) // without a working folder, it stays as it is
	return cmp.Or(abs, path)
}

// quoted makes a word safe to paste into a shell.
func quoted(word string) string {
	switch {
	case !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.:/"+string(filepath.Separator), r)
	}):
		return word
	case runtime.GOOS == "windows":
		return `"` + word + `"`
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
