package gametcp

import (
	"encoding/binary"
	"time"
)

// A client's connection is read by a goroutine, which notices late replies and
// the game's end. But handing a reply from that goroutine to the caller takes
// as long as the round trip itself. So the goroutine pauses after a reply, and
// a caller that sends during the pause reads for itself until the pause is over.
const readerPause = time.Millisecond

// claimReader reports whether the caller is now the one who reads.
func (c *Client) claimReader() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	claimed := !c.reading
	c.reading = true
	return claimed
}

func (c *Client) startReader() {
	if c.claimReader() {
		go c.read()
	}
}

func (c *Client) read() {
	_ = c.conn.SetReadDeadline(time.Time{}) // the read reports a closed connection
	for {
		frame, err := readFrame(c.r, maxFrameBytes)
		if err != nil || c.route(frame) {
			c.end(err)
			return
		}
		if c.pause(true) {
			return
		}
	}
}

// readOwn reads one frame, if nobody is reading and all of it comes within the
// pause. Anything else, errors too, it leaves to the goroutine.
func (c *Client) readOwn() {
	if !c.claimReader() {
		return
	}
	_, _ = c.r.Peek(1)
	held, _ := c.r.Peek(c.r.Buffered())
	if size, n := binary.Uvarint(held); n > 0 && size <= uint64(len(held)-n) {
		frame, _ := readFrame(c.r, maxFrameBytes) // it is buffered
		if c.route(frame) {
			c.end(nil)
			return
		}
		if c.pause(false) {
			return
		}
	}
	go c.read()
}

// pause gives up the reading, unless more is expected. Without anew, a pause
// that has time left goes on, which spares two timers.
func (c *Client) pause(anew bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil || c.quit != nil || c.r.Buffered() > 0 {
		return false
	}
	if now := time.Now(); anew || !now.Before(c.pauseEnd) {
		c.pauseEnd = now.Add(readerPause)
		if c.conn.SetReadDeadline(c.pauseEnd) != nil {
			return false // closed, or it cannot be interrupted
		}
		time.AfterFunc(readerPause, c.startReader)
	}
	c.reading = false
	return true
}
