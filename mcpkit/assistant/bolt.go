package assistant

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// lockWait lets a program that is exiting give the file up.
const lockWait = 2 * time.Second

var bucketName = []byte("assistant")

// A boltStore is a [Store] in one file. bbolt checks no value, so the bucket's
// sequence number holds a checksum of them all.
type boltStore struct {
	path string
	db   *bbolt.DB
}

func checksum(key, value []byte) uint64 {
	if value == nil {
		return 0
	}
	return uint64(crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value))
}

// Load opens the file for writing only when all of it has been read.
func (s *boltStore) Load() (values map[string][]byte, err error) {
	switch info, statErr := os.Stat(s.path); {
	case statErr != nil:
		err = os.MkdirAll(filepath.Dir(s.path), 0o700)
	case info.IsDir():
		err = errors.New("it is a folder")
	case info.Size() > 0:
		values, err = s.inspect(info.Size())
	}
	if err == nil {
		s.db, err = bbolt.Open(s.path, 0o600, &bbolt.Options{Timeout: lockWait})
	}
	if errors.Is(err, bolterrors.ErrTimeout) {
		err = errors.New("another program has it open: stop that one, or use another file or state folder")
	}
	return values, err
}

func (s *boltStore) inspect(size int64) (values map[string][]byte, err error) {
	// bbolt trusts its pages, which it maps into memory.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil {
			err = damaged(fault)
		}
	}()
	db, err := bbolt.Open(s.path, 0o600, &bbolt.Options{Timeout: lockWait, ReadOnly: true})
	if errors.Is(err, bolterrors.ErrTimeout) || errors.Is(err, fs.ErrPermission) {
		return nil, err
	} else if err != nil {
		return nil, damaged(err)
	}
	defer db.Close()
	err = db.View(func(tx *bbolt.Tx) error {
		if tx.Size() > size {
			return errors.New("its end is missing")
		}
		if values, err = readAll(tx, size); err != nil {
			return err
		}
		for fault := range tx.Check() { // which also reads the list of free pages
			err = fault
		}
		return err
	})
	if err != nil {
		return nil, damaged(err)
	}
	return values, nil
}

func readAll(tx *bbolt.Tx, size int64) (map[string][]byte, error) {
	values := map[string][]byte{}
	return values, tx.ForEach(func(name []byte, b *bbolt.Bucket) error {
		if !bytes.Equal(name, bucketName) || b == nil {
			return errors.New("it holds something else")
		}
		sum := b.Sequence()
		c := b.Cursor()
		for key, value := c.First(); key != nil; key, value = c.Next() {
			if size -= int64(len(key) + len(value) + 1); size < 0 {
				return errors.New("it lists more than it holds")
			}
			values[string(key)], sum = bytes.Clone(value), sum-checksum(key, value)
		}
		if sum != 0 {
			return errors.New("its checksum is wrong")
		}
		return nil
	})
}

func (s *boltStore) Save(changes map[string][]byte) error {
	return s.db.Update(func(tx *bbolt.Tx) error {
		b, err := tx.CreateBucketIfNotExists(bucketName)
		if err != nil {
			return err
		}
		sum := b.Sequence()
		for name, value := range changes {
			key := []byte(name)
			if sum += checksum(key, value) - checksum(key, b.Get(key)); value == nil {
				err = b.Delete(key)
			} else {
				err = b.Put(key, value)
			}
			if err != nil {
				return err
			}
		}
		return b.SetSequence(sum)
	})
}

func (s *boltStore) Close() error {
	if s.db == nil {
		return nil
	}
	return s.db.Close()
}
