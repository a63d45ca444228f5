package config

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// readEnv leaves the entry's own variables in vars.env, where its other fields can use them.
func readEnv(f *fields, vars *expander) {
	vars.env = map[string]string{}
	if path := vars.resolve(vars.arg(f.text("envFile"))); path != "" {
		readEnvFile(path, vars)
	}
	env := maps.Clone(vars.env)
	key, passed := f.items("env_vars", "env_keys")
	for _, item := range passed {
		if table := rawjson.Split(item); table != nil {
			if item = table.Get("name"); item == nil || table.String("source") == "remote" {
				f.fail(`each table in %s needs a name, and the source "local"`, key)
			}
		}
		name := strings.TrimSpace(f.scalar(key, item))
		if value, set := os.LookupEnv(name); set {
			env[name] = value
		}
	}
	f.table(env, vars.value, "env", "environment", "envs")
	vars.env = env
}

// literally has values read as they stand. The dotenv libraries follow the shell,
// and so take the $ of a password or the \ of a Windows path for their own.
var literally = ini.LoadOptions{IgnoreContinuation: true, SpaceBeforeInlineComment: true, UnescapeValueDoubleQuotes: true}

func readEnvFile(path string, vars *expander) {
	data, err := readText(path)
	if err != nil {
		vars.fail("envFile: %v", err)
		return
	}
	file, err := ini.LoadSources(literally, append(data, '\n'))
	if bad, ok := errors.AsType[ini.ErrDelimiterNotFound](err); ok { // the parser's errors quote the file
		line := slices.IndexFunc(strings.Split(string(data), "\n"), func(line string) bool { return strings.TrimSpace(line) == strings.TrimSpace(bad.Line) })
		vars.fail("envFile %s: line %d is not of the form NAME=value", path, line+1)
		return
	} else if err != nil || len(file.Sections()) > 1 {
		vars.fail("envFile %s is not made of NAME=value lines: is a closing quote missing?", path)
		return
	}
	for _, key := range file.Section("").Keys() {
		name := key.Name()
		if exported, ok := strings.CutPrefix(strings.Join(strings.Fields(name), " "), "export "); ok {
			name = exported
		}
		if last := key.Comment[strings.LastIndex(key.Comment, "\n")+1:]; strings.HasPrefix(strings.TrimSpace(last), ";") {
			vars.fail(`envFile %s: the ";" at %s could start a comment: put the value in double quotes, or write a comment with "#"`, path, name)
		}
		value := vars.fillKnown(key.Value())
		if strings.HasPrefix(value, "-----BEGIN ") { // a key on one line
			value = strings.ReplaceAll(value, `\n`, "\n")
		}
		vars.env[name] = value
	}
}

// fillKnown replaces a ${V} that is set, and a $V that the file has set. All else
// stays, since other programs share the file and have variables of their own.
func (e *expander) fillKnown(s string) string {
	return reference.ReplaceAllStringFunc(s, func(ref string) string {
		m := reference.FindStringSubmatch(ref)
		name, _, hasFallback := strings.Cut(m[1], ":-")
		if _, set := e.lookup(name); set || hasFallback {
			return e.braced(m[1], ref)
		}
		if value, set := e.env[m[3]]; set {
			return value
		}
		return ref
	})
}
