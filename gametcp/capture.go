package gametcp

import (
	"fmt"
	"strings"
)

// A capture keeps the first and the last of any number of lines, in about
// limit bytes.
type capture struct {
	limit                int
	prefix               string // put before each line
	head, tail           []string
	headBytes, tailBytes int
	dropped              int
	exception            string // the first among the dropped: a flood must not hide a failure
}

// lineLimit leaves room for the note of the cut.
func (c *capture) lineLimit() int { return c.limit/2 - 64 }

// add takes one line, of which cut bytes have been left out already.
func (c *capture) add(line string, cut int) {
	line = c.prefix + line
	if over := len(line) - c.lineLimit(); over > 0 {
		line, cut = line[:c.lineLimit()], cut+over
	}
	if cut > 0 {
		kept := strings.ToValidUTF8(line, "")
		line = fmt.Sprintf("%s… (%d more bytes)", kept, cut+len(line)-len(kept))
	}
	size := len(line) + 1
	if len(c.tail) == 0 && c.headBytes+size <= c.limit/2 {
		c.head, c.headBytes = append(c.head, line), c.headBytes+size
		return
	}
	c.tail, c.tailBytes = append(c.tail, line), c.tailBytes+size
	for c.tailBytes > c.limit/2 && len(c.tail) > 1 {
		oldest := c.tail[0]
		if c.exception == "" && strings.HasPrefix(oldest[len(c.prefix):], markException) {
			c.exception = oldest
		}
		c.tail[0] = ""
		c.tail, c.tailBytes = c.tail[1:], c.tailBytes-len(oldest)-1
		c.dropped++
	}
}

// drain appends what was kept to lines, and empties c.
func (c *capture) drain(lines []string) []string {
	lines = append(lines, c.head...)
	if c.exception != "" {
		lines = append(lines, c.exception)
		c.dropped--
	}
	if c.dropped > 0 {
		lines = append(lines, fmt.Sprintf("%s%s %d lines", c.prefix, markDropped, c.dropped))
	}
	lines = append(lines, c.tail...)
	clear(c.head)
	*c = capture{limit: c.limit, prefix: c.prefix, head: c.head[:0]}
	return lines
}
