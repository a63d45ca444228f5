package access

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	keptAudits = 5 // rotated files
	// lookEvery is how often the path is checked, since another process may write to the file, rotate it or delete it.
	lookEvery = time.Second
)

// An auditFile takes whole lines, each in one write and without a buffer, so that a kill loses none.
type auditFile struct {
	onFault func(error) // told of the first failure in a row

	mu       sync.Mutex
	path     string
	maxBytes int64
	file     *os.File // nil after a failure
	size     int64
	lookedAt time.Time
	failing  bool
	closed   bool
}

// use changes to another path, which may be empty, unless that cannot be opened.
func (a *auditFile) use(path string, maxBytes int64) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if path != a.path {
		var file *os.File
		if path != "" {
			var err error
			if file, err = openAudit(path); err != nil {
				return err
			}
		}
		a.drop()
		a.path, a.file, a.lookedAt = path, file, time.Time{}
	}
	a.maxBytes = maxBytes
	return nil
}

// openAudit also ends a line that was torn, so that the next one is whole.
func openAudit(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		_ = file.Chmod(0o600) // one that the user made may belong to another, or be on a file system without modes
		last := []byte{'\n'}
		if info.Size() > 0 {
			_, err = file.ReadAt(last, info.Size()-1)
		}
		if err == nil && last[0] != '\n' {
			_, err = file.WriteString("\n")
		}
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (a *auditFile) write(line []byte) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return errClosed
	} else if a.path == "" {
		return nil
	}
	err := a.makeRoom(int64(len(line)))
	if err == nil {
		_, err = a.file.Write(line)
		a.size += int64(len(line))
	}
	if err != nil {
		if a.drop(); !a.failing {
			a.onFault(fmt.Errorf("calls that are not read-only are refused, since the audit cannot be written: %w", err))
		}
	}
	a.failing = err != nil
	return err
}

// makeRoom leaves the file that the path names now open, with room for n bytes.
func (a *auditFile) makeRoom(n int64) (err error) {
	if a.file != nil && a.size+n <= a.maxBytes && time.Since(a.lookedAt) < lookEvery {
		return nil
	}
	a.drop() // Windows renames no open file
	a.size, a.lookedAt = 0, time.Now()
	if info, err := os.Stat(a.path); err == nil && info.Mode().IsRegular() {
		if a.size = info.Size(); a.size > 0 && a.size+n > a.maxBytes && a.rotate() {
			a.size = 0
		}
	}
	a.file, err = openAudit(a.path)
	return err
}

// rotate reports whether it could. If not, the file grows past its size, which loses nothing.
func (a *auditFile) rotate() bool {
	name := func(i int) string { return fmt.Sprintf("%s.%d", a.path, i) }
	if os.Rename(a.path, name(0)) != nil {
		return false
	}
	for i := keptAudits; i > 0; i-- {
		_ = os.Rename(name(i-1), name(i)) // there may be fewer so far
	}
	return true
}

func (a *auditFile) drop() {
	if a.file != nil {
		_ = a.file.Close() // each write has had its own error
	}
	a.file = nil
}

func (a *auditFile) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.drop()
	a.closed = true
}
