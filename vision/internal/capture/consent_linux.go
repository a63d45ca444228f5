package capture

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"

	"github.com/gomcpkit/go-mcpkit/internal/atomicfile"
)

const consentVersion = 1

// A consent is the portal's restore tokens, each of which starts a cast once without asking the user.
type consent struct {
	path   string
	tokens map[string]string // by monitor
}

type consentFile struct {
	Version int               `json:"version"`
	Tokens  map[string]string `json:"restore_tokens"`
}

// load reads the file, in which another process may have replaced a token.
func (c *consent) load() error {
	if c.tokens == nil {
		c.tokens = map[string]string{}
	}
	if c.path == "" {
		return nil
	}
	data, err := atomicfile.Read(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var file consentFile
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err == nil && file.Version != consentVersion {
		err = fmt.Errorf("its format is version %d, and this program reads version %d", file.Version, consentVersion)
	}
	if err != nil {
		return fmt.Errorf("%s: %w; mend or remove the file", c.path, err)
	}
	maps.Copy(c.tokens, file.Tokens)
	return nil
}

// save keeps token for the monitors. It leaves alone a file that it cannot read.
func (c *consent) save(token string, monitors []string) error {
	err := c.load()
	for _, name := range monitors {
		c.tokens[name] = token
	}
	if err != nil || c.path == "" {
		return err
	}
	data, _ := json.MarshalIndent(consentFile{consentVersion, c.tokens}, "", "  ") // only strings
	return atomicfile.Replace(c.path, append(data, '\n'), 0o600)
}
