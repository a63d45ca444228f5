package gametcp

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"

	"github.com/gomcpkit/go-mcpkit/gametcp/internal/transcript"
)

// A recorder appends to a transcript a whole step at a time, so that the file
// can be replayed whenever the host stops.
type recorder struct {
	path string // empty: record nothing
	log  *slog.Logger

	mu     sync.Mutex
	file   *os.File
	err    error // the first; recording ends with it
	closed bool
}

func stepOf(command string, reply *Reply, err error) transcript.Step {
	if err != nil {
		return transcript.NewStep(command, "", nil, err)
	}
	var images []string
	for _, img := range reply.Images {
		images = append(images, img.MIMEType)
	}
	return transcript.NewStep(command, reply.Text, images, nil)
}

func (r *recorder) record(command string, reply *Reply, err error) {
	// A command that was turned away says nothing about the game.
	refused := errors.Is(err, ErrBusy) || errors.Is(err, ErrNotRunning) || errors.Is(err, ErrAlreadyRunning)
	if r.path != "" && command != "" && oneLine(command) && !refused {
		r.write(stepOf(command, reply, err).String())
	}
}

func (r *recorder) recordLate(reply *Reply) {
	if r.path != "" {
		step := strings.TrimSuffix(stepOf(reply.Command, reply, nil).String(), "\n")
		r.write("\n# A late reply:" + strings.ReplaceAll(step, "\n", "\n# ") + "\n")
	}
}

func (r *recorder) write(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || r.err != nil {
		return
	}
	if r.file == nil {
		text = transcript.Header + "\n" + text
		if r.err = setAside(r.path); r.err == nil {
			r.file, r.err = os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		}
	}
	if r.err == nil {
		_, r.err = r.file.WriteString(text)
	}
	if r.err != nil {
		r.log.Error("the game's transcript ends here", "error", r.err)
	}
}

func (r *recorder) close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed && r.file != nil {
		r.err = errors.Join(r.err, r.file.Close())
	}
	if r.closed = true; r.err != nil {
		return fmt.Errorf("gametcp.Close: recording the transcript: %w", r.err)
	}
	return nil
}
