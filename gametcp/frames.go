package gametcp

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	frameAllowance = 50 * time.Millisecond // so a game may be as slow as 20 frames a second
	maxFrames      = 36000
)

// frameCount finds the frames in a command of the addon, or a step of its game_sequence.
var frameCount = regexp.MustCompile(`^(?:game_)?(?:step (\d+)|(?:input|key|wait|click|drag) .* (\d+)$)`)

// runningTime is what a command gets on top of its timeout, because it asks the
// game to run for a number of frames.
func runningTime(command string) time.Duration {
	if !strings.HasPrefix(command, "game_") {
		return 0
	}
	steps := []string{command}
	if list, ok := strings.CutPrefix(command, "game_sequence "); ok {
		steps = strings.Split(strings.ReplaceAll(strings.Trim(list, `"`), `\u000a`, ";"), ";")
	}
	frames := 0
	for _, step := range steps {
		step = strings.TrimSpace(step)
		if m := frameCount.FindStringSubmatch(step); m != nil {
			n, _ := strconv.Atoi(m[1] + m[2]) // too large a number gives the largest
			frames += min(n, maxFrames)
		} else if strings.HasPrefix(strings.TrimPrefix(step, "game_"), "type ") {
			frames += len(step) // one for each character
		}
	}
	return time.Duration(frames) * frameAllowance
}
