package home

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/homeassistant"
)

// TestSweep does, with an ordinary token, every action that ha_get advertises
// for every entity, twice. It holds each outcome to states that it reads over
// REST, by rules that share nothing with the package.
func TestSweep(t *testing.T) {
	genuine := realBackend(t)
	for name, b := range map[string]*backend{"real": genuine, "fake": fakeBackend(t, genuine)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, session := b.open(t, homeassistant.Config{
				Policy: homeassistant.Policy{AllowSensitive: []string{"*"}}, Options: homeassistant.Options{ConfirmTimeout: 12 * time.Second},
			})
			s := &sweep{t: t, backend: b, session: session, outcomes: map[string]int{}, acted: map[string]bool{}}
			var alone sync.WaitGroup
			var entangled []string
			for _, e := range b.states(t) {
				if e.Attributes["entity_id"] != nil || actsOnOthers.MatchString(e.ID) {
					entangled = append(entangled, e.ID)
				} else {
					alone.Go(func() { s.entity(e.ID) })
				}
			}
			alone.Wait()
			for _, id := range entangled {
				s.entity(id)
			}
			t.Logf("outcomes %v, with a confirmed action in %d domains", s.outcomes, len(s.acted))
			for domain := range strings.FieldsSeq(operable) {
				if !s.acted[domain] {
					t.Errorf("nothing was confirmed in the domain %s", domain)
				}
			}
		})
	}
}

// operable leaves out update, which needs an administrator: see testAdministrator.
const operable = `alarm_control_panel automation button calendar camera climate counter cover date datetime fan humidifier
	input_boolean input_button input_datetime input_number input_select input_text lawn_mower light lock media_player notify
	number remote scene script select siren switch text time timer todo vacuum valve water_heater`

var actsOnOthers = regexp.MustCompile(`^(script|automation)\.|buzzer|bulb|^input_boolean\.`)

// shortfalls are the calls that the demo cannot carry out, or that show in no
// state. Any other must end as confirmed or already.
var shortfalls = map[string]string{
	`^vacuum.* (locate|clean_spot|clean_area)$|^remote.* send_command$|^camera.* turn_off$|^switch.decorative`: "unknown",
	`^(vacuum|lawn_mower).* dock$|^script.slow run$`:                                                           "pending",
	`^media_player.browse search_media$`:                                                                       "failed",  // it searches only within a folder
	`^media_player.group (play_media|join|unjoin)$`:                                                            "failed",  // it claims more than it implements
	`^media_player.lounge_room previous$`:                                                                      "pending", // the second time it is at its first episode
	`^lock.poorly_installed_door lock$|^script.(broken|slow) run$|^text.text_with.* clear$`:                    "failed",
}

type sweep struct {
	t       *testing.T
	backend *backend
	session *mcp.ClientSession

	mu       sync.Mutex
	outcomes map[string]int
	acted    map[string]bool
}

func (s *sweep) call(tool string, args object, out any) {
	res, err := s.session.CallTool(s.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err == nil {
		data, _ := json.Marshal(res.StructuredContent)
		err = json.Unmarshal(data, out)
	}
	if err != nil {
		s.t.Errorf("%s %v: %v", tool, args, err)
	}
}

func (s *sweep) entity(id string) {
	var got struct{ Entities []struct{ Actions []string } }
	if s.call("ha_get", object{"targets": id}, &got); len(got.Entities) != 1 {
		s.t.Errorf("%s is not known", id)
		return
	}
	for _, advertised := range got.Entities[0].Actions {
		action, takes, _ := strings.Cut(strings.TrimSuffix(advertised, ")"), "(")
		if strings.HasPrefix(id, "group.") {
			continue
		}
		// Most of a player's actions show only while it plays.
		if strings.HasPrefix(id, "media_player.") && action != "turn_on" && action != "play" {
			request(s.t, s.backend.URL+"/api/services/media_player/media_play", s.backend.userToken, `{"entity_id":"`+id+`"}`)
			time.Sleep(100 * time.Millisecond)
		}
		if strings.HasPrefix(id, "timer.") && action != "start" {
			request(s.t, s.backend.URL+"/api/services/timer/start", s.backend.userToken, `{"entity_id":"`+id+`"}`)
			time.Sleep(100 * time.Millisecond)
		}
		for _, params := range variants(id, action, takes) {
			s.try(id, action, params)
			s.try(id, action, params)
		}
	}
}

func (s *sweep) try(id, action string, params object) {
	before := s.backend.look(s.t, id)
	var got struct {
		Results []homeassistant.Result
		Error   string
	}
	if s.call("ha_control", object{"targets": id, "action": action, "params": params}, &got); len(got.Results) != 1 {
		s.t.Errorf("%s %s %v: %s", id, action, params, got.Error)
		return
	}
	result, after := got.Results[0], s.backend.look(s.t, id)
	reached, changed := arrived(action, params, before, after), !after.same(before)
	var truthful bool
	switch result.Outcome {
	case homeassistant.Confirmed:
		truthful = reached && (changed || action == "search_media" && result.Response != nil)
	case homeassistant.Already:
		truthful = reached && arrived(action, params, before, before)
	case homeassistant.Failed:
		truthful = !reached || !changed || after.domain() == "script"
	case homeassistant.Pending:
		truthful = !reached || after.domain() == "script" && after.State == "on"
	default:
		truthful = true // it claims nothing
	}
	expected := result.Outcome == homeassistant.Confirmed || result.Outcome == homeassistant.Already
	for pattern, outcomes := range shortfalls {
		expected = expected || strings.Contains(outcomes, string(result.Outcome)) && regexp.MustCompile(pattern).MatchString(id+" "+action)
	}
	if result.Outcome != homeassistant.Confirmed && result.Outcome != homeassistant.Already {
		s.t.Log(action, result)
	}
	if !truthful || !expected {
		s.t.Errorf("%s %v (truthful: %v)\n%s\nbefore: %+v\nafter:  %+v", action, params, truthful, result, before, after)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outcomes[string(result.Outcome)]++; result.Outcome == homeassistant.Confirmed {
		s.acted[after.domain()] = true
	}
}

var (
	numberRange = regexp.MustCompile(`^(-?[\d.]+)(?:-| to )([\d.]+)$`)
	// given are values for the params that are not advertised with a range or a choice.
	given = object{
		"code": "1234", "color_name": "teal", "rgb_color": []any{255, 40, 0}, "value": "abc", "date": "2031-02-03", "time": "04:05:06",
		"datetime": "2031-02-03 04:05:06", "duration": 120, "command": "menu", "message": "hello", "item": "Soap", "summary": "Picnic",
		"start_date_time": "2031-02-03 12:00", "search_query": "result", "media_content_id": "abc", "media_content_type": "music",
		"group_members": []any{"media_player.bedroom"}, "cleaning_area_id": "Bedroom", "rename": "Soap", "description": "unscented",
		"due_date": "2031-02-03", "due_datetime": "2031-02-03 04:05",
	}
	// together are the params that an action needs at once.
	together = map[string][]string{
		"play_media": {"media_content_id", "media_content_type"}, "create_event": {"summary", "start_date_time"}, "search_media": {"search_query"},
		"send_message": {"message"}, "send_command": {"command"}, "run": {"cups", "tea"},
	}
)

// variants returns params to try, from an action's advertised ones: each by itself, with those that it needs.
func variants(id, action, takes string) (all []object) {
	values := object{}
	for param := range strings.SplitSeq(takes, ", ") {
		name, form, _ := strings.Cut(param, " ")
		choices := strings.Split(form, "|")
		switch m := numberRange.FindStringSubmatch(form); {
		case m != nil:
			low, _ := strconv.ParseFloat(m[1], 64)
			high, _ := strconv.ParseFloat(m[2], 64)
			value := low + 0.6*(high-low)
			if high > 1 {
				value = math.Round(value/2) * 2
			}
			values[name] = value
		case form == "true|false":
			values[name] = true
		case len(choices) > 1 && form[0] != '[':
			values[name] = choices[1]
		case id == "input_datetime.wake":
			values[name] = given["time"]
		case given[name] != nil:
			values[name] = given[name]
		}
	}
	base := object{}
	for name, value := range values {
		if slices.Contains(together[action], name) || name == "item" || name == "code" {
			base[name] = value
			delete(values, name)
		}
	}
	if low, ok := values["target_temp_low"].(float64); ok {
		all = append(all, object{"target_temp_low": low - 4, "target_temp_high": low})
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if together[action] == nil && !slices.Contains([]string{"transition", "target_temp_low", "target_temp_high"}, name) && (name != "hvac_mode" || action != "set_temperature") {
			params := maps.Clone(base)
			params[name] = values[name]
			all = append(all, params)
		}
	}
	if all == nil || slices.Contains([]string{"turn_on", "volume_up", "volume_down", "increase_speed", "decrease_speed"}, action) {
		all = append([]object{base}, all...)
	}
	return all
}

// A snapshot is an entity as REST has it, with its members and its items.
type snapshot struct {
	ID         string `json:"entity_id"`
	State      string
	Changed    string `json:"last_changed"` // a lock that is locked again goes through "locking"
	Attributes object
	Members    []snapshot
	Items      []object
}

func (e snapshot) domain() string { return strings.Split(e.ID, ".")[0] }

func (e snapshot) number(name string) float64 {
	n, _ := strconv.ParseFloat(fmt.Sprint(cmp.Or(e.Attributes[name], any(e.State))), 64)
	return n
}

func (e snapshot) same(other snapshot) bool { return reflect.DeepEqual(e, other) }

func (b *backend) states(t *testing.T) (all []snapshot) {
	_, text := request(t, b.URL+"/api/states", b.token, "")
	check(t, json.Unmarshal([]byte(text), &all))
	return all
}

func (b *backend) look(t *testing.T, id string) (e snapshot) {
	_, text := request(t, b.URL+"/api/states/"+id, b.token, "")
	check(t, json.Unmarshal([]byte(text), &e))
	delete(e.Attributes, "media_position") // it runs on by itself
	if members, ok := e.Attributes["entity_id"].([]any); ok && e.domain() != "scene" {
		for _, member := range members {
			e.Members = append(e.Members, b.look(t, member.(string)))
		}
	}
	if query := map[string][2]string{"todo": {"get_items", ``}, "calendar": {"get_events", `,"duration":{"days":4000}`}}[e.domain()]; query[0] != "" {
		var answer struct {
			Response map[string]struct{ Items, Events []object } `json:"service_response"`
		}
		_, text := request(t, b.URL+"/api/services/"+e.domain()+"/"+query[0]+"?return_response", b.token, `{"entity_id":"`+id+`"`+query[1]+`}`)
		check(t, json.Unmarshal([]byte(text), &answer))
		e.Items = slices.Concat(answer.Response[id].Items, answer.Response[id].Events)
	}
	return e
}
