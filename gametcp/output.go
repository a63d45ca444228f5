package gametcp

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	maxLogBytes    = 64 << 20 // checked once a second
	maxOutputBytes = 8 << 10  // of the log, in an error
)

// A logFile is a child's stdout and stderr. The child writes to the file
// itself, not through a pipe: it never blocks on the host, and a handler whose
// engine has no log hook can read back what it has just printed.
type logFile struct {
	*os.File
	temporary bool
	limit     int64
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
	return &logFile{f, temporary, maxLogBytes}, nil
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
			_, err = io.Copy(old, io.NewSectionReader(f, size-f.limit, f.limit))
			err = errors.Join(err, old.Close())
		}
	}
	if f.Truncate(0) != nil { // Windows refuses that on a handle for appending
		err = errors.Join(err, os.Truncate(f.Name(), 0))
	}
	return err
}

// excerpt returns whole lines from the file's end, and with head from its start too.
func (f *logFile) excerpt(head bool) string {
	read := func(from, n int64) string {
		b := make([]byte, n)
		got, _ := f.ReadAt(b, from) // what there is will do
		return strings.ToValidUTF8(string(b[:got]), "")
	}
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

func (f *logFile) close() {
	_ = f.Close() // the host wrote nothing to it
	if f.temporary {
		_ = os.Remove(f.Name())
	}
}

// withOutput appends a child's output to a message, on lines of its own.
func withOutput(message, output string) string {
	if output == "" {
		return message
	}
	return message + "\nOutput:\n" + output
}
