package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

var (
	// reference matches $${ (an escape), ${…}, {env:V}, $V, ${{ secrets.V }} and {file:…}.
	reference    = regexp.MustCompile(`\$\$\{|\$\{([^{}]*)\}|\{env:(\w+)\}|\$([A-Za-z_]\w*)|\$\{\{ *secrets\.(\w+) *\}\}|\{file:([^{}]+)\}`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	prompted     = regexp.MustCompile(`^(?:input:|user_config\.)(.+)`)
	nonWord      = regexp.MustCompile(`\W`)
)

// A source is what the entries of one part of a file have in common.
type source struct {
	place
	key    string                    // under which the file has them
	inputs map[string]rawjson.Object // VS Code's prompts, by id
}

// An expander fills in the variables of one server's entry.
type expander struct {
	*report
	source
	env     map[string]string // looked up before the environment
	secrets []string          // the values that it has filled in
}

// value replaces the variables in s. A bare $V may be a password's own text or
// meant for a shell, so it counts only if V is set, or is all of s and in capitals.
func (e *expander) value(s string) string { return e.expand(s, true) }

// arg is value for a command line or a path, where ~ is the home and a bare $V counts only at the start.
func (e *expander) arg(s string) string {
	bare := strings.HasPrefix(s, "$") && !strings.Contains(s, " ")
	if s == "~" || strings.HasPrefix(s, "~/") || strings.HasPrefix(s, `~\`) {
		s, bare = "${userHome}"+s[1:], !strings.Contains(s, " ")
	}
	return e.expand(s, bare)
}

// besideFile expands a path or a URI, and makes a path absolute from the file's own folder.
func (e *expander) besideFile(s string) string {
	if s = e.arg(s); s == "" || filepath.IsAbs(s) || strings.Contains(s, "://") {
		return s
	}
	return filepath.Join(e.dir, s)
}

func (e *expander) expand(s string, bare bool) string {
	return reference.ReplaceAllStringFunc(s, func(ref string) string {
		m := reference.FindStringSubmatch(ref)
		switch name, file := m[3], m[5]; {
		case ref == "$${":
			return "${"
		case file != "" && e.key == "mcp": // only opencode gives it a meaning
			return e.content(file)
		case name != "":
			if _, set := e.lookup(name); !bare || !set && (ref != s || name != strings.ToUpper(name)) {
				return ref
			}
			return e.variable(name, ref)
		}
		return e.braced(m[1]+m[2]+m[4], ref)
	})
}

// braced returns what ref, which holds inner in braces, stands for.
func (e *expander) braced(inner, ref string) string {
	name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(inner, "env:"), ":-")
	if value, ok := e.builtin(name); ok {
		return value
	}
	if m := prompted.FindStringSubmatch(name); m != nil { // nobody is there to be asked
		name = strings.ToUpper(nonWord.ReplaceAllString(m[1], "_"))
		if _, set := e.lookup(name); !set && e.inputs[m[1]].Get("default") != nil {
			return e.inputDefault(e.inputs[m[1]])
		}
	} else if strings.HasPrefix(name, "config:") || strings.HasPrefix(name, "command:") {
		e.fail("only VS Code can fill in %s: write the value, or an environment variable", ref)
	}
	if !variableName.MatchString(name) {
		return ref
	}
	if value, _ := e.lookup(name); value == "" && hasFallback {
		return fallback
	}
	return e.variable(name, ref)
}

func (e *expander) inputDefault(input rawjson.Object) string {
	inputs := e.inputs
	defer func() { e.inputs = inputs }()
	e.inputs = nil // a default that names an input must not go round in circles
	value := e.expand((&fields{report: e.report}).scalar("an input's default", input.Get("default")), false)
	if input.Bool("password") {
		e.secrets = append(e.secrets, value)
	}
	return value
}

func (e *expander) content(path string) string {
	data, err := readText(e.besideFile(strings.TrimSpace(path)))
	if err != nil {
		e.fail("{file:%s}: %v", path, err)
	}
	value := strings.TrimSpace(string(data))
	e.secrets = append(e.secrets, value)
	return value
}

func (e *expander) lookup(name string) (string, bool) {
	if value, ok := e.env[name]; ok {
		return value, true
	}
	return os.LookupEnv(name)
}

func (e *expander) variable(name, ref string) string {
	value, set := e.lookup(name)
	if !set {
		e.fail("%s needs the environment variable %s, which is not set", ref, name)
	}
	e.secrets = append(e.secrets, value)
	return value
}

// builtin returns a variable that a client would supply itself.
func (e *expander) builtin(name string) (string, bool) {
	switch name {
	case "workspaceFolder", "workspaceRoot":
		return e.workspace, true
	case "workspaceFolderBasename":
		return filepath.Base(e.workspace), true
	case "pathSeparator", "/":
		return string(filepath.Separator), true
	case "userHome":
		home, err := os.UserHomeDir()
		return home, err == nil
	case "CLAUDE_PLUGIN_ROOT", "extensionPath":
		return e.unlessSet(name, e.workspace), true
	case "CLAUDE_PROJECT_DIR", "workspacePath", "cwd":
		return e.unlessSet(name, e.startFolder()), true
	}
	return "", false
}

func (e *expander) unlessSet(name, otherwise string) string {
	if value, _ := e.lookup(name); value != "" {
		return value
	}
	return otherwise
}

// Expand fills in the ${variables} of all the strings in a section of the file at path.
func Expand(path string, section json.RawMessage) (json.RawMessage, error) {
	e := &expander{report: new(report), source: source{place: placeOf(path)}}
	section = e.everywhere(section)
	return section, e.err
}

func (e *expander) everywhere(value json.RawMessage) json.RawMessage {
	switch rawjson.Kind(value) {
	case '"':
		return rawjson.Quote(e.value(rawjson.String(value)))
	case '[':
		items := rawjson.Items(value)
		for i := range items {
			items[i] = e.everywhere(items[i])
		}
		return rawjson.Array(items)
	case '{':
		members := rawjson.Split(value)
		for i := range members {
			members[i].Value = e.everywhere(members[i].Value)
		}
		return members.JSON()
	}
	return value
}
