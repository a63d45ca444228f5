package gametcp

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
)

// The defaults of [LauncherOptions].
const (
	DefaultBuildTimeout = 10 * time.Minute
	DefaultStartTimeout = time.Minute
	DefaultQuitTimeout  = 5 * time.Second
)

const portPlaceholder = "{port}"

// LauncherOptions configure a [Launcher]. It needs Command or Attach.
type LauncherOptions struct {
	// Build is a program and its arguments, run before each launch.
	Build []string `json:"build,omitempty"`
	// Command is the game and its arguments, run without a shell. {port},
	// here or in Env, stands for a free port on 127.0.0.1. If there is none,
	// --port=N is appended. A Godot project is imported first if it never was,
	// and with --lockstep its engine gets --fixed-fps.
	Command []string `json:"command,omitempty"`
	// Dir is the folder that both run in.
	Dir string `json:"dir,omitempty"`
	// Env adds to the environment of both, which is the host's without
	// MCPKIT_TOKEN and MCPKIT_BRIDGE_TOKEN.
	Env map[string]string `json:"env,omitempty"`
	// FreshUserData gives each launch an empty folder for saves and settings,
	// through the variables that name the user's, and removes it afterwards.
	FreshUserData bool `json:"fresh_user_data,omitempty"`
	// Attach is the host:port of a game that someone else starts.
	Attach string `json:"attach,omitempty"`

	// Discover asks the game for its commands and offers them as tools. It is
	// off by default, like the token, because some handlers never recover from
	// a command that they do not know.
	Discover bool `json:"discover,omitempty"`
	// Commands are offered as tools from the start, for a game that cannot
	// list its own. They win over discovered ones.
	Commands []Command `json:"commands,omitempty"`

	// Token is presented to the game, which gets it in GAMETCP_TOKEN.
	Token string `json:"token,omitempty"`
	// RandomToken makes a new token for each launch.
	RandomToken bool `json:"random_token,omitempty"`

	BuildTimeout   time.Duration `json:"build_timeout,omitempty"`
	StartTimeout   time.Duration `json:"start_timeout,omitempty"`   // until the game listens
	CommandTimeout time.Duration `json:"command_timeout,omitempty"` // as in [ClientOptions]
	QuitTimeout    time.Duration `json:"quit_timeout,omitempty"`    // until a game that does not exit is killed

	// LogPath is a file that gets the game's stdout and stderr, without
	// secrets. The previous launch's is kept with ".1" added.
	LogPath string `json:"log_path,omitempty"`
	// TranscriptPath is a file that records every command and its reply, for
	// gametest.Replay. An earlier launcher's is kept with ".1" added.
	TranscriptPath string `json:"transcript_path,omitempty"`

	// OnExit is called when a launched game has ended, however it did. It must
	// not call the launcher's Close.
	OnExit func(*ExitError) `json:"-"`
	Logger *slog.Logger     `json:"-"`
}

// UnmarshalJSON reads durations as strings such as "30s", and refuses unknown fields.
func (o *LauncherOptions) UnmarshalJSON(data []byte) error { return jsonopt.Unmarshal(data, o) }

// MarshalJSON writes what UnmarshalJSON reads.
func (o LauncherOptions) MarshalJSON() ([]byte, error) { return jsonopt.Marshal(o) }

// resolved returns a checked copy with the defaults filled in.
func (o LauncherOptions) resolved() (LauncherOptions, error) {
	o.Build, o.Command, o.Env = slices.Clone(o.Build), slices.Clone(o.Command), maps.Clone(o.Env)
	o.BuildTimeout = cmp.Or(o.BuildTimeout, DefaultBuildTimeout)
	o.StartTimeout = cmp.Or(o.StartTimeout, DefaultStartTimeout)
	o.QuitTimeout = cmp.Or(o.QuitTimeout, DefaultQuitTimeout)
	o.Logger = orSilent(o.Logger)
	switch {
	case (len(o.Command) == 0) == (o.Attach == ""):
		return o, errors.New("set either command, to start the game, or attach, for one that is running")
	case o.Attach != "" && (len(o.Build) > 0 || o.RandomToken || o.FreshUserData):
		return o, errors.New("build, fresh_user_data and random_token need command, not attach")
	case o.Token != "" && o.RandomToken:
		return o, errors.New("set token or random_token, not both")
	case !oneLine(o.Token) || strings.TrimSpace(o.Token) != o.Token:
		return o, errors.New("the token has control characters, or space around it")
	case min(o.BuildTimeout, o.StartTimeout, o.CommandTimeout, o.QuitTimeout) < 0:
		return o, errors.New("a timeout is negative")
	}
	if o.Attach != "" {
		if _, _, err := net.SplitHostPort(o.Attach); err != nil {
			return o, fmt.Errorf("attach: want host:port, such as 127.0.0.1:9000: %w", err)
		}
	} else if !strings.Contains(fmt.Sprint(o.Command, o.Env), portPlaceholder) {
		o.Command = append(o.Command, "--port="+portPlaceholder)
	}
	o.Commands = slices.Clone(o.Commands)
	for i, c := range o.Commands {
		if err := c.validate(); err != nil {
			return o, err
		}
		if c.Name == CommandLaunch || hasCommand(o.Commands[:i], c.Name) {
			return o, fmt.Errorf("command %s: the name is taken", c.Name)
		}
		o.Commands[i].Params = slices.Clone(c.Params)
	}
	return o, nil
}

func hasCommand(commands []Command, name string) bool {
	return slices.ContainsFunc(commands, func(c Command) bool { return c.Name == name })
}

// SplitCommand splits a line, such as a flag's value, into a program and its
// arguments for [LauncherOptions.Command]. Single and double quotes group
// words, and nothing is expanded. A backslash escapes only a space or a quote,
// outside single quotes, so a Windows path can be written as it is.
func SplitCommand(line string) ([]string, error) {
	var (
		words  []string
		word   []rune
		inWord bool
		open   rune // the quote that is open
	)
	for runes, i := []rune(line+" "), 0; i < len(runes); i++ {
		switch r := runes[i]; {
		case r == '\\' && i+2 < len(runes) && (open == 0 && strings.ContainsRune(` "'`, runes[i+1]) || open == '"' && runes[i+1] == '"'):
			i++
			word, inWord = append(word, runes[i]), true
		case open != 0 && r == open:
			open = 0
		case open == 0 && (r == '"' || r == '\''):
			open, inWord = r, true
		case open != 0 || !unicode.IsSpace(r):
			word, inWord = append(word, r), true
		case inWord:
			words, word, inWord = append(words, string(word)), nil, false
		}
	}
	if open != 0 {
		return nil, fmt.Errorf("gametcp.SplitCommand: a %c is never closed", open)
	}
	if len(words) == 0 {
		return nil, errors.New("gametcp.SplitCommand: the command is empty")
	}
	return words, nil
}
