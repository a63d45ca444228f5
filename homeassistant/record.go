package homeassistant

import (
	"cmp"
	"strings"
	"time"
)

// A record is one version of an entity. It is replaced and never modified, so
// readers need no lock and no copy.
type record struct {
	id, state        string
	attrs            object
	changed, updated time.Time
	*label
}

func (r *record) domain() string {
	domain, _, _ := strings.Cut(r.id, ".")
	return domain
}

func (r *record) text(attribute string) string {
	s, _ := r.attrs[attribute].(string)
	return s
}

func (r *record) number(attribute string) (float64, bool) {
	n, ok := r.attrs[attribute].(float64)
	return n, ok
}

func (r *record) list(attribute string) (items []string) {
	values, _ := r.attrs[attribute].([]any)
	for _, v := range values {
		if s, ok := v.(string); ok {
			items = append(items, s)
		}
	}
	return items
}

// members lists what a group or a scene acts on, as far as it says.
func (r *record) members() []string {
	return append(r.list("entity_id"), r.list("group_entities")...)
}

// isGroup reports whether r stands for its members.
func (r *record) isGroup() bool {
	return !r.kind().apart && (r.attrs["entity_id"] != nil || r.attrs["group_entities"] != nil) && len(r.members()) > 0
}

// leaves returns the members of a group, and of the groups among them, and
// counts those that do not exist.
func (r *record) leaves(lookUp func(string) *record) (found []*record, missing int) {
	seen := map[string]bool{r.id: true}
	for queue := r.members(); len(queue) > 0; queue = queue[1:] {
		id := strings.ToLower(queue[0])
		switch m := lookUp(id); {
		case seen[id]:
		case m == nil:
			missing++
		case m.isGroup():
			queue = append(queue, m.members()...)
		default:
			found = append(found, m)
		}
		seen[id] = true
	}
	return found, missing
}

// shownState is the state with its unit, unless it is a password.
func (r *record) shownState() string {
	if r.showsSecret() {
		return concealed
	}
	if _, numeric := toNumber(r.state); numeric {
		return clip(strings.TrimSpace(r.state+" "+r.text("unit_of_measurement")), maxValue)
	}
	return cmp.Or(clip(r.state, 255), `""`) // Home Assistant's own limit
}

// secret reports whether r's states, past ones too, are passwords.
func (r *record) secret() bool { return r.text("mode") == "password" }

func (r *record) showsSecret() bool { return r.secret() && r.state != "unavailable" }
