package gametest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/gomcpkit/go-mcpkit/gametcp"
	"github.com/gomcpkit/go-mcpkit/gametcp/internal/transcript"
)

// Patterns for [ReplayOptions].
const (
	// MaskTimes matches dates, times of day and durations such as 1.5ms.
	MaskTimes = `\d{4}[-/]\d\d[-/]\d\d(?:[T ]` + clock + `)?|\b` + clock + `|\b(?:\d+[hm])*\d+(?:\.\d+)? ?(?:ns|µs|us|ms|s)\b`
	// MaskIDs matches UUIDs, addresses such as 0xc000012345, and Godot's object
	// ids and made-up node names.
	MaskIDs = `(?i:\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b0x[0-9a-f]+\b)|#-?\d+>|:\d+\]|@\d+`

	clock = `\d\d?:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?`
)

// A Player sends commands to a game: a [gametcp.Launcher], a [gametcp.Client]
// or a [Driver].
type Player interface {
	Send(ctx context.Context, command string) (*gametcp.Reply, error)
}

// ReplayOptions configure [Replay].
type ReplayOptions struct {
	// Mask has regular expressions for what differs from run to run. Any match
	// is as good as any other.
	Mask []string
	// Ignore has regular expressions for lines that do not count, such as
	// `^\[EARLIER\]` for whatever the game logs between commands.
	Ignore []string
	// Update writes the game's replies to the file instead of failing. Replies
	// that match keep their text, and comments are kept. To record a new
	// transcript, write its header and its commands, and replay it with Update.
	Update bool
}

// Replay sends the commands of the transcript at path, and fails the test with
// a diff at the first reply that differs: later ones would mostly differ
// because of it. A launcher records transcripts at its TranscriptPath.
//
// Images are compared by type alone, and errors by their first line.
func Replay(t testing.TB, p Player, path string, opts *ReplayOptions) {
	t.Helper()
	if err := Check(t.Context(), p, path, opts); err != nil {
		t.Fatalf("gametest.Replay: %v", err)
	}
}

// Check is [Replay] for use outside a test. If a reply differs, its error starts with
// the transcript's file and line.
func Check(ctx context.Context, p Player, path string, opts *ReplayOptions) error {
	opts = cmp.Or(opts, new(ReplayOptions))
	normalize, err := normalizer(opts)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	steps, err := transcript.Parse(string(data))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if len(steps) == 0 {
		return fmt.Errorf("%s has no commands", path)
	}
	var launch error // why the last launch failed
	for i, want := range steps {
		var (
			text   string
			images []string
		)
		reply, err := p.Send(ctx, want.Command)
		if err == nil {
			text = reply.Text
			for _, img := range reply.Images {
				images = append(images, img.MIMEType)
			}
		}
		if ctx.Err() != nil { // or Update would record the interruption
			return ctx.Err()
		}
		if want.Command == gametcp.CommandLaunch {
			if launch = err; err == nil && reply.Failed {
				launch = errors.New(text)
			}
		}
		got := transcript.NewStep(want.Command, text, images, err)
		diff := gocmp.Diff(normalize(want.Lines), normalize(got.Lines))
		switch {
		case diff == "":
		case opts.Update && launch != nil && errors.Is(err, gametcp.ErrNotRunning):
			return fmt.Errorf("%s is left as it was, since the game did not start: %w", path, launch)
		case opts.Update:
			steps[i].Lines = got.Lines
		case err != nil:
			return fmt.Errorf("%s:%d: %s (-recorded +now):\n%s\n%w", path, want.Line, want.Command, diff, err)
		default:
			return fmt.Errorf("%s:%d: %s (-recorded +now):\n%s", path, want.Line, want.Command, diff)
		}
	}
	if opts.Update {
		return replaceFile(path, transcript.Format(steps))
	}
	return nil
}

func normalizer(opts *ReplayOptions) (func([]string) []string, error) {
	var patterns []*regexp.Regexp
	for _, expr := range slices.Concat(opts.Mask, opts.Ignore) {
		re, err := regexp.Compile(expr)
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, re)
	}
	masks, ignores := patterns[:len(opts.Mask)], patterns[len(opts.Mask):]
	return func(lines []string) (kept []string) {
		for _, line := range lines {
			text, isReply := strings.CutPrefix(line, "  ")
			if slices.ContainsFunc(ignores, func(re *regexp.Regexp) bool { return re.MatchString(text) }) {
				continue
			}
			for _, re := range masks {
				text = re.ReplaceAllLiteralString(text, "…")
			}
			if isReply {
				text = "  " + text
			}
			kept = append(kept, text)
		}
		return kept
	}, nil
}

func replaceFile(path, text string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	next := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".new")
	if err := os.WriteFile(next, []byte(text), info.Mode().Perm()); err != nil {
		return err
	}
	return os.Rename(next, path)
}
