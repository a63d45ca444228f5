package gametcp

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/redact"
)

const (
	maxLogBytes    = 64 << 20 // checked once a second
	maxOutputBytes = 8 << 10  // of the log, in an error
	copyBytes      = 1 << 20  // of the log, redacted at a time
)

// A logFile is a child's stdout and stderr. The child writes to the file
// itself, not through a pipe: it never blocks on the host, and a handler whose
// engine has no log hook can read back what it has just printed. So
// secrets are hidden as the file is read, and in the file once the child has ended.
type logFile struct {
	*os.File
	temporary bool
	limit     int64
	redactor  redact.Redactor
}

// openLog opens path afresh, or a temporary file if path is empty.
func openLog(path string) (*logFile, error) {
	temporary := path == ""
	if temporary {
		f, err := os.CreateTemp("", "gametcp-*.log")
		if err != nil {
			return nil, err
		}
		path = f.Name()
		_ = f.Close() // reopened for appending
	} else if err := setAside(path); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(path) // the child has a folder of its own
	if err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return &logFile{File: f, temporary: temporary, limit: maxLogBytes}, nil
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

func (f *logFile) copyTo(w io.Writer, from, to int64) (err error) {
	for ; from < to && err == nil; from += copyBytes {
		_, err = io.WriteString(w, f.read(from, min(copyBytes, to-from)))
	}
	return err
}

// trim empties a file that has outgrown its bound, and keeps its end in path.1.
func (f *logFile) trim() error {
	size := f.size()
	if size <= f.limit {
		return nil
	}
	var err error
	if !f.temporary {
		var old *os.File
		if old, err = os.OpenFile(f.Name()+".1", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err == nil {
			err = errors.Join(f.copyTo(old, size-f.limit, size), old.Close())
		}
	}
	if f.Truncate(0) != nil { // Windows refuses that on a handle for appending
		err = errors.Join(err, os.Truncate(f.Name(), 0))
	}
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

// close removes a temporary file, and takes the secrets out of one that stays.
func (f *logFile) close() {
	if f.temporary {
		_ = f.Close() // the host wrote nothing to it
		_ = os.Remove(f.Name())
		return
	}
	defer f.Close()
	var text bytes.Buffer
	size := f.size()
	if f.copyTo(&text, max(0, size-f.limit), size) == nil && bytes.Contains(text.Bytes(), []byte(redact.Hidden)) {
		_ = os.WriteFile(f.Name(), text.Bytes(), 0o600) // it is its owner's alone in any case
	}
}

// withOutput appends a child's output to a message, on lines of its own.
func withOutput(message, output string) string {
	if output == "" {
		return message
	}
	return message + "\nOutput:\n" + output
}
