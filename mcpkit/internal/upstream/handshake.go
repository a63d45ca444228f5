package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

const (
	connectTimeout = 2 * time.Minute // npx may have to download the server first
	discoverWait   = 2 * time.Second
	discoverGrace  = 100 * time.Millisecond
	// maxInstructions keeps one server from filling every client's context.
	maxInstructions = 32 << 10
)

// connect opens a session. It runs on the supervisor's goroutine.
func (s *Supervisor) connect() (*session, error) {
	ctx, cancel := context.WithCancelCause(s.ctx)
	defer cancel(nil)
	s.tasks.Go(func() {
		for round := s.credentials.round.Load(); sleep(ctx, connectTimeout); round = s.credentials.round.Load() {
			if !s.credentials.renewingSince(round) { // a person takes as long as they take
				cancel(fmt.Errorf("no answer to the handshake in %v", connectTimeout))
			}
		}
	})
	if err := s.runHeadersHelper(ctx); err != nil {
		return nil, err
	}
	sess, err := s.open(ctx, s.cfg.Transport)
	if errors.Is(err, errDiscoverKilled) {
		s.skipDiscover = true
		sess, err = s.open(ctx, s.cfg.Transport)
	}
	if s.cfg.TrySSE && slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, httpStatus(err)) {
		if sess, err := s.open(ctx, SSE); err == nil {
			return sess, nil
		}
	}
	if err != nil {
		s.skipDiscover = false // it may have been replaced by a newer server
	}
	return sess, err
}

var errDiscoverKilled = errors.New("the server exited on server/discover")

func (s *Supervisor) open(ctx context.Context, kind string) (*session, error) {
	sess := &session{
		server: s, kind: kind, lastID: firstID,
		pending: map[int64]*exchange{}, shares: map[any]int{}, questions: map[*openQuestion]bool{},
	}
	sess.announced.Store(1) // its first list is still to be read
	for i := range sess.stale {
		sess.stale[i], sess.reading[i] = make(chan struct{}, 1), make(chan struct{}, 1)
	}
	sess.ctx, sess.end = context.WithCancelCause(s.ctx)
	var err error
	switch {
	case kind == HTTP:
		sess.transport = &streamable{session: sess, pings: rate.NewLimiter(pingsPerSecond, pingBurst)}
	case kind == SSE:
		err = openSSE(ctx, sess)
	case kind == InProcess:
		err = openInProcess(sess)
	case s.cfg.Dial != nil:
		err = openPipe(ctx, sess)
	default:
		err = openChild(sess)
	}
	if err == nil {
		err = sess.handshake(ctx, !s.skipDiscover && kind != SSE && kind != InProcess)
	}
	if err != nil {
		sess.close(err)
		return nil, err
	}
	return sess, nil
}

// handshake finds the server's era. Older servers refuse server/discover, ignore
// it or die of it, and a slow start looks like ignoring it. So after a short
// wait both greetings are in flight, and the newer one wins if it is answered.
func (s *session) handshake(ctx context.Context, discover bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var found rawjson.Object
	probed := make(chan struct{})
	probe := func(wait time.Duration) (isNew, answered bool) {
		select {
		case <-probed:
			if found != nil {
				s.greetedWith(protocol.New, found)
			}
			return found != nil, true
		case <-time.After(wait):
			return false, false
		}
	}
	if discover {
		s.tasks.Go(func() {
			defer close(probed)
			found = s.discover(ctx)
		})
	} else {
		close(probed)
	}
	if isNew, _ := probe(discoverWait); isNew {
		return nil
	}
	result, err := s.initialize(ctx)
	isNew, answered := probe(discoverGrace)
	if !answered {
		s.server.skipDiscover = true // a restart need not wait for it again
	}
	switch {
	case isNew:
		return nil
	case err != nil && discover && s.kind == Stdio && s.ctx.Err() != nil && ctx.Err() == nil:
		return errDiscoverKilled
	case err != nil:
		return err
	}
	s.greetedWith(result.String("protocolVersion"), result)
	if s.version == "" || protocol.IsNew(s.version) { // it has just answered an old-era handshake
		s.version = protocol.Old
	}
	if !slices.Contains(mcp.SupportedProtocolVersions(), s.version) && s.version != "2024-10-07" {
		return fmt.Errorf("unsupported protocol version %q", s.version)
	}
	if err := s.send(ctx, wire.Message{Method: protocol.Initialized}); httpStatus(err) == 0 { // some HTTP servers refuse all notifications
		return err
	}
	return nil
}

// discover returns the greeting of a newer server, or nil: any failure means "not new".
func (s *session) discover(ctx context.Context) rawjson.Object {
	hasNew := func(list json.RawMessage) bool {
		return slices.ContainsFunc(rawjson.Items(list), func(v json.RawMessage) bool { return rawjson.String(v) == protocol.New })
	}
	data, err := s.call(ctx, protocol.Discover, nil)
	if e := answerIn(err); e != nil && e.Code == mcp.CodeUnsupportedProtocolVersion && hasNew(rawjson.Split(e.Data).Get("supported")) {
		data, _ = s.call(ctx, protocol.Discover, nil) // as a server may answer while it is being upgraded
	}
	if result := rawjson.Split(data); hasNew(result.Get("supportedVersions")) {
		return result
	}
	return nil
}

// initialize greets an older server, and again more plainly if it does not understand.
func (s *session) initialize(ctx context.Context) (rawjson.Object, error) {
	greet := func(capabilities rawjson.Object) (json.RawMessage, error) {
		return s.call(ctx, protocol.Initialize, rawjson.Object{
			{Key: "protocolVersion", Value: rawjson.Quote(protocol.Old)},
			{Key: "capabilities", Value: s.offer(capabilities)},
			{Key: "clientInfo", Value: s.server.cfg.Info},
		})
	}
	data, err := greet(fullGreeting)
	status := httpStatus(err)
	if status == 0 && answerIn(err) != nil || status == http.StatusBadRequest || status == http.StatusUnprocessableEntity || status == http.StatusInternalServerError {
		data, err = greet(plainGreeting)
	}
	return rawjson.Split(data), err
}

func (s *session) greetedWith(version string, greeting rawjson.Object) {
	s.version, s.capabilities = version, greeting.Object("capabilities")
	if s.instructions = strings.TrimSpace(greeting.String("instructions")); len(s.instructions) > maxInstructions {
		s.instructions = strings.ToValidUTF8(s.instructions[:maxInstructions], "")
		s.server.notes.add(fmt.Sprintf("its instructions were cut at %d KiB", maxInstructions>>10))
	}
}
