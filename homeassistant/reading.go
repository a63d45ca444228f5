package homeassistant

import (
	"fmt"
	"strings"
	"time"
)

const (
	maxEntries       = 100
	maxContents      = 24 << 10 // bytes, shared by the entities of one result
	minContentsShare = 2 << 10
)

// A request is what the entities of one ha_get share.
type request struct {
	client               *Client
	view                 *view
	start, end, forecast string
	cameras              []*record // whose pictures may be shown
	scripts              func() (map[string]scriptService, error)
}

// A reading fetches what one entity holds beyond its state.
type reading struct {
	*request
	record  *record
	detail  *detail
	room    int // bytes left for entries
	picture []byte
}

// contents are a list's items, a calendar's events and the like.
type contents struct {
	Kind    string   `json:"kind"`
	Scope   string   `json:"scope,omitempty"`
	Entries []object `json:"entries"`
	Omitted int      `json:"omitted,omitempty"`

	rows []string
}

func (q *request) window(usual time.Duration) (window, error) {
	return readWindow(q.start, q.end, time.Now().In(q.view.zone), usual)
}

func (r *reading) begin(kind, scope string) {
	r.detail.Contents = &contents{Kind: kind, Scope: scope, Entries: []object{}}
}

// add adds an entry with those of its fields that order names and that are not
// empty. Its row starts with the first.
func (r *reading) add(fields object, order ...string) {
	c, entry := r.detail.Contents, object{}
	var parts []string
	for i, name := range order {
		value := r.view.present(fields[name])
		text, isText := value.(string)
		if isText {
			text = clip(text, maxReason)
			value = text
		} else {
			text = show(value)
		}
		if absent(value) {
			continue
		}
		if entry[name] = value; i > 0 {
			text = show(name) + " " + text
		}
		parts = append(parts, text)
	}
	row := strings.Join(parts, " | ")
	if r.room -= len(row); r.room < 0 || len(c.Entries) == maxEntries {
		c.Omitted++
		return
	}
	c.Entries, c.rows = append(c.Entries, entry), append(c.rows, row)
}

func (c *contents) lines() []string {
	title := "  " + c.Kind
	if c.Scope != "" {
		title += " (" + c.Scope + ")"
	}
	if len(c.rows)+c.Omitted == 0 {
		return []string{title + ": none"}
	}
	lines := []string{title + ":"}
	for _, row := range c.rows {
		lines = append(lines, "  - "+row)
	}
	if c.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("  %d more are not shown.", c.Omitted))
	}
	return lines
}
