package homeassistant

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A list's state only counts its open items, so each change is read back.

func init() {
	item := freeText("item")
	details := []param{
		param{name: "due_date", kind: kindText, like: "YYYY-MM-DD"}.optional(16),
		param{name: "due_datetime", kind: kindText, like: "YYYY-MM-DD HH:MM"}.optional(32),
		freeText("description").optional(64),
	}
	status := param{name: "status", kind: kindText, among: []string{itemOpen, itemDone}}
	define("todo", domain{kinds: "list shopping tasks 待办 清单", exposed: always, prose: true, queries: []string{"get_items"}, read: readList, actions: []action{
		{name: "add_item", aliases: []string{"add"}, feature: 1, params: append([]param{item}, details...), prepare: onList(planAddItem)},
		{name: "update_item", feature: 4, params: append([]param{item, status, freeText("rename").optional(0)}, details...), prepare: onList(planUpdateItem)},
		{name: "complete_item", aliases: []string{"complete"}, service: "update_item", feature: 4, params: []param{item}, fixed: object{"status": itemDone}, prepare: onList(planUpdateItem)},
		{name: "remove_item", aliases: []string{"remove"}, feature: 2, params: []param{item}, prepare: onList(planRemoveItem)},
		{name: "remove_completed_items", feature: 2, prepare: onList(planRemoveDone)},
	}})
}

const itemOpen, itemDone = "needs_action", "completed"

type listItem struct{ UID, Summary, Status, Due, Description string }

func (c *Client) items(ctx context.Context, list *record) ([]listItem, error) {
	var answer struct{ Items []listItem }
	err := c.ask(ctx, list, "get_items", object{"status": []string{itemOpen, itemDone}}, &answer)
	return answer.Items, err
}

func readList(ctx context.Context, r *reading) error {
	items, err := r.client.items(ctx, r.record)
	if err != nil {
		return err
	}
	r.begin("items", "")
	slices.SortStableFunc(items, func(a, b listItem) int { return cmp.Compare(b.Status, a.Status) }) // the open ones first
	for _, item := range items {
		r.add(object{"item": item.Summary, "status": item.Status, "due": item.Due, "description": item.Description}, "item", "status", "due", "description")
	}
	return nil
}

// onList makes a plan from a list's items. change returns the goal for them.
func onList(change func(*plan, []listItem) (func([]listItem) bool, error)) func(context.Context, *Client, *plan) error {
	return func(ctx context.Context, c *Client, p *plan) error {
		if err := p.oneOf("due_date", "due_datetime"); err != nil {
			return err
		}
		if err := cmp.Or(checkDate(p, "due_date"), checkMoment(p, "due_datetime", c.currentZone(ctx))); err != nil {
			return err
		}
		items, err := c.items(ctx, p.before)
		if err != nil {
			return err
		}
		goal, err := change(p, items)
		if err != nil {
			return err
		}
		p.was, p.verify = goal(items), func(ctx context.Context) (bool, error) {
			items, err := c.items(ctx, p.before)
			return err == nil && goal(items), err
		}
		return nil
	}
}

func count[T any](items []T, ok func(T) bool) (n int) {
	for _, item := range items {
		if ok(item) {
			n++
		}
	}
	return n
}

func planAddItem(p *plan, before []listItem) (func([]listItem) bool, error) {
	text := strings.TrimSpace(p.data["item"].(string))
	same := func(item listItem) bool { return strings.EqualFold(item.Summary, text) && item.Status == itemOpen }
	had := count(before, same)
	p.notes = append(p.notes, fmt.Sprintf("item %q", show(text)))
	if had > 0 {
		p.notes = append(p.notes, "the list had it before too")
	}
	return func(now []listItem) bool { return count(now, same) > had }, nil
}

// findItem picks the item that the plan names, and has it sent by its id. Of
// several with one text it takes the first that is not yet in the wanted status.
func findItem(p *plan, items []listItem) (listItem, error) {
	text := p.data["item"].(string)
	for _, same := range []func(listItem) bool{
		func(item listItem) bool { return item.UID == text || strings.EqualFold(item.Summary, text) },
		func(item listItem) bool { return key(text) != "" && key(item.Summary) == key(text) },
	} {
		avoid := cmp.Or(p.data["status"], any(itemDone))
		i := slices.IndexFunc(items, func(item listItem) bool { return same(item) && item.Status != avoid })
		if i < 0 {
			i = slices.IndexFunc(items, same)
		}
		if i >= 0 {
			p.data["item"], p.notes = cmp.Or(items[i].UID, items[i].Summary), append(p.notes, fmt.Sprintf("item %q", show(items[i].Summary)))
			return items[i], nil
		}
	}
	var texts []string
	for _, item := range items {
		texts = append(texts, show(item.Summary))
	}
	return listItem{}, fmt.Errorf("it has no item %q; it has: %s", show(text), cmp.Or(joinSome(texts, ", ", maxChoices), "none"))
}

func planUpdateItem(p *plan, before []listItem) (func([]listItem) bool, error) {
	if len(p.data) == 2 { // the list and the item
		return nil, fmt.Errorf("say what to change: %s", p.describe(p.before))
	}
	old, err := findItem(p, before)
	given := func(field, have string) bool {
		want, ok := p.data[field].(string)
		return !ok || strings.TrimSpace(want) == strings.TrimSpace(have)
	}
	return func(now []listItem) bool {
		return slices.ContainsFunc(now, func(item listItem) bool {
			due, timed := parseMoment(show(p.data["due_datetime"]), time.UTC)
			return item.UID == old.UID && given("status", item.Status) && given("rename", item.Summary) &&
				given("description", item.Description) && given("due_date", item.Due) && (!timed || sameMoment(due)(item.Due))
		})
	}, err
}

func planRemoveItem(p *plan, before []listItem) (func([]listItem) bool, error) {
	old, err := findItem(p, before)
	return func(now []listItem) bool {
		return !slices.ContainsFunc(now, func(item listItem) bool { return item.UID == old.UID })
	}, err
}

func planRemoveDone(*plan, []listItem) (func([]listItem) bool, error) {
	return func(now []listItem) bool {
		return !slices.ContainsFunc(now, func(item listItem) bool { return item.Status == itemDone })
	}, nil
}
