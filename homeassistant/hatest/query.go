package hatest

import (
	"slices"
	"strings"
)

// A user is whom a token stands for.
type user struct {
	id    string
	admin bool
}

var (
	administrator = &user{"0a000000000000000000000000000001", true}
	ordinaryUser  = &user{"0a000000000000000000000000000002", false}
)

func (c command) needsAdmin() bool {
	if c.Type == "subscribe_events" {
		return c.EventType != "state_changed" && c.EventType != "core_config_updated" && !strings.HasSuffix(c.EventType, "_registry_updated")
	}
	return strings.HasPrefix(c.Type, "homeassistant/expose") || strings.HasPrefix(c.Type, "trace/") || strings.HasSuffix(c.Type, "/config")
}

func serviceNeedsAdmin(name string) bool {
	return strings.HasPrefix(name, "update.") || strings.HasSuffix(name, ".reload") ||
		slices.Contains([]string{"homeassistant.restart", "homeassistant.stop", "recorder.get_statistics"}, name)
}

func (s *Server) config() object {
	return object{"time_zone": s.zone.String(), "version": version, "state": "RUNNING", "location_name": "Home", "unit_system": object{"temperature": "°C"}}
}

// query runs a command that is answered at once.
func (s *Server) query(c *socket, cmd command) (any, *failure) {
	if cmd.needsAdmin() && !c.user.admin {
		return nil, &failure{"unauthorized", "Unauthorized"}
	}
	switch cmd.Type {
	case "supported_features":
		c.coalesce = cmd.Features["coalesce_messages"] == 1
		return nil, nil
	case "subscribe_events":
		c.eventSubs[cmd.ID] = cmd.EventType
		return nil, nil
	case "unsubscribe_events":
		if _, ok := c.eventSubs[cmd.Subscription]; !ok && !c.entitySubs[cmd.Subscription] {
			return nil, &failure{codeNotFound, "Subscription not found."}
		}
		delete(c.eventSubs, cmd.Subscription)
		delete(c.entitySubs, cmd.Subscription)
		return nil, nil
	case "get_states":
		return s.states(), nil
	case "get_config":
		return s.config(), nil
	case "get_services":
		return s.descriptions(), nil
	case "auth/current_user":
		return object{"id": c.user.id, "is_admin": c.user.admin}, nil
	case "automation/config", "script/config":
		return s.definition(cmd.EntityID)
	case "trace/list":
		return s.tracesOf(cmd.Domain, cmd.ItemID), nil
	case "trace/get":
		if traces := s.tracesOf(cmd.Domain, cmd.ItemID); len(traces) > 0 {
			return traces[0], nil
		}
		return nil, &failure{codeNotFound, "The trace could not be found"}
	case "recorder/statistic_during_period":
		return s.statistic(cmd.StatisticID, cmd.Period.Start, cmd.Period.End), nil
	case "recorder/get_statistics_metadata":
		return s.statisticsMetadata(cmd.StatisticIDs), nil
	case "energy/get_prefs":
		if s.home.Energy == nil {
			return nil, &failure{codeNotFound, "No prefs"}
		}
		return s.home.Energy, nil
	case "config/label_registry/list":
		return wires(s.home.Labels), nil
	case "config/floor_registry/list":
		return wires(s.home.Floors), nil
	case "config/area_registry/list":
		return s.home.labelled(wires(s.home.Areas)), nil
	case "config/device_registry/list":
		return s.home.labelled(wires(s.home.Devices)), nil
	case "config/entity_registry/list":
		entries := []object{}
		for _, e := range s.entities {
			if !e.Unregistered {
				entries = append(entries, e.entry(false))
			}
		}
		return entries, nil
	case "config/entity_registry/get_entries":
		entries := object{}
		for _, id := range cmd.EntityIDs {
			entries[id] = s.entities[id].entry(true)
		}
		return entries, nil
	case "homeassistant/expose_new_entities/get":
		return object{"expose_new": true}, nil
	case "homeassistant/expose_entity/list":
		exposed := object{}
		for id, e := range s.entities {
			if e.Exposed != nil && *e.Exposed {
				exposed[id] = object{"conversation": true}
			}
		}
		return object{"exposed_entities": exposed}, nil
	}
	return nil, &failure{"unknown_command", "Unknown command."}
}
