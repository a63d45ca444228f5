// Package atomicfile writes files so that no reader, and no crash, sees half of one.
package atomicfile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Read returns the content of a file that another process may be writing with this package.
func Read(path string) (data []byte, err error) {
	err = whenFree(func() error {
		data, err = os.ReadFile(path)
		return err
	})
	return data, err
}

// Replace gives path the content data, unless it has it already. It makes the folder if need be.
func Replace(path string, data []byte, perm fs.FileMode) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return write(path, data, perm, os.Rename)
}

// Create is [Replace], but leaves a file that exists, even one that another process has just made.
func Create(path string, data []byte, perm fs.FileMode) error {
	return write(path, data, perm, func(from, to string) error {
		if err := os.Link(from, to); err == nil || errors.Is(err, fs.ErrExist) {
			return nil
		}
		return os.Rename(from, to) // the file system has no links
	})
}

func write(path string, data []byte, perm fs.FileMode, move func(from, to string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer whenFree(func() error { return os.Remove(f.Name()) }) //nolint:errcheck // it is gone if it was renamed
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close(), os.Chmod(f.Name(), perm)); err != nil {
		return err
	}
	return whenFree(func() error { return move(f.Name(), path) })
}
