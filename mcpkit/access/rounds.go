package access

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/chans"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// In the newer era a question ends a request, and the client sends the call again
// with the answer. So one approved call can take several requests.

const (
	maxRounds = 1024
	roundTime = time.Hour // for the answer to a server's question
)

// A digest stands for one call: its caller, server, definition and arguments.
type digest [sha256.Size]byte

func fingerprint(call *mcpkit.Call, req *rpc.Request, state string) digest {
	h := sha256.New()
	fmt.Fprintf(h, "%q %d %q %s %s", req.User, req.Server, state, call.Tool.JSON, call.Arguments)
	return digest(h.Sum(nil))
}

// rounds remembers the calls that are to come back. Each can do so once.
type rounds struct {
	mu      sync.Mutex
	prefix  string              // sets the gate's states apart from those of a hub behind it
	asked   map[string]question // by state
	allowed []pass              // approved calls whose server has asked for input
}

type question struct {
	ticket *ticket
	call   digest
}

type pass struct {
	call    digest
	expires time.Time
}

// ask returns the state with which a call is to come back.
func (r *rounds) ask(t *ticket, call digest) (state string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.asked, func(_ string, q question) bool {
		return time.Now().After(q.ticket.Expires) || len(r.asked) >= maxWaiting && chans.IsClosed(q.ticket.ended)
	})
	state = r.prefix + rand.Text()
	r.asked[state] = question{t, call}
	return state
}

// isAnswer reports whether a request brings the answer to a question of the gate's.
func (r *rounds) isAnswer(req *rpc.Request) bool {
	return strings.HasPrefix(req.Params.String("requestState"), r.prefix)
}

// answer returns the ticket that a state was for, or nil if it is too late.
func (r *rounds) answer(state string, call digest) (_ *ticket, isSame bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	q, ok := r.asked[state]
	if delete(r.asked, state); !ok || time.Now().After(q.ticket.Expires) {
		return nil, false
	}
	return q.ticket, q.call == call
}

func (r *rounds) allow(call digest) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.allowed = append(slices.Delete(r.allowed, 0, max(len(r.allowed)+1-maxRounds, 0)), pass{call, time.Now().Add(roundTime)})
}

func (r *rounds) isAllowed(call digest) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.allowed, func(p pass) bool { return p.call == call && time.Now().Before(p.expires) })
	if i >= 0 {
		r.allowed = slices.Delete(r.allowed, i, i+1)
	}
	return i >= 0
}
