package assistant

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

// A Store keeps values by key for one assistant, which makes one call at a time.
type Store interface {
	// Load returns every value. It is called once, first.
	Load() (map[string][]byte, error)
	// Save makes all of the changes or none, and returns once they would survive a crash. A nil value deletes its key.
	Save(changes map[string][]byte) error
}

// The keys of format version 1. Each value is JSON.
const (
	storeVersion = 1

	versionKey = "version"
	ledgerKey  = "ledger"
	contextKey = "context"

	// These are followed by "/" and a number or an id.
	triggerKind = "trigger"
	causeKind   = "cause"
	openKind    = "open"
	pastKind    = "past"
)

// numbered returns a key that sorts by n.
func numbered(kind string, n int64) string { return fmt.Sprintf("%s/%016d", kind, n) }

// state is what outlasts the program.
type state struct {
	ledger   ledger
	context  []agent.Message // of the turns that have ended, as the model is sent them
	triggers []*trigger
	inbox    []*cause // that no turn has taken yet
	open     []*turn  // that have begun and not ended
	past     []pastTurn
}

// A journal gathers changes, and keeps them until the store has taken them.
type journal struct {
	store   Store // nil keeps nothing
	pending map[string]any
}

// put notes a value to be encoded as it is at the next flush. Nil deletes the key.
func (j *journal) put(key string, value any) { j.pending[key] = value }

func (j *journal) flush() (err error) {
	if j.store != nil && len(j.pending) > 0 {
		changes := make(map[string][]byte, len(j.pending))
		for key, value := range j.pending {
			if changes[key] = nil; value != nil && err == nil {
				changes[key], err = json.Marshal(value)
			}
		}
		if err == nil {
			err = j.store.Save(changes)
		}
		if err != nil {
			return fmt.Errorf("%w: %w", errStore, err)
		}
	}
	clear(j.pending)
	return nil
}

var errStore = errors.New("the store cannot be written")

// serial returns a number that no earlier call has.
func (a *Assistant) serial() int64 {
	a.ledger.Serial++
	a.journal.put(ledgerKey, &a.ledger)
	return a.ledger.Serial
}

// load reads the state, and returns the file that it has opened, if any, also with an error.
func (a *Assistant) load() (file io.Closer, err error) {
	a.journal = journal{a.opts.Store, map[string]any{}}
	if a.opts.Store == nil && a.opts.File != "" {
		bolt := &boltStore{path: a.opts.File}
		a.journal.store, file = bolt, bolt
	}
	if a.journal.store == nil {
		return nil, nil
	}
	values, err := a.journal.store.Load()
	if err == nil && len(values) == 0 {
		a.journal.put(versionKey, storeVersion)
	} else if err == nil {
		err = a.decode(values)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", cmp.Or(a.opts.File, "the store"), err)
	}
	return file, err
}

func damaged(cause any) error {
	return fmt.Errorf("it is damaged, or not an assistant's (%v), and was left as it is: restore it, or move it away to start afresh", cause)
}

func (s *state) decode(values map[string][]byte) error {
	var version int
	if err := json.Unmarshal(values[versionKey], &version); err != nil || version < 1 {
		return damaged("it has no version")
	} else if version > storeVersion {
		return fmt.Errorf("format version %d is from a later release; this one reads %d", version, storeVersion)
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		var into any
		var transcript agent.Transcript
		switch kind, _, _ := strings.Cut(key, "/"); kind {
		case versionKey:
			continue
		case ledgerKey:
			into = &s.ledger
		case contextKey:
			into = &transcript
		case triggerKind:
			into = addNew(&s.triggers)
		case causeKind:
			into = addNew(&s.inbox)
		case openKind:
			into = addNew(&s.open)
		case pastKind:
			s.past = append(s.past, pastTurn{key: key, size: len(values[key])})
			into = &s.past[len(s.past)-1].Turn
		default:
			return damaged(fmt.Sprintf("the key %.40q is unknown", key))
		}
		if err := json.Unmarshal(values[key], into); err != nil {
			return damaged(fmt.Errorf("%s: %w", key, err))
		}
		s.context = append(s.context, transcript.Messages...)
	}
	for _, t := range s.triggers {
		if err := t.compile(); err != nil {
			return damaged(err)
		}
	}
	return nil
}

func addNew[T any](list *[]*T) *T {
	item := new(T)
	*list = append(*list, item)
	return item
}
