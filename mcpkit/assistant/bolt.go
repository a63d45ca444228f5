package assistant

import (
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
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
		values, err = inspect(s.path)
	}
	if err == nil {
		s.db, err = bbolt.Open(s.path, 0o600, &bbolt.Options{Timeout: lockWait})
	}
	if errors.Is(err, bolterrors.ErrTimeout) {
		err = errors.New("another program has it open: stop that one, or use another file or state folder")
	}
	return values, err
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
