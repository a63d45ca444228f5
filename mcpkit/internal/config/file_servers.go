package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// A reader finds the servers of a file, wherever its client keeps them.
type reader struct {
	*fields // the top level
	place
	name      string
	entries   []Entry
	unwrapped bool
	apart     []memberReport
}

var serverKeys = []string{"mcpServers", "servers", "mcp.servers", "mcp_servers", "context_servers"}

func (r *reader) readServers() {
	found := false
	for _, m := range r.object {
		from := source{r.place, m.Key, readInputs(r.object)}
		switch mcp := rawjson.Split(m.Value); {
		case m.Key == "mcp" && mcp.Get("servers") != nil: // VS Code's settings.json
			m.Value, from.key, from.inputs = mcp.Get("servers"), "mcp.servers", readInputs(mcp)
		case m.Key == "mcp" && r.isOpencodes():
		case m.Key == "extensions" && slices.ContainsFunc(mcp, hasAny("cmd", "uri")): // Goose's, less those that are built into it
			m.Value = slices.DeleteFunc(mcp, func(m rawjson.Member) bool { return !hasAny("cmd", "uri")(m) }).JSON()
		case !slices.Contains(serverKeys, m.Key):
			continue
		}
		found = true
		r.skip(m.Key, "inputs")
		for _, entry := range r.members(m.Key, m.Value) {
			r.add(readEntry(entry.Key, entry.Value, from))
		}
	}
	if inProjects := r.readProjects(); !found && !inProjects {
		r.readUnwrapped()
	}
}

func hasAny(keys ...string) func(rawjson.Member) bool {
	return func(m rawjson.Member) bool { return (&fields{object: rawjson.Split(m.Value)}).has(keys...) }
}

func readInputs(o rawjson.Object) map[string]rawjson.Object {
	inputs := map[string]rawjson.Object{}
	for _, item := range rawjson.Items(o.Get("inputs")) {
		input := rawjson.Split(item)
		inputs[input.String("id")] = input
	}
	return inputs
}

// members returns the entries of an object, or of a list in which each has a name, as Continue's do.
func (r *reader) members(key string, servers json.RawMessage) rawjson.Object {
	members := rawjson.Split(servers)
	for i, item := range rawjson.Items(servers) {
		entry := rawjson.Split(item)
		members = append(members, rawjson.Member{Key: cmp.Or(entry.String("name"), entry.String("uses"), fmt.Sprintf("%s[%d]", key, i)), Value: item})
	}
	if members == nil && rawjson.Kind(servers) != 'n' {
		r.fail("%s must be an object with a member for each server", key)
	}
	for _, m := range members { // a brace too early puts an entry's key here
		if rawjson.Kind(m.Value) != '{' && slices.ContainsFunc(entryRestrictions, func(name string) bool { return nearly(m.Key, name) }) && !withholdsNothing(m) {
			r.refuse(Unenforced(fmt.Sprintf("the key %q looks like a restriction, and stands among the servers: move it into an entry", key+"."+m.Key)))
		}
	}
	return slices.DeleteFunc(members, func(m rawjson.Member) bool { return isRemark(m.Key) && rawjson.Kind(m.Value) != '{' })
}

func (r *reader) add(e Entry) {
	if earlier := r.entry(e.Name); earlier != nil {
		*earlier = Entry{Name: e.Name, Fault: errors.New("it is declared twice")}
	} else {
		r.entries = append(r.entries, e)
	}
}

func (r *reader) entry(name string) *Entry {
	if i := slices.IndexFunc(r.entries, func(e Entry) bool { return e.Name == name }); i >= 0 {
		return &r.entries[i]
	}
	return nil
}

// readUnwrapped reads a file whose members are the entries, as a plugin's .mcp.json may be.
// A program's section can have a command or a url too, so in any other file it takes more than that.
func (r *reader) readUnwrapped() {
	for _, m := range r.object {
		o := rawjson.Split(m.Value)
		plainly := o.String("command") != "" && o.Get("args") != nil ||
			hasAny("command", "url")(m) && slices.Contains([]string{"stdio", "http", "streamablehttp", "sse"}, fold(o.String("type")))
		likely := strings.HasSuffix(r.name, "mcp.json") && hasAny("command", "url")(m) && !nearly(m.Key, "home") && !nearly(m.Key, "game")
		if plainly || likely {
			r.unwrapped = true
			r.skip(m.Key)
			r.add(readEntry(m.Key, m.Value, source{place: r.place}))
		}
	}
	for _, m := range r.unread() {
		holdsEntries := slices.ContainsFunc(rawjson.Split(m.Value), func(m rawjson.Member) bool { return hasAny("command")(m) && hasAny("args")(m) })
		if r.entries == nil && (strings.Contains(fold(m.Key), "server") && rawjson.Kind(m.Value) == '{' || holdsEntries) {
			r.fail(`found %q but no "mcpServers": put the servers under that key`, m.Key)
		}
	}
}

// readProjects reads the servers that Claude Code keeps for each project in ~/.claude.json.
// It takes those of the project that the program runs in or, outside all, of the only one that has any.
func (r *reader) readProjects() (found bool) {
	projects := r.object.Object("projects")
	if !slices.ContainsFunc(projects, hasAny("mcpServers")) {
		return false
	}
	var withServers []string
	for _, p := range projects {
		if !isEmpty(rawjson.Split(p.Value).Get("mcpServers")) {
			withServers = append(withServers, p.Key)
		}
	}
	folder := currentProject(projects)
	if folder == "" && len(withServers) == 1 {
		folder = withServers[0]
	}
	if others := slices.DeleteFunc(withServers, func(p string) bool { return p == folder }); len(others) > 0 {
		r.warn("the servers of other projects are left out; to have a project's, start in its folder: %s", quoteAll(others))
	}
	project := r.nested("projects").nested(folder)
	if _, servers := project.find("mcpServers"); servers != nil {
		dir, user := filepath.Clean(folder), r.entries
		r.entries = nil
		for _, entry := range r.members(project.path+"mcpServers", servers) {
			r.add(readEntry(entry.Key, entry.Value, source{place: place{dir, dir, dir}}))
		}
		r.entries = append(slices.DeleteFunc(user, func(e Entry) bool { return r.entry(e.Name) != nil }), r.entries...)
	}
	r.disable(project.lists("disabledMcpServers"))
	return true
}

// currentProject returns the nearest project at or above the working folder. The
// home is above nearly everything, so it counts only for a program that runs in it.
func currentProject(projects rawjson.Object) string {
	start, _ := os.Getwd() // without one, no project is current
	for dir := start; dir != filepath.Dir(dir) && (dir == start || !isHome(dir)); dir = filepath.Dir(dir) {
		for _, p := range projects {
			if sameFolder(p.Key, dir) {
				return p.Key
			}
		}
	}
	return ""
}
