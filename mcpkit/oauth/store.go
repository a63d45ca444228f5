package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/task"
)

// DefaultClientName is the program's name on the page where a person gives access, if
// [Options.ClientName] is empty.
const DefaultClientName = "go-mcpkit"

// requestTimeout bounds each request to an authorization server.
const requestTimeout = 20 * time.Second

// Options configure a [Store].
type Options struct {
	// ClientName is the name under which it registers with authorization servers.
	ClientName string
	// Remedy says how to sign in to a server, for its status: "run myapp -login notion".
	Remedy func(server string) string
	// Logger receives a line for each sign-in, refresh and sign-out. Nil is silent.
	Logger *slog.Logger
}

// A Store has the tokens in one folder. It is safe for concurrent use.
type Store struct {
	stateDir string
	opts     Options
	ctx      context.Context // ends on Close
	stop     context.CancelCauseFunc
	tasks    task.Group

	mu         sync.Mutex
	signIns    map[string]*SignIn   // the latest for each account, by its key
	challenges map[string]challenge // likewise
	watchers   map[*account]func()
}

// NewStore returns the store in the folder "oauth" of stateDir, which is made at the first sign-in. opts may be nil.
func NewStore(stateDir string, opts *Options) *Store {
	s := &Store{stateDir: stateDir, opts: *cmp.Or(opts, &Options{}), signIns: map[string]*SignIn{}, challenges: map[string]challenge{}}
	s.watchers = map[*account]func(){}
	s.opts.ClientName = cmp.Or(s.opts.ClientName, DefaultClientName)
	s.opts.Logger = cmp.Or(s.opts.Logger, slog.New(slog.DiscardHandler))
	if s.opts.Remedy == nil {
		s.opts.Remedy = func(string) string { return "call Begin on the hub's oauth.Store" }
	}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	return s
}

// OAuthHandler returns what authorizes the requests to a server, with no person.
// It makes the store a [mcpkit.Authorizer].
func (s *Store) OAuthHandler(server mcpkit.ServerConfig) auth.OAuthHandler { return s.account(server) }

// SignOut deletes a server's tokens, and has its authorization server revoke
// them if it can. They are deleted even if that fails.
func (s *Store) SignOut(ctx context.Context, server mcpkit.ServerConfig) error {
	a := s.account(server)
	s.replace(a, nil)
	old, err := a.file.remove(ctx)
	if err == nil && old != nil {
		s.announce(a.key)
		s.opts.Logger.Info("signed out", "server", server.Name)
		if err = a.revoke(ctx, old); err != nil {
			err = fmt.Errorf("the tokens are deleted here, but were not revoked: %w", err)
		}
	}
	if err != nil {
		return fmt.Errorf("oauth.SignOut: %s: %w", server.Name, a.redact(err, old))
	}
	return nil
}

// Close ends the sign-ins that are under way. The tokens stay usable.
func (s *Store) Close() error {
	s.stop(errors.New("the store was closed"))
	s.tasks.Wait()
	return nil
}

// replace ends an account's sign-in, which may hold the port that the next needs.
func (s *Store) replace(a *account, next *SignIn) {
	s.mu.Lock()
	earlier := s.signIns[a.key]
	s.signIns[a.key] = next
	s.mu.Unlock()
	if earlier != nil {
		earlier.cancel(errReplaced)
		<-earlier.done
	}
}
