package gametcp

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gomcpkit/go-mcpkit/internal/redact"
)

const (
	maxLogBytes    = 64 << 20 // checked once a second
	maxOutputBytes = 8 << 10  // of the log, in an error
	copyBytes      = 1 << 20  // of the log, redacted at a time
)

// A logFile is a child's stdout and stderr. The child writes to a temporary
// file itself, not through a pipe: it never blocks on the host, and a handler
// whose engine has no log hook can read back what it has just printed. Secrets
// are hidden as that file is read, and the log that stays is a copy.
type logFile struct {
	*os.File
	path     string // by which the child can open it
	limit    int64
	redactor redact.Redactor

	mu     sync.Mutex
	kept   *os.File // the copy, or nil
	copied int64    // of the child's file
	closed bool
}

// openLog starts a copy afresh at path, unless that is empty.
func openLog(path string) (*logFile, error) {
	temp, err := os.CreateTemp("", "gametcp-*.log")
	if err != nil {
		return nil, err
	}
	_ = temp.Close() // reopened for appending
	f := &logFile{path: temp.Name(), limit: maxLogBytes}
	if f.File, err = os.OpenFile(f.path, os.O_RDWR|os.O_APPEND, 0); err == nil && path != "" {
		f.kept, err = createLog(path)
	}
	if err != nil {
		_ = f.Close()
		return nil, errors.Join(err, os.Remove(f.path))
	}
	// Where an open file has a path without a name, no secret outlives a host that is killed.
	nameless := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), f.Fd())
	if _, err := os.Stat(nameless); err == nil && os.Remove(f.path) == nil {
		f.path = nameless
	}
	return f, nil
}

func createLog(path string) (*os.File, error) {
	if err := setAside(path); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

// setAside makes room for a new file at path, and keeps the old one as path.1.
func setAside(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return os.MkdirAll(filepath.Dir(path), 0o700)
	case err != nil || !info.Mode().IsRegular(): // a device or a link stays where it is
		return err
	}
	return os.Rename(path, path+".1")
}

func (f *logFile) size() int64 {
	info, err := f.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

// read returns what there is of n bytes at an offset, without secrets.
func (f *logFile) read(from, n int64) string {
	reach := int64(f.redactor.Reach())
	before := min(from, reach)
	b := make([]byte, before+n+reach)
	got, _ := f.ReadAt(b, from-before) // what there is will do
	return f.redactor.Excerpt(string(b[:got]), min(int(before), got), min(int(before+n), got))
}

// keepUp copies the whole lines that the child has added, and empties its file
// if that has outgrown its bound. The copy then moves to path.1.
func (f *logFile) keepUp() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil
	}
	size := f.size()
	if size <= f.limit {
		return f.copy(f.lineEnd(size))
	}
	err := f.copy(size)
	if f.Truncate(0) != nil { // Windows refuses that on a handle for appending
		err = errors.Join(err, os.Truncate(f.path, 0))
	}
	if f.copied = 0; f.kept != nil {
		closing := f.kept.Close()
		next, opening := createLog(f.kept.Name())
		f.kept, err = next, errors.Join(err, closing, opening)
	}
	return err
}

// lineEnd returns where the last whole line ends. The rest may be the start of a secret.
func (f *logFile) lineEnd(size int64) int64 {
	from := max(f.copied, size-int64(f.redactor.Reach()))
	if from >= size || f.kept == nil {
		return size
	}
	tail := make([]byte, size-from)
	n, _ := f.ReadAt(tail, from) // what there is will do
	return from + int64(bytes.LastIndexByte(tail[:n], '\n')+1)
}

func (f *logFile) copy(to int64) (err error) {
	for from := max(f.copied, to-f.limit); f.kept != nil && from < to && err == nil; from += copyBytes {
		_, err = f.kept.WriteString(f.read(from, min(copyBytes, to-from)))
	}
	f.copied = to
	return err
}

// excerpt returns whole lines from the file's end, and with head from its start too.
func (f *logFile) excerpt(head bool) string {
	read := func(from, n int64) string { return strings.ToValidUTF8(f.read(from, n), "") }
	size := f.size()
	if size <= maxOutputBytes || head && size <= 2*maxOutputBytes {
		return strings.TrimSpace(read(0, size))
	}
	text := strings.TrimSpace(read(size-maxOutputBytes, maxOutputBytes))
	text = "…\n" + text[strings.IndexByte(text, '\n')+1:]
	if head {
		start := read(0, maxOutputBytes)
		text = start[:strings.LastIndexByte(start, '\n')+1] + text
	}
	return text
}

// close finishes the copy, and removes the child's file.
func (f *logFile) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	if f.kept != nil {
		_ = f.copy(f.size()) // a full disk has been logged before
		_ = f.kept.Close()
	}
	_ = f.Close() // the host wrote nothing to it
	if f.path == f.Name() {
		_ = os.Remove(f.path)
	}
}

// withOutput appends a child's output to a message, on lines of its own.
func withOutput(message, output string) string {
	if output == "" {
		return message
	}
	return message + "\nOutput:\n" + output
}
