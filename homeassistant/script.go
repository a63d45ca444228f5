package homeassistant

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// A script is an entity and also a service. The service keeps its first name,
// the registry's unique id, when the entity is renamed.

// A scriptService is Home Assistant's description of one script.
type scriptService struct {
	Name        string
	Description string
	Fields      map[string]scriptField
}

type scriptField struct{}

// isScript reports whether a service is one script's own.
func isScript(service string) bool {
	name, ok := strings.CutPrefix(service, "script.")
	return ok && !slices.Contains([]string{"turn_on", "turn_off", "toggle", "reload"}, name)
}

// scriptServices describes the scripts, by the names of their services.
func (c *Client) scriptServices(ctx context.Context) (map[string]scriptService, error) {
	if n := c.live(); n != nil {
		var all struct{ Script map[string]scriptService }
		err := n.do(ctx, object{"type": "get_services"}, &all)
		return all.Script, err
	}
	var all []struct {
		Domain   string
		Services json.RawMessage
	}
	var scripts map[string]scriptService
	err := c.rest(ctx, http.MethodGet, "services", nil, &all)
	for _, d := range all {
		if d.Domain == "script" {
			err = json.Unmarshal(d.Services, &scripts)
		}
	}
	return scripts, err
}

// serviceOf returns the name of a script's service within its domain, or "".
// Without the registry, only a title that no other service has tells it.
func serviceOf(script *record, services map[string]scriptService) (found string) {
	if script.entry != nil && script.entry.script != "" {
		return script.entry.script
	}
	for name, s := range services {
		if isScript("script."+name) && s.Name == script.name {
			if found != "" {
				return ""
			}
			found = name
		}
	}
	return found
}
