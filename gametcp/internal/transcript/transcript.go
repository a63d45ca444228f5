// Package transcript is the file format of a recorded play-through.
//
//	# gametcp transcript, version 1
//
//	> game_select_option 0
//	  A line of the reply.
//	! An error in place of a reply.
//	# A comment.
package transcript

import (
	"fmt"
	"slices"
	"strings"
)

// Header is the first line of a transcript.
const Header = headerPrefix + "1"

const headerPrefix = "# gametcp transcript, version "

// A Step is a command and what came of it.
type Step struct {
	Command string
	Lines   []string // as in the file, with their indentation
	Line    int      // of the command in the file

	before, after []string // comments; only the last step has any after it
}

// NewStep records a reply's text and the types of its images, or else an error.
func NewStep(command, text string, images []string, err error) Step {
	s := Step{Command: command}
	if err != nil {
		// The rest is the game's last output, full of addresses.
		cause, _, _ := strings.Cut(err.Error(), "\n")
		if op, rest, ok := strings.Cut(cause, ": "); ok && strings.HasPrefix(op, "gametcp.") {
			cause = rest
		}
		s.Lines = []string{"! " + cause}
		return s
	}
	for line := range strings.Lines(text) {
		s.Lines = append(s.Lines, trim("  "+line))
	}
	s.Lines = trimEnd(s.Lines)
	for _, mimeType := range images {
		s.Lines = append(s.Lines, "  [IMAGE] "+mimeType)
	}
	return s
}

// String returns the step as it stands in a file, with a blank line before it.
func (s Step) String() string {
	return strings.Join(slices.Concat([]string{""}, s.before, []string{"> " + s.Command}, s.Lines, s.after), "\n") + "\n"
}

// Format writes what Parse reads.
func Format(steps []Step) string {
	var text strings.Builder
	text.WriteString(Header + "\n")
	for _, s := range steps {
		text.WriteString(s.String())
	}
	return text.String()
}

// Parse reads a transcript.
func Parse(text string) ([]Step, error) {
	lines := strings.Split(strings.TrimPrefix(text, "\uFEFF"), "\n")
	if first := trim(lines[0]); first != Header {
		if version, ok := strings.CutPrefix(first, headerPrefix); ok {
			return nil, fmt.Errorf("line 1: version %s is unknown: upgrade go-mcpkit", version)
		}
		return nil, fmt.Errorf("line 1: want %q", Header)
	}
	var (
		steps    []Step
		comments []string
	)
	for i, line := range lines {
		switch line = trim(line); {
		case i == 0, line == "" && len(steps) == 0:
		case strings.HasPrefix(line, "#"):
			comments = append(comments, line)
		case strings.HasPrefix(line, "> "):
			steps = append(steps, Step{Command: strings.TrimSpace(line[2:]), Line: i + 1, before: comments})
			comments = nil
		case len(steps) > 0 && (line == "" || strings.HasPrefix(line, "  ") || strings.HasPrefix(line, "! ")):
			last := &steps[len(steps)-1]
			last.Lines = append(last.Lines, line)
		default:
			return nil, fmt.Errorf(`line %d: want "> " and a command, or after one, two spaces and a line of its reply`, i+1)
		}
	}
	for i := range steps {
		steps[i].Lines = trimEnd(steps[i].Lines)
	}
	if len(steps) > 0 {
		steps[len(steps)-1].after = comments
	}
	return steps, nil
}

// Editors and git change white space at the end of a line, so it never counts.
func trim(line string) string { return strings.TrimRight(line, " \t\r\n") }

func trimEnd(lines []string) []string {
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}
