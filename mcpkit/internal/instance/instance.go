// Package instance keeps to one host for an address.
//
// Of the hosts that share an address and a state folder, one serves and the
// others relay their stdio clients to it, until one of them can take over.
// Before a connection carries a token or a call, the host at its far end proves
// that it can read the folder, and shows that its settings are the relay's.
package instance

import (
	"crypto/rand"
	"path/filepath"
	"sync/atomic"

	"github.com/gomcpkit/go-mcpkit/internal/tokenfile"
)

// Settings decide what a host does. Their names are worded for a person, and
// their values may be secret. One that only one of two hosts has is not compared.
type Settings map[string]string

// An Instance is one run of a host. It is safe for concurrent use.
type Instance struct {
	key      string // shared by all that have the state folder
	id       string
	settings func() (Settings, error)
	accepted atomic.Value // the id of the last host whose settings were found equal
}

// New returns an instance. settings returns those that it would start with now.
func New(stateDir string, settings func() (Settings, error)) (*Instance, error) {
	key, err := tokenfile.Load(filepath.Join(stateDir, "instance.json"))
	if err != nil {
		return nil, err
	}
	return &Instance{key: key, id: rand.Text(), settings: settings}, nil
}
