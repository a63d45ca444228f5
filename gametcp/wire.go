package gametcp

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The standard commands, which are also the names of their tools.
const (
	CommandLaunch       = "system_launch_program"
	CommandSelectOption = "game_select_option"
	CommandNodeTree     = "show_node_tree"
	CommandQuit         = "game_quit"
)

// The rest of the protocol's vocabulary; docs/game-protocol.md defines it.
const (
	commandAuth = "system_auth"
	commandList = "system_list_commands"

	replyBusy    = "正忙"
	replyOK      = "ok"
	lineEnded    = "The game ended."
	replyRefused = markException + " wrong or missing token"

	markException = "[EXCEPTION]"
	markEarlier   = "[EARLIER]"
	markDropped   = "[DROPPED]"
	markImage     = "[IMAGE]"
	markCommands  = "[COMMANDS]"

	envToken = "GAMETCP_TOKEN"
	envLog   = "GAMETCP_LOG"
)

const (
	maxCommandBytes = 64 << 10
	maxFrameBytes   = 32 << 20 // of a reply
)

var errOversized = errors.New("oversized frame")

func appendFrame(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

// readFrame returns io.EOF only between frames.
func readFrame(r *bufio.Reader, limit int) (string, error) {
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return "", err
	}
	if size > uint64(limit) {
		return "", fmt.Errorf("%w: %d bytes, and the limit is %d", errOversized, size, limit)
	}
	// Memory follows the bytes that arrive, not the size that was claimed.
	var text strings.Builder
	for left := int(size); left > 0; {
		chunk, err := r.Peek(min(left, r.Size()))
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return "", err
		}
		text.Write(chunk)
		_, _ = r.Discard(len(chunk)) // it is buffered
		left -= len(chunk)
	}
	return text.String(), nil
}

// appendLines frames a reply for people: a lone dot ends it, and a line that
// starts with a dot gets a second one.
func appendLines(b []byte, text string) []byte {
	for line := range strings.Lines(text) {
		if line[0] == '.' {
			b = append(b, '.')
		}
		b = append(append(b, strings.TrimSuffix(line, "\n")...), '\n')
	}
	return append(b, ".\n"...)
}

// readLine is readFrame for the line framing.
func readLine(r *bufio.Reader, limit int) (string, error) {
	var line []byte
	for {
		chunk, err := r.ReadSlice('\n')
		line = append(line, bytes.TrimSuffix(chunk, []byte("\n"))...)
		switch {
		case len(line) > limit:
			return "", fmt.Errorf("%w: the limit is %d bytes", errOversized, limit)
		case err == nil:
			return string(line), nil
		case errors.Is(err, io.EOF) && len(line) > 0:
			return "", io.ErrUnexpectedEOF
		case !errors.Is(err, bufio.ErrBufferFull):
			return "", err
		}
	}
}

var httpMethods = []string{"GET ", "POST ", "HEAD ", "PUT ", "DELETE ", "OPTIONS ", "PATCH ", "CONNECT ", "TRACE ", "PRI "}

// startsHTTP reports whether r is at an HTTP request. Any web page can send
// one to a loopback port, with frames hidden in its body. It waits for a byte
// only while the answer is still open.
func startsHTTP(r *bufio.Reader) bool {
	for n := 1; ; n++ {
		start, err := r.Peek(n)
		i := slices.IndexFunc(httpMethods, func(m string) bool { return strings.HasPrefix(m, string(start)) })
		if err != nil || i < 0 {
			return false
		}
		if len(httpMethods[i]) == n {
			return true
		}
	}
}

// oneLine reports whether s is text that no handler could take for two commands.
func oneLine(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, breaksLine)
}

func breaksLine(r rune) bool { return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' }
