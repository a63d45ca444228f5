package atomicfile_test

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/atomicfile"
)

func TestReadersAndWritersAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	const size = 4096
	var wg sync.WaitGroup
	for writer := range byte(4) {
		wg.Go(func() {
			for i := range byte(10) {
				if err := atomicfile.Replace(path, bytes.Repeat([]byte{10*writer + i}, size), 0o600); err != nil {
					t.Error(err)
				}
				if data, err := atomicfile.Read(path); err != nil || bytes.Count(data, data[:1]) != size {
					t.Errorf("got %d bytes, %v", len(data), err)
				}
			}
		})
	}
	wg.Wait()
	if left, err := os.ReadDir(filepath.Dir(path)); len(left) != 1 {
		t.Errorf("the folder holds %v, %v", left, err)
	}
}

func TestAnOpenFileIsReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	reader, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	time.AfterFunc(50*time.Millisecond, func() { reader.Close() })
	if err := atomicfile.Replace(path, []byte("new"), 0o600); err != nil {
		t.Error(err)
	}
}
