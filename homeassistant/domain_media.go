package homeassistant

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

const maxMediaFound = 10

func init() {
	silent := states{"paused", "idle", "off", "standby"} // a live stream stops in place of pausing
	stepVolume := func(name string, sign float64) action {
		return action{name: name, feature: 4 | 1024, relative: true, params: []param{param{name: "volume_step", high: 1}.optional(4)}, adjust: adjustVolumeStep(sign)}
	}
	skip := func(name string, feature int) action {
		return action{name: name, service: "media_" + name + "_track", aliases: []string{name + "_track"}, feature: feature, marker: "media_title", adjust: adjustTrack}
	}
	query, classes := freeText("search_query"), param{name: "media_filter_classes", kind: kindList, like: "artist|album|track|playlist|…"}
	define("media_player", domain{
		kinds: "music speaker audio radio 播放器 音乐", toggle: flipsPower, exposed: always, blindIn: states{"off"}, queries: []string{"search_media"},
		states: states{"off", "on", "idle", "playing", "paused", "standby", "buffering"},
		actions: []action{
			{name: "turn_on", feature: 128, notIn: states{"standby", "off", "unknown"}},
			{name: "turn_off", feature: 256, in: states{"off", "standby"}},
			{name: "play", service: "media_play", aliases: []string{"resume"}, feature: 16384, in: states{"playing"}, moving: states{"buffering"}},
			{name: "pause", service: "media_pause", feature: 1, in: silent},
			{name: "stop", service: "media_stop", feature: 4096, in: silent},
			skip("next", 32),
			skip("previous", 16),
			setting("set_volume", 4, param{name: "volume_level", required: true, observed: "volume_level", high: 1, tolerance: volumeTolerance}).calls("volume_set"),
			stepVolume("volume_up", 1),
			stepVolume("volume_down", -1),
			{name: "mute", service: "volume_mute", feature: 8, fixed: object{"is_volume_muted": true}, params: []param{flag("is_volume_muted", "").optional(0)}, adjust: expectMute},
			{name: "unmute", service: "volume_mute", feature: 8, fixed: object{"is_volume_muted": false}, adjust: expectMute},
			setting("select_source", 2048, choice("source", "source", "source_list")),
			setting("select_sound_mode", 65536, choice("sound_mode", "sound_mode", "sound_mode_list")),
			setting("shuffle_set", 32768, flag("shuffle", "shuffle")),
			setting("repeat_set", 262144, oneOf("repeat", "off", "one", "all")),
			{name: "search_media", feature: searches, params: []param{query, classes, freeText("media_content_id").optional(0)}, repeatable: true, adjust: adjustSearch},
			{name: "play_media", feature: 512, in: states{"playing"}, moving: states{"buffering"}, adjust: adjustPlayMedia, prepare: findMedia, params: []param{
				freeText("media_content_id").optional(0), freeText("media_content_type").optional(0), query.optional(searches), classes.optional(searches),
				param{name: "enqueue", kind: kindText, among: []string{"play", "next", "add", "replace"}}.optional(2097152), flag("announce", "").optional(1048576),
			}},
			{name: "join", feature: 524288, params: []param{{name: "group_members", kind: kindList, like: "ids", required: true}}, adjust: adjustJoin},
			{name: "unjoin", feature: 524288, adjust: expect("group_members", func(v any) bool { members, _ := v.([]any); return len(members) <= 1 })},
		},
	})

	// Many remotes have one power code, so nothing is repeatable.
	define("remote", domain{kinds: "遥控器", states: onOff, toggle: flipsPower, actions: []action{
		{name: "turn_on", in: states{"on"}, params: []param{choice("activity", "current_activity", "activity_list").optional(4)}},
		{name: "turn_off", in: states{"off"}},
		{name: "send_command", params: []param{
			{name: "command", kind: kindList, required: true}, freeText("device").optional(0),
			{name: "num_repeats", kind: kindWhole, low: 1, high: 50}, {name: "delay_secs", high: 10, quiet: true}, {name: "hold_secs", high: 10, quiet: true},
		}},
	}})
}

const (
	searches        = 4194304 // the feature
	volumeTolerance = 0.011
)

func expectMute(p *plan) error {
	p.goal["is_volume_muted"] = equals(p.data["is_volume_muted"])
	return nil
}

func adjustTrack(p *plan) error {
	if p.before.text("media_title") == "" {
		clear(p.goal)
	}
	return nil
}

func adjustVolumeStep(sign float64) func(*plan) error {
	return func(p *plan) error {
		from, known := p.before.number("volume_level")
		step, given := p.data["volume_step"].(float64)
		switch {
		case given && !known:
			return errors.New("it shows no volume now to step from")
		case given:
			to := p.expectStep("volume_level", from, sign*step, 0, 1, volumeTolerance)
			p.service, p.data = p.before.domain()+".volume_set", object{"entity_id": p.before.id, "volume_level": to}
		case known && from == max(sign, 0):
			p.expectStep("volume_level", from, sign, 0, 1, 0)
		case known: // by a step of the player's own
			p.goal["volume_level"] = func(v any) bool {
				got, ok := toNumber(v)
				return ok && (got-from)*sign > 0
			}
		}
		return nil
	}
}

func adjustJoin(p *plan) error {
	want := p.data["group_members"].([]any)
	for _, id := range want {
		if domainOf(id.(string)) != p.before.kind() || !dotted.MatchString(id.(string)) {
			return fmt.Errorf("group_members must be the ids of players, not %s", show(id))
		}
	}
	p.goal["group_members"] = func(v any) bool {
		got, _ := v.([]any)
		return !slices.ContainsFunc(want, func(id any) bool { return !slices.Contains(got, id) })
	}
	return nil
}

// mediaFound is one player's response to a search.
type mediaFound struct {
	Result []struct {
		Title    string `json:"title"`
		Class    string `json:"media_class"`
		Type     string `json:"media_content_type"`
		ID       string `json:"media_content_id"`
		Playable bool   `json:"can_play"`
	}
}

func adjustSearch(p *plan) error {
	p.respond = func(raw json.RawMessage) any {
		var found map[string]mediaFound
		_ = json.Unmarshal(raw, &found) // then nothing was found
		items := []any{}
		for _, m := range found[p.before.id].Result {
			if m.Playable && len(items) < maxMediaFound {
				items = append(items, object{"title": show(m.Title), "media_class": m.Class, "media_content_type": m.Type, "media_content_id": m.ID})
			}
		}
		return items
	}
	return nil
}

func adjustPlayMedia(p *plan) error {
	if err := p.oneOf("search_query", "media_content_id"); err != nil {
		return err
	}
	if p.data["search_query"] == nil && (p.data["media_content_id"] == nil || p.data["media_content_type"] == nil) {
		return fmt.Errorf("give a search_query if it has one, or else an id with its type: %s", p.describe(p.before))
	}
	if p.data["announce"] == true || p.data["enqueue"] == "next" || p.data["enqueue"] == "add" {
		clear(p.goal)
		return nil
	}
	// Many players report an id of their own, so other media than before counts too.
	p.goal["media_content_id"], p.goal["media_title"] = anything, anything
	p.test = func(r *record) bool {
		id := r.text("media_content_id")
		return id == p.data["media_content_id"] || id != p.before.text("media_content_id") || r.text("media_title") != p.before.text("media_title")
	}
	return nil
}

// findMedia replaces a search with the first playable thing that it finds.
func findMedia(ctx context.Context, c *Client, p *plan) error {
	search := object{}
	for _, field := range []string{"search_query", "media_filter_classes"} {
		if p.data[field] != nil {
			search[field] = p.data[field]
			delete(p.data, field)
		}
	}
	if search["search_query"] == nil {
		return nil
	}
	var found mediaFound
	if err := c.ask(ctx, p.before, "search_media", search, &found); err != nil {
		return err
	}
	for _, m := range found.Result {
		if m.Playable {
			p.data["media_content_id"], p.data["media_content_type"] = m.ID, m.Type
			p.notes = append(p.notes, fmt.Sprintf("the search chose %q (%s)", show(m.Title), show(m.Class)))
			return nil
		}
	}
	return fmt.Errorf("its search finds nothing to play for %q", show(search["search_query"]))
}
