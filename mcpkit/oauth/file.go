package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/gomcpkit/go-mcpkit/internal/atomicfile"
)

const (
	formatVersion = 1
	lockPoll      = 20 * time.Millisecond
	lockWait      = 2 * requestTimeout // its holder may be refreshing
)

// A record is what is stored of one server.
type record struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	URL     string `json:"url"` // without its query; the file's name has a hash of all of it

	// SignIn differs for each sign-in, and stays the same through the tokens that a hub gets by itself.
	SignIn        string `json:"sign_in,omitempty"`
	Issuer        string `json:"issuer,omitempty"`
	Resource      string `json:"resource,omitempty"`
	TokenURL      string `json:"token_url,omitempty"`
	RevocationURL string `json:"revocation_url,omitempty"`

	Grant        string `json:"grant,omitempty"`
	ClientID     string `json:"client_id,omitempty"`
	ClientSecret string `json:"client_secret,omitempty"` // of a client that it registered; a config's stays there
	Registered   bool   `json:"registered,omitempty"`
	ClientAuth   string `json:"client_auth,omitempty"` // "basic", "post", or empty if it is not known

	AccessToken  string    `json:"access_token,omitempty"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	Expiry       time.Time `json:"expiry,omitzero"`
	RefreshAt    time.Time `json:"refresh_at,omitzero"`
	Scopes       []string  `json:"scopes,omitempty"`
	// MissingScopes were asked for by the server since. The next sign-in adds them.
	MissingScopes []string `json:"missing_scopes,omitempty"`
}

// A damagedError is about a file's content, which the next sign-in replaces.
type damagedError struct{ error }

// A file holds a record. Every read and write holds its lock, among processes too.
type file struct {
	path string

	mu     sync.Mutex
	cached record
	info   fs.FileInfo // of the content that is cached, or nil
}

// read returns the record, which is empty if there is no file. While that is unchanged, it costs a stat.
func (f *file) read(ctx context.Context) (record, error) {
	r, known := f.known()
	if known {
		return r, nil
	}
	err := f.locked(ctx, func() (err error) {
		r, err = f.load()
		return err
	})
	return r, err
}

// update stores what edit makes of the record, even if it fails. A damaged file counts as an empty one.
func (f *file) update(ctx context.Context, edit func(*record) error) (r record, err error) {
	err = f.locked(ctx, func() error {
		before, err := f.load()
		if _, damaged := errors.AsType[damagedError](err); err != nil && !damaged {
			return err
		}
		r = before
		if err = edit(&r); reflect.DeepEqual(r, before) {
			return err
		}
		r.Version = formatVersion
		data, _ := json.MarshalIndent(r, "", "  ") //nolint:gosec // storing the tokens is the point; the type always encodes
		saveErr := atomicfile.Replace(f.path, append(data, '\n'), 0o600)
		f.remember(r) // also if it was not saved: the old refresh token may be spent
		return errors.Join(err, saveErr)
	})
	return r, err
}

// remove deletes the file, and returns its record if it had one. The lock's file stays, as others may wait on it.
func (f *file) remove(ctx context.Context) (old *record, err error) {
	if _, err := os.Stat(f.path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	err = f.locked(ctx, func() error {
		if r, err := f.load(); err == nil {
			old = &r
		}
		return os.RemoveAll(f.path)
	})
	return old, err
}

func (f *file) locked(ctx context.Context, do func() error) error {
	if f.path == "" {
		return errors.New("there is no state folder to keep tokens in")
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(strings.TrimSuffix(f.path, ".json") + ".lock")
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	return do()
}

func (f *file) load() (r record, err error) {
	if r, known := f.known(); known {
		return r, nil
	}
	data, err := os.ReadFile(f.path)
	switch {
	case err != nil:
		return r, err
	case json.Unmarshal(data, &r) != nil || r.Version < 1: // the decoder's error may quote a token
		return record{}, damagedError{fmt.Errorf("%s is damaged", f.path)}
	case r.Version > formatVersion:
		return record{}, damagedError{fmt.Errorf("%s is of a newer release, in format %d", f.path, r.Version)}
	}
	f.remember(r)
	return r, nil
}

func (f *file) remember(r record) {
	info, _ := os.Stat(f.path) // without it, nothing is cached
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cached, f.info = r, info
}

// known returns the record if that takes no read: there is no file, or it is as it was.
func (f *file) known() (record, bool) {
	info, err := os.Stat(f.path)
	if err != nil {
		return record{}, errors.Is(err, fs.ErrNotExist)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.cached, f.info != nil && os.SameFile(f.info, info) && f.info.ModTime().Equal(info.ModTime()) && f.info.Size() == info.Size()
}
