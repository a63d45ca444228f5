package config

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// reference matches $${ (an escape), ${…}, {env:V} and $V.
var reference = regexp.MustCompile(`\$\$\{|\$\{([^{}]*)\}|\{env:(\w+)\}|\$([A-Za-z_]\w*)`)

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// An Expander fills in the variables of one server's entry.
type Expander struct {
	Dir     string            // of the config file
	Env     map[string]string // looked up before the environment
	Secrets []string          // the values that it has filled in
	Err     error             // about the first variable that was not set
}

// Expand replaces the variables in s. A bare $V may be a password's own text or
// meant for a shell, so it counts only if V is set, or is all of s and in capitals.
func (e *Expander) Expand(s string) string { return e.expand(s, true) }

// ExpandArg is [Expander.Expand] for a command line, where a bare $V counts only at the start.
func (e *Expander) ExpandArg(s string) string {
	return e.expand(s, strings.HasPrefix(s, "$") && !strings.Contains(s, " "))
}

func (e *Expander) expand(s string, bare bool) string {
	return reference.ReplaceAllStringFunc(s, func(ref string) string {
		m := reference.FindStringSubmatch(ref)
		if ref == "$${" {
			return "${"
		}
		if name := m[3]; name != "" {
			if _, set := e.lookup(name); !bare || !set && (ref != s || name != strings.ToUpper(name)) {
				return ref
			}
			return e.value(name, ref)
		}
		name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(m[1]+m[2], "env:"), ":-")
		if value, ok := e.builtin(name); ok {
			return value
		}
		if id, ok := strings.CutPrefix(name, "input:"); ok { // nobody is there to be asked
			name = strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(id))
		}
		if !variableName.MatchString(name) {
			return ref
		}
		if value, _ := e.lookup(name); value == "" && hasFallback {
			return fallback
		}
		return e.value(name, ref)
	})
}

func (e *Expander) lookup(name string) (string, bool) {
	if value, ok := e.Env[name]; ok {
		return value, true
	}
	return os.LookupEnv(name)
}

func (e *Expander) value(name, ref string) string {
	value, set := e.lookup(name)
	if !set && e.Err == nil {
		e.Err = fmt.Errorf("%s needs the environment variable %s, which is not set", ref, name)
	}
	e.Secrets = append(e.Secrets, value)
	return value
}

func (e *Expander) builtin(name string) (string, bool) {
	workspace := e.Dir
	if slices.Contains([]string{".vscode", ".cursor", ".roo", ".zed", ".gemini", ".codex"}, filepath.Base(workspace)) {
		workspace = filepath.Dir(workspace)
	}
	switch name {
	case "workspaceFolder", "workspaceRoot":
		return workspace, true
	case "workspaceFolderBasename":
		return filepath.Base(workspace), true
	case "pathSeparator", "/":
		return string(filepath.Separator), true
	case "userHome":
		home, err := os.UserHomeDir()
		return home, err == nil
	}
	return "", false
}

// Path expands a file's name, and makes it absolute from the config file's folder.
func (e *Expander) Path(s string) string {
	if s = e.ExpandArg(Home(s)); s == "" || filepath.IsAbs(s) || strings.Contains(s, "://") {
		return s
	}
	return filepath.Join(e.Dir, s)
}

// Home turns a leading ~ into a variable.
func Home(s string) string {
	if s == "~" || strings.HasPrefix(s, "~/") || strings.HasPrefix(s, `~\`) {
		return "${userHome}" + s[1:]
	}
	return s
}
