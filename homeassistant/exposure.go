package homeassistant

import (
	"context"
	"errors"
	"time"
)

// exposureTTL bounds the age of the settings that announce no changes.
const exposureTTL = 30 * time.Second

// An exposure is the part of the Assist settings that the entity registry does
// not hold. Only an administrator can read it.
type exposure struct {
	read         time.Time
	exposeNew    bool
	unregistered map[string]struct{ Conversation bool }
}

func (e *exposure) covers(r *record) bool {
	switch {
	case r.entry == nil: // a "no" for these cannot be read, so only a "yes" counts
		return e.unregistered[r.id].Conversation
	case r.entry.exposed != nil:
		return *r.entry.exposed
	}
	return e.exposeNew && !r.entry.secondary && holds(r.kind().exposed, r)
}

// currentExposure returns the settings, read again if they are old and that is possible.
func (h *Home) currentExposure(ctx context.Context) (*exposure, error) {
	last, n := h.exposure.Load(), h.client.live()
	switch {
	case !h.client.cache.currentRegistry().known || last == nil && n == nil:
		return nil, h.client.needsSocket("the exposure settings, which the policy follows,")
	case n == nil || last != nil && time.Since(last.read) < exposureTTL:
		return last, nil
	}
	var answer struct {
		ExposeNew bool                                   `json:"expose_new"`
		Exposed   map[string]struct{ Conversation bool } `json:"exposed_entities"`
	}
	err := n.do(ctx, object{"type": "homeassistant/expose_new_entities/get", "assistant": "conversation"}, &answer)
	if err == nil {
		err = n.do(ctx, object{"type": "homeassistant/expose_entity/list"}, &answer)
	}
	e := &exposure{time.Now(), answer.ExposeNew, answer.Exposed}
	if errors.Is(err, ErrRejected) {
		// No administrator: assume Home Assistant's default, and spare its log the refusals.
		e.exposeNew, e.read = true, e.read.Add(time.Hour)
	} else if err != nil {
		h.client.failed(ctx, err)
		return nil, err
	}
	h.exposure.Store(e)
	return e, nil
}
