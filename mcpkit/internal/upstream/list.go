package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"golang.org/x/time/rate"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// A List is one of the lists that a server keeps.
type List int

// The lists.
const (
	Tools List = iota
	Prompts
	Resources
	Templates
	numLists
)

var lists = [numLists]struct{ method, capability, key string }{
	Tools:     {protocol.ListTools, "tools", "tools"},
	Prompts:   {protocol.ListPrompts, "prompts", "prompts"},
	Resources: {protocol.ListResources, "resources", "resources"},
	Templates: {protocol.ListTemplates, "resources", "resourceTemplates"},
}

// Key returns the member of a list result that holds the items.
func (l List) Key() string { return lists[l].key }

const (
	listTimeout  = 30 * time.Second
	listInterval = 250 * time.Millisecond // in a storm of notifications
	listBurst    = 4
	maxPages     = 1000
	minListTTL   = time.Second
)

func (s *session) markStale(which ...List) {
	for _, l := range which {
		signal(s.stale[l])
	}
}

// keepListed reads a list now and whenever it is stale. A failure leaves the last one in force.
func (s *session) keepListed(l List) {
	// Some servers that have tools do not say so.
	if l != Tools && s.capabilities.Get(lists[l].capability) == nil {
		s.server.listed(s, l, []json.RawMessage{}, nil)
		return
	}
	limiter := rate.NewLimiter(rate.Every(listInterval), listBurst)
	for retry := time.Second; limiter.Wait(s.ctx) == nil; {
		select {
		case <-s.stale[l]: // this reading covers it
		default:
		}
		s.reading[l] <- struct{}{}
		var again <-chan time.Time
		switch got, err := s.read(l); {
		case errors.Is(err, rpc.ErrNeedsSignIn): // a sign-in makes it stale
		case got.items == nil:
			again, retry = time.After(retry), min(2*retry, maxBackoff)
		case got.ttl > 0 && !s.capabilities.Object(lists[l].capability).Bool("listChanged"):
			again, retry = time.After(got.ttl), time.Second
		default:
			retry = time.Second
		}
		select {
		case <-s.stale[l]:
		case <-again:
		case <-s.ctx.Done():
		}
	}
}

// A reading is a list as the server gave it.
type reading struct {
	items []json.RawMessage // nil if it failed
	ttl   time.Duration     // after which to read it again, or 0
}

// read reports a list to the hub and releases s.reading, which the caller holds.
func (s *session) read(l List) (reading, error) {
	defer func() { <-s.reading[l] }()
	announced := s.announced.Load()
	got, err := s.list(l)
	if l == Tools && got.items != nil {
		if s.kind == HTTP && protocol.IsNew(s.version) {
			got.items, err = withoutUnsendable(got.items, err)
		}
	} else if need, ok := errors.AsType[*signInError](err); ok && l == Tools {
		s.end(need) // without the list's outcome, which is not that of the calls in flight
	}
	if s.server.listed(s, l, got.items, err); l == Tools && got.items != nil {
		s.caughtUp.Store(announced)
	}
	return got, err
}

// withoutUnsendable leaves out the tools whose arguments cannot be put into the
// headers that they ask for, as SEP-2243 demands, and adds them to the warning.
func withoutUnsendable(tools []json.RawMessage, warning error) ([]json.RawMessage, error) {
	var names []string
	tools = slices.DeleteFunc(tools, func(def json.RawMessage) bool {
		tool := rawjson.Split(def)
		bad := schema.WithoutBadHeaderMarks(tool.Get("inputSchema")) != nil
		if bad {
			names = append(names, strconv.Quote(tool.String("name")))
		}
		return bad
	})
	if names != nil {
		warning = errors.Join(warning, fmt.Errorf("left out %s: %s is misplaced, repeated or not a header's name", strings.Join(names, ", "), schema.HeaderMark))
	}
	return tools, warning
}

// ttlOf reads how long a page stays fresh. SDKs write 0 by default, which is no call to read it all the time.
func ttlOf(page rawjson.Object) time.Duration {
	switch ttl := milliseconds(page.Get("ttlMs")); {
	case page.Get("ttlMs") == nil:
		return 0
	case ttl == 0:
		return pollInterval
	default:
		return max(ttl, minListTTL)
	}
}

// milliseconds reads a number of them. Anything else is 0.
func milliseconds(value json.RawMessage) time.Duration {
	ms, _ := strconv.ParseFloat(string(value), 64)
	return time.Duration(min(max(ms, 0), 1e12)) * time.Millisecond
}

// list reads all pages. It returns both items and an error if it had to stop early.
func (s *session) list(l List) (reading, error) {
	ctx, cancel := context.WithTimeoutCause(s.ctx, listTimeout, fmt.Errorf("no answer in %v", listTimeout))
	defer cancel()
	all, size := reading{items: []json.RawMessage{}}, 0
	cursors, seen := map[string]bool{}, map[string]bool{}
	var params rawjson.Object
	for {
		data, err := s.call(ctx, lists[l].method, params)
		if e, ok := errors.AsType[*jsonrpc.Error](err); ok && params == nil && s.lacks(l, e) {
			return all, nil
		}
		if err != nil {
			return reading{}, err
		}
		result := rawjson.Split(data)
		if rawjson.Kind(data) == '[' && rawjson.HasMore(data, maxItems) || rawjson.HasMore(result.Get(l.Key()), maxItems) {
			return reading{}, fmt.Errorf("a page has more than %d items", maxItems)
		}
		items := rawjson.Items(data)
		if result != nil {
			items = rawjson.Items(result.Get(l.Key()))
		}
		if items == nil && rawjson.Kind(result.Get(l.Key())) != 'n' { // Go servers write an empty list as null
			return reading{}, fmt.Errorf("unreadable list: %.100s", s.server.Redact(string(data)))
		}
		for _, item := range items {
			if !seen[string(item)] { // a server that ignores the cursor repeats its page
				seen[string(item)], all.items = true, append(all.items, item)
			}
		}
		if ttl := ttlOf(result); all.ttl == 0 || ttl > 0 && ttl < all.ttl {
			all.ttl = ttl
		}
		cursor := result.String("nextCursor")
		switch size += len(data); {
		case cursor == "":
			return all, nil
		case cursors[cursor]:
			return all, errors.New("stopped at a cursor that repeats")
		case len(cursors) == maxPages || size > wire.MaxMessage:
			return all, fmt.Errorf("stopped after %d pages and %d bytes", len(cursors), size)
		}
		cursors[cursor] = true
		params = rawjson.Object{{Key: "cursor", Value: rawjson.Quote(cursor)}}
	}
}

// lacks reports whether an error means only that the server has no such list.
func (s *session) lacks(l List, e *jsonrpc.Error) bool {
	declares := func(l List) bool { return s.capabilities.Get(lists[l].capability) != nil }
	if l != Tools { // many declare resources and have no templates
		return e.Code == jsonrpc.CodeMethodNotFound
	}
	return !declares(Tools) && (e.Code == jsonrpc.CodeMethodNotFound || declares(Prompts) || declares(Resources))
}
