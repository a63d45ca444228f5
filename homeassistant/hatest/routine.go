package hatest

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Scripts and automations run their Sequence, and leave a trace.

// A trace is the record of a routine's last run.
type trace struct {
	id, trigger, err string
	start            time.Time
	steps            int
	done             bool
}

func (s *Server) scriptByService(name string) *entity {
	for _, e := range s.entities {
		if e.domain() == "script" && "script."+e.uniqueID() == name {
			return e
		}
	}
	return nil
}

// run runs a script or an automation to its end.
func (s *Server) run(id, trigger string, by cause) *failure {
	e, t := s.begin(id, trigger, &by)
	if t == nil {
		return nil
	}
	return s.finish(e, t, by)
}

// begin marks a routine as running, and makes it the cause of what follows. The
// trace is nil if it does not start.
func (s *Server) begin(id, trigger string, by *cause) (Entity, *trace) {
	defer s.lock()()
	old := s.entities[id]
	if old == nil || old.Stuck || old.domain() == "script" && old.State == "on" && old.Attributes["mode"] == "single" {
		return Entity{}, nil
	}
	e, t := old.clone(), &trace{id: rand.Text(), trigger: trigger, start: time.Now()}
	e.Attributes["last_triggered"], s.traces[id] = stamp(t.start), t
	message := "started"
	if e.domain() == "script" {
		e.State = "on"
	} else if message = "triggered"; trigger != "" {
		message += " by " + trigger
	}
	s.events = append(s.events[max(0, len(s.events)-maxHistory+1):], logged{id, message, t.start, *by})
	s.storeBy(e, *by)
	if by.service != "script."+e.uniqueID() { // else that call is the first of its context
		*by = cause{user: by.user, entity: id, message: message}
	}
	return e, t
}

func (s *Server) finish(e Entity, t *trace, by cause) (err *failure) {
	if e.Lag > 0 && !s.sleep(e.Lag) {
		return &failure{codeFailed, "Home Assistant is stopping"}
	}
	steps := 0
	for _, step := range e.Sequence {
		if stopped := e.domain() == "script" && s.State(e.ID) != "on"; stopped || err != nil {
			break
		}
		data := cloneObject(step.Data)
		if steps++; step.EntityIDs != nil {
			data["entity_id"] = step.EntityIDs
		}
		_, _, err = s.perform(step.Service, cloneObject(data), false, by)
	}
	defer s.lock()()
	if t.steps, t.done = steps, true; err != nil {
		t.err = err.Message
	}
	if now := s.entities[e.ID]; now != nil && e.domain() == "script" && s.traces[e.ID] == t {
		next := now.Entity
		next.State = "off"
		s.storeBy(next, by)
	}
	return err
}

// startAll is script.turn_on, which neither waits nor tells of a failure, and
// automation.trigger, which waits.
func (s *Server) startAll(call Call, by cause) {
	s.mu.Lock()
	targets := s.targets(call)
	s.mu.Unlock()
	for _, target := range targets {
		by := by
		switch e, t := s.begin(target.ID, "", &by); {
		case t == nil:
		case e.domain() == "script" && e.Lag > 0:
			s.wg.Go(func() { _ = s.finish(e, t, by) })
		default:
			_ = s.finish(e, t, by)
		}
	}
}

// descriptions lists the services by domain. Only those of scripts have their fields.
func (s *Server) descriptions() map[string]object {
	all := map[string]object{}
	add := func(service string, description object) {
		domain, name := split(service)
		if all[domain] == nil {
			all[domain] = object{}
		}
		all[domain][name] = description
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(services)), slices.Collect(maps.Keys(s.handlers))) {
		add(name, object{"fields": object{}})
	}
	for _, e := range s.entities {
		if e.domain() == "script" {
			add("script."+e.uniqueID(), object{"name": e.name(), "description": "", "fields": cloneObject(e.Fields), "response": object{"optional": true}})
		}
	}
	return all
}

// stepNames are a routine's steps as its definition and its traces call them.
func (e *Entity) stepNames() (key, path string) {
	if e.domain() == "script" {
		return "sequence", "sequence"
	}
	return "actions", "action"
}

func (s *Server) definition(id string) (any, *failure) {
	e := s.entities[id]
	if e == nil {
		return nil, &failure{codeNotFound, "Entity not found"}
	}
	steps := []object{}
	for _, call := range e.Sequence {
		step := object{"action": call.Service}
		if call.EntityIDs != nil {
			step["target"] = object{"entity_id": call.EntityIDs}
		}
		if call.Data != nil {
			step["data"] = call.Data
		}
		steps = append(steps, step)
	}
	key, _ := e.stepNames()
	config := object{"alias": e.name(), key: steps}
	if e.Trigger != "" {
		config["triggers"] = []object{{"trigger": "state", "entity_id": e.Trigger, "to": "on"}}
	}
	return object{"config": config}, nil
}

// tracesOf returns a routine's last trace, if it has one.
func (s *Server) tracesOf(domain, item string) []object {
	for id, t := range s.traces {
		e := s.entities[id]
		if e == nil || e.domain() != domain || e.uniqueID() != item && e.Attributes["id"] != item {
			continue
		}
		steps := object{}
		wire := object{"run_id": t.id, "domain": domain, "item_id": item, "timestamp": object{"start": stamp(t.start)}, "state": "running", "trace": steps}
		add := func(path string) object {
			step := object{"path": path, "timestamp": stamp(t.start.Add(time.Duration(len(steps)) * time.Microsecond))}
			steps[path], wire["last_step"] = []object{step}, path
			return step
		}
		if t.trigger != "" {
			wire["trigger"] = t.trigger
			add("trigger/0")
		}
		if t.done {
			wire["state"], wire["script_execution"] = "stopped", "finished"
		}
		_, path := e.stepNames()
		for i := range t.steps {
			if step := add(fmt.Sprint(path, "/", i)); t.err != "" && i == t.steps-1 {
				step["error"], wire["error"], wire["script_execution"] = t.err, t.err, "error"
			}
		}
		return []object{wire}
	}
	return []object{}
}
