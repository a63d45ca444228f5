package webmcp

import (
	"fmt"

	"github.com/gomcpkit/go-mcpkit/internal/tokenfile"
)

// LoadToken returns the pairing token in the file at path. If there is no such
// file, it makes one with a random token, which only its owner can read.
func LoadToken(path string) (string, error) {
	token, err := tokenfile.Load(path)
	if err != nil {
		return "", fmt.Errorf("webmcp.LoadToken: %w", err)
	}
	return token, nil
}
