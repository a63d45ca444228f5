package assistant

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io/fs"
	"os"
	"runtime/debug"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// inspect reads a file without writing to it. bbolt trusts its pages, which it maps into memory, so
// damage can be a memory fault. That can be recovered from here, but not in the goroutine of its
// Check, which is therefore run last, on lengths and keys that have been tried.
func inspect(path string) (values map[string][]byte, err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil {
			err = damaged(fault)
		}
	}()
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: lockWait, ReadOnly: true})
	if errors.Is(err, bolterrors.ErrTimeout) || errors.Is(err, fs.ErrPermission) {
		return nil, err
	} else if err != nil {
		return nil, damaged(err)
	}
	defer db.Close()
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	err = db.View(func(tx *bbolt.Tx) error {
		pageSize := db.Info().PageSize
		if tx.Size() > int64(len(content)) || !pagesFit(content, pageSize) {
			return errors.New("its end is missing")
		}
		if !isSoundHeader(content) || !isSoundHeader(content[pageSize:]) {
			return errors.New("one of its two headers is wrong")
		}
		if values, err = readAll(tx, len(content)); err != nil {
			return err
		}
		for fault := range tx.Check(bbolt.WithKVStringer(unread{})) {
			err = fault
		}
		return err
	})
	if err != nil {
		return nil, damaged(err)
	}
	return values, nil
}

// isSoundHeader checks one of the two pages that saves write in turn. bbolt would pass over a
// damaged one without a word, and so go back on a save. It lies within one sector, so a power cut does not tear it.
func isSoundHeader(page []byte) bool {
	const start, end = 16, 72 // of what the checksum after it covers
	sum := fnv.New64a()
	sum.Write(page[start:end])
	return sum.Sum64() == binary.NativeEndian.Uint64(page[end:])
}

// pagesFit reports whether the lengths in each page's header stay within the file.
func pagesFit(content []byte, pageSize int) bool {
	const freeList = 0x10
	for id := 0; len(content) >= pageSize; id, content = id+1, content[pageSize:] {
		var h struct {
			ID          uint64
			Kind, Count uint16
			Overflow    uint32
		}
		n, _ := binary.Decode(content, binary.NativeEndian, &h) // a page is longer than its header
		size := (int64(h.Overflow) + 1) * int64(pageSize)
		if h.ID == uint64(id) && (size > int64(len(content)) || h.Kind == freeList && int64(n)+8*int64(h.Count) > size) {
			return false
		}
	}
	return true
}

// unread keeps Check from reading a key of a damaged length for its message.
type unread struct{}

func (unread) KeyToString([]byte) string   { return "" }
func (unread) ValueToString([]byte) string { return "" }

func readAll(tx *bbolt.Tx, size int) (map[string][]byte, error) {
	values := map[string][]byte{}
	return values, tx.ForEach(func(name []byte, b *bbolt.Bucket) error {
		if !bytes.Equal(name, bucketName) || b == nil {
			return errors.New("it holds something else")
		}
		sum := b.Sequence()
		c := b.Cursor()
		for key, value := c.First(); key != nil; key, value = c.Next() {
			if size -= len(key) + len(value) + 1; size < 0 || !bytes.Equal(b.Get(key), value) {
				return errors.New("its index is wrong")
			}
			values[string(key)], sum = bytes.Clone(value), sum-checksum(key, value)
		}
		if sum != 0 {
			return errors.New("its checksum is wrong")
		}
		return nil
	})
}
