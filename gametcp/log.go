package gametcp

import (
	"bytes"
	"log/slog"
	"strconv"
	"strings"
)

// Write adds the lines in p to the reply of the running command or, between
// commands, to the next reply. It never fails and never waits for the network.
func (h *Handler) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for piece := range bytes.Lines(p) {
		text, complete := bytes.CutSuffix(piece, []byte("\n"))
		kept := max(0, min(len(text), h.lines.lineLimit()-len(h.partial)))
		h.partial = append(h.partial, text[:kept]...)
		h.partialCut += len(text) - kept
		if complete {
			h.endLine()
		}
	}
	return len(p), nil
}

// LogHandler returns a handler that logs like [Handler.Write]. A record reads
// as its message and then its attributes, with no time, and with its level in
// brackets unless that is Info. A nil level means Info and above.
func (h *Handler) LogHandler(level slog.Leveler) slog.Handler {
	return slog.NewTextHandler(recordWriter{h}, &slog.HandlerOptions{Level: level})
}

// A recordWriter rewrites the records of a [slog.TextHandler]. ReplaceAttr
// could not tell the record's level from a game's own attribute "level".
type recordWriter struct{ h *Handler }

func (w recordWriter) Write(p []byte) (int, error) {
	_, rest, _ := strings.Cut(strings.TrimSuffix(string(p), "\n"), "level=")
	level, line, _ := strings.Cut(rest, " msg=")
	if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
		message, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
		line = message + line[len(quoted):]
	}
	if level != "INFO" {
		line = "[" + level + "] " + line
	}
	w.h.mu.Lock()
	defer w.h.mu.Unlock()
	w.h.log(line)
	return len(p), nil
}

// The methods below need h.mu.

// log adds whole lines.
func (h *Handler) log(text string) {
	h.flushPartial()
	for line := range strings.SplitSeq(text, "\n") {
		h.addLine(line, 0)
	}
}

func (h *Handler) flushPartial() {
	if len(h.partial) > 0 {
		h.endLine()
	}
}

func (h *Handler) endLine() {
	h.addLine(string(h.partial), h.partialCut)
	h.partial, h.partialCut = h.partial[:0], 0
}

func (h *Handler) addLine(line string, cut int) {
	line = strings.TrimSuffix(line, "\r")
	if h.call == nil || !h.call.started {
		h.earlier.add(line, cut)
		return
	}
	if line == replyBusy || strings.HasPrefix(line, markImage) || strings.HasPrefix(line, markCommands) {
		line = " " + line // text, however much it looks like the protocol
	}
	h.lines.add(line, cut)
}
