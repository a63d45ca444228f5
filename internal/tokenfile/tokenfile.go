// Package tokenfile keeps a random secret in a file that only its owner can read.
package tokenfile

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/gomcpkit/go-mcpkit/internal/atomicfile"
)

const version = 1

type stored struct {
	Version int    `json:"version"`
	Token   string `json:"token"`
}

// Load returns the token in the file, which it first creates if there is none.
// Processes that do so at the same time get the same token.
func Load(path string) (string, error) {
	data, err := atomicfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = create(path); err == nil {
			data, err = atomicfile.Read(path)
		}
	}
	if err != nil {
		return "", err
	}
	var s stored
	if err := json.Unmarshal(data, &s); err == nil && s.Version > version {
		return "", fmt.Errorf("%s has format version %d, from a later release; this one reads %d", path, s.Version, version)
	} else if err != nil || s.Version < 1 || s.Token == "" {
		return "", fmt.Errorf("%s is damaged: delete it to get a new token", path)
	}
	return s.Token, nil
}

func create(path string) error {
	data, _ := json.Marshal(stored{version, rand.Text()}) // a number and a string
	return atomicfile.Create(path, append(data, '\n'), 0o600)
}
