package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// A File is what a config file says.
type File struct {
	Entries []Entry // in the order of their declaration

	root      rawjson.Object
	unread    rawjson.Object // the members that say nothing of servers, and may be a program's sections
	unwrapped bool           // the entries are members of the root
	reports   []memberReport
}

// A memberReport is about one top-level member or, with no key, about the file.
type memberReport struct {
	key string
	*report
}

// toolsets are the sections that the project's own programs read.
var toolsets = []string{"home", "game", "vision", "browser", "assistant"}

// Read reads the content of the file at path, which is absolute.
func Read(path string, data []byte) (*File, error) {
	root, err := parse(path, data)
	if err != nil {
		return nil, err
	}
	r := &reader{fields: &fields{report: new(report), object: root}, place: placeOf(path), name: strings.ToLower(filepath.Base(path))}
	r.readServers()
	r.applyRules()
	rules := fields{report: r.report, object: root.Without(serverKeys...), read: r.read} // servers from two members add up
	rules.checkRepeats(func(string) bool { return true })
	if _, refused := errors.AsType[Unenforced](r.err); r.err != nil && !refused {
		return nil, r.err
	}
	taken := slices.DeleteFunc(slices.Clone(toolsets), func(name string) bool { return !slices.Contains(r.read, name) })
	return &File{
		Entries: r.entries, root: root.Without(taken...), unread: r.unread(), unwrapped: r.unwrapped,
		reports: append(r.apart, memberReport{report: r.report}),
	}, nil
}

// Member returns a top-level member as it is written, or nil.
func (f *File) Member(name string) json.RawMessage { return f.root.Get(name) }

// guards are the keys of each section that hold something back, and so must not be lost outside it.
var guards = map[string][]string{
	"vision": {"masks", "exclude_apps"},
	"access": {"clients", "ask", "pin", "audit"},
}

// Section is [File.Member] for a program's settings. It fails if some of them
// would be lost: under a key that is misspelt, misplaced, or appears twice.
func (f *File) Section(name string) (json.RawMessage, error) {
	section := f.root.Get(name)
	for _, m := range f.unread {
		if m.Key == name {
			if string(m.Value) != string(section) {
				return nil, fmt.Errorf("%q appears twice: join the two", name)
			}
			continue
		}
		if slices.ContainsFunc(guards[name], func(key string) bool { return fold(key) == fold(m.Key) }) && !isEmpty(m.Value) {
			return nil, fmt.Errorf("found %q at the top of the file, where it would do nothing: move it into %q", m.Key, name)
		}
		settings := rawjson.Split(m.Value)
		longer := strings.HasPrefix(fold(m.Key), fold(name)) && slices.ContainsFunc(settings, func(s rawjson.Member) bool { return restrictsFile(s.Key) })
		if settings != nil && (fold(m.Key) == fold(name) || section == nil && (nearly(m.Key, name) || longer)) {
			return nil, fmt.Errorf("found %q, which is not read: did you mean %q?", m.Key, name)
		}
	}
	if err := jsonopt.CheckRepeats(section); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return section, nil
}

// TookForEntry reports whether a member was taken for a server's entry, though it could be a section.
func (f *File) TookForEntry(name string) bool {
	return f.unwrapped && f.root.Get(name) != nil && f.unread.Get(name) == nil
}

// maxNamed keeps the warning about a client's whole settings file to a line or two.
const maxNamed = 20

// Rest judges what neither the hub nor the program, which reports its sections, has read.
// Its error is about a restriction outside the entries, with which none of them may run.
func (f *File) Rest(isSection func(key string) bool) (warnings []string, err error) {
	for _, r := range f.reports {
		if r.key == "" || !isSection(r.key) {
			warnings, err = append(warnings, r.warnings...), cmp.Or(err, r.err)
		}
	}
	var ignored []string
	for _, m := range f.unread {
		switch {
		case isSection(m.Key) || slices.Contains(toolsets, m.Key):
		case restrictsFile(m.Key) && !withholdsNothing(m):
			err = cmp.Or[error](err, refuse(m.Key, fileRestrictions))
		case !isEmpty(m.Value):
			ignored = append(ignored, m.Key)
		}
	}
	if ignored != nil {
		warnings = append(warnings, "these keys are ignored: "+quoteAll(ignored))
	}
	return warnings, err
}

func quoteAll(names []string) string {
	var quoted []string
	for _, name := range names[:min(len(names), maxNamed)] {
		quoted = append(quoted, `"`+name+`"`)
	}
	text := strings.Join(quoted, ", ")
	if more := len(names) - maxNamed; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
