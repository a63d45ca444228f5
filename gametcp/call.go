package gametcp

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/png"
	"strings"
	"time"
)

// maxImageBytes bounds the images of one reply, as they are on the wire.
const maxImageBytes = 24 << 20

// A Call is one command on its way through the game. Its methods are safe for
// concurrent use, and may be called after the command's function has returned.
type Call struct {
	Command string   // the whole text
	Args    []string // the groups of the pattern given to [Handler.Handle]

	h        *Handler
	peer     *peer
	run      func(*Call) error
	deadline *time.Timer

	// Guarded by h.mu.
	started    bool
	listing    bool // the reply is the list of commands and nothing else
	images     []string
	imageBytes int
}

// Respond sends the lines logged since the command began as its reply. If the
// command has ended already it does nothing, so unlike [Handler.Respond] it
// cannot end a later one.
func (c *Call) Respond() {
	c.h.mu.Lock()
	defer c.h.mu.Unlock()
	if c.h.call == c {
		c.h.respond()
	}
}

// AddImage adds img to the reply, as PNG. The encoding happens in the caller's
// goroutine: to spare the frame, call AddImage and Respond from another.
func (c *Call) AddImage(img image.Image) error {
	var data bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&data, img); err != nil {
		return fmt.Errorf("gametcp.AddImage: %w", err)
	}
	line := markImage + " image/png " + base64.StdEncoding.EncodeToString(data.Bytes())
	c.h.mu.Lock()
	defer c.h.mu.Unlock()
	if c.h.call != c {
		return errors.New("gametcp.AddImage: the command has ended")
	}
	if c.imageBytes+len(line) > maxImageBytes {
		return fmt.Errorf("gametcp.AddImage: a reply's images may take %d MiB: scale it down", maxImageBytes>>20)
	}
	c.images, c.imageBytes = append(c.images, line), c.imageBytes+len(line)
	return nil
}

func (c *Call) fail(cause string) {
	c.h.mu.Lock()
	defer c.h.mu.Unlock()
	c.h.fail(c, cause)
}

func (c *Call) expire() {
	h := c.h
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.call != c:
	case c.started:
		h.fail(c, fmt.Sprint("no response within ", h.opts.Deadline, overdue))
	default:
		h.fail(c, fmt.Sprintf("not run: the game's loop stood still for %v", h.opts.Deadline))
	}
}

// The methods below need h.mu.

// fail ends c with an exception. If c has ended, the next reply reports it.
func (h *Handler) fail(c *Call, cause string) {
	text := fmt.Sprintf("%s %.200s: %s", markException, c.Command, strings.TrimSuffix(cause, "\n"))
	h.flushPartial()
	if h.call != c {
		for line := range strings.SplitSeq(text, "\n") {
			h.earlier.add(line, 0)
		}
		return
	}
	c.started = true
	h.log(text)
	h.respond()
}

func (h *Handler) respond() {
	c := h.call
	var lines []string
	if c.listing {
		h.abandon()
	} else {
		h.flushPartial()
		lines = append(h.lines.drain(h.earlier.drain(nil)), c.images...)
		h.release()
	}
	if c.peer.stale {
		c.peer.stale = false
		lines = append(lines, h.catalog())
	}
	c.peer.send(strings.ToValidUTF8(strings.Join(lines, "\n"), "\uFFFD"))
	if c.Command == CommandQuit || c.peer.lastWord {
		h.drop(c.peer, nil)
	}
}

// abandon ends the call, if any, without a reply. Its lines wait for the next.
func (h *Handler) abandon() {
	if h.call == nil {
		return
	}
	h.flushPartial()
	h.release()
	for _, line := range h.lines.drain(nil) {
		h.addLine(line, 0)
	}
}

func (h *Handler) release() {
	if h.call.deadline != nil {
		h.call.deadline.Stop()
	}
	h.call = nil
}
