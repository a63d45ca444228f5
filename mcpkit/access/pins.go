package access

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gomcpkit/go-mcpkit/internal/atomicfile"
	"github.com/gomcpkit/go-mcpkit/internal/chans"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/schema"
	"github.com/gomcpkit/go-mcpkit/internal/toolname"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/registry"
)

const pinVersion = 1

// A pinFile is what has been accepted of one server. A tool that has left stays, so that its return is no change.
type pinFile struct {
	Version      int                        `json:"version"`
	Server       string                     `json:"server"`
	Instructions string                     `json:"instructions"`
	Tools        map[string]json.RawMessage `json:"tools"` // by the server's own names; nil until it has listed them
}

func (f *pinFile) pin(t *registry.Tool) {
	if f.Tools == nil { // another process may have begun the file anew
		f.Tools = map[string]json.RawMessage{}
	}
	f.Tools[t.Original] = t.JSON
}

// pins compares what servers say with what is stored. The files are the truth, since other processes may share them.
type pins struct {
	gate *Gate

	mu     sync.Mutex
	held   map[string]map[digest]*ticket // by server; a ticket that was declined stays, so that it is not put again
	faults map[string]string
}

// A change is a tool's definition, or a server's instructions, that is held back.
type change struct {
	name          string
	before, after json.RawMessage
	store         func(*pinFile)
}

func (p *pins) vet(l *mcpkit.Listing, policy *policy) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held == nil {
		p.held, p.faults = map[string]map[digest]*ticket{}, map[string]string{}
	}
	var changes []change
	if policy.pin && !l.InProcess && (l.Tools != nil || l.Instructions != "") {
		file, err := p.trusted(l)
		if err == nil {
			changes = holdBack(l, file, policy.deny)
			delete(p.faults, l.Server)
		} else if l.Tools, l.Instructions = nil, ""; p.faults[l.Server] != err.Error() {
			p.faults[l.Server] = err.Error()
			p.gate.alert(fmt.Errorf("the tools of %q are held back, since its pins cannot be used: %w", l.Server, err))
		}
	}
	p.ask(l.Server, changes)
}

// trusted returns a server's pins, to which it adds what is seen for the first time.
func (p *pins) trusted(l *mcpkit.Listing) (*pinFile, error) {
	file, err := p.read(l.Server)
	isNew := errors.Is(err, fs.ErrNotExist)
	if isNew {
		file = &pinFile{Version: pinVersion, Server: l.Server, Instructions: l.Instructions}
	} else if err != nil || file.Tools != nil || l.Tools == nil {
		return file, err
	}
	if l.Tools != nil {
		file.Tools = map[string]json.RawMessage{}
	}
	for _, t := range slices.Backward(l.Tools) { // of two with one name the first counts
		file.pin(t)
	}
	return file, p.write(file)
}

func holdBack(l *mcpkit.Listing, file *pinFile, denied rules) (changes []change) {
	if text := l.Instructions; text != "" && text != file.Instructions {
		instructions := func(text string) json.RawMessage {
			return rawjson.Object{{Key: "instructions", Value: rawjson.Quote(text)}}.JSON()
		}
		changes = append(changes, change{"", instructions(file.Instructions), instructions(text), func(f *pinFile) { f.Instructions = text }})
		l.Instructions = file.Instructions
	}
	seen := map[string]bool{}
	l.Tools = slices.DeleteFunc(l.Tools, func(t *registry.Tool) bool {
		pinned, isRepeat := file.Tools[t.Original], seen[t.Original]
		if seen[t.Original] = true; t.Original == "" || pinned != nil && essence(pinned) == essence(t.JSON) {
			return false // without a name it is the registry's to refuse
		}
		if !isRepeat && !denied.hide(t) {
			changes = append(changes, change{t.Name, pinned, t.JSON, func(f *pinFile) { f.pin(t) }})
		}
		return true
	})
	return changes
}

// essence is the same for all spellings of a definition, and for any order of what a schema treats as a set.
func essence(def json.RawMessage) digest {
	tool, _ := schema.Decode(def).(map[string]any)
	for _, key := range []string{"inputSchema", "outputSchema"} {
		if tool[key] == nil {
			continue
		}
		tool[key] = schema.Rewrite(tool[key], func(s map[string]any) any {
			for _, keyword := range []string{"required", "enum", "type"} {
				set, _ := s[keyword].([]any)
				slices.SortFunc(set, func(a, b any) int { return bytes.Compare(schema.Encode(a), schema.Encode(b)) })
			}
			return s
		})
	}
	return schema.Digest(schema.Encode(tool))
}

// ask makes a server's tickets those of its changes. One that finds no room is put when another has been decided.
func (p *pins) ask(server string, changes []change) {
	old, held := p.held[server], map[digest]*ticket{}
	ids := make([]digest, len(changes))
	for i, c := range changes {
		if ids[i] = essence(c.after); old[ids[i]] != nil {
			held[ids[i]] = old[ids[i]]
		}
	}
	for id, t := range old {
		if held[id] == nil {
			p.gate.queue.end(t, abandoned)
		}
	}
	for i, c := range changes {
		id := ids[i]
		if held[id] != nil {
			continue
		}
		t := &ticket{
			Approval: Approval{Kind: KindDefinition, Name: c.name, Server: server, Diff: diff(c.before, c.after)},
			accept:   func() error { return p.accept(server, id, c.store) },
		}
		if p.gate.queue.add(t, 0) == nil {
			held[id] = t
		}
	}
	if p.held[server] = held; len(held) == 0 {
		delete(p.held, server)
	}
}

func (p *pins) accept(server string, id digest, store func(*pinFile)) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.held[server], id) // if this fails, it is put again
	file, err := p.read(server)
	if err != nil {
		return err
	}
	store(file)
	return p.write(file)
}

// forgetDeclined has what was declined put again.
func (p *pins) forgetDeclined() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, held := range p.held {
		maps.DeleteFunc(held, func(_ digest, t *ticket) bool { return chans.IsClosed(t.ended) && t.verdict == declined })
	}
}

// path has a digest of the name, since some file systems ignore case.
func (p *pins) path(server string) string {
	sum := sha256.Sum256([]byte(server))
	return filepath.Join(p.gate.opts.StateDir, "pins", fmt.Sprintf("%s-%x.json", toolname.Join("", server), sum[:4]))
}

func (p *pins) read(server string) (*pinFile, error) {
	data, err := atomicfile.Read(p.path(server))
	if err != nil {
		return nil, err
	}
	var file pinFile
	if err = json.Unmarshal(data, &file); err != nil || file.Version != pinVersion || file.Server != server {
		return nil, fmt.Errorf("%s: %w; delete it to trust the server as it is now", p.path(server), cmp.Or(err, errors.New("it is of a later release, or damaged")))
	}
	return &file, nil
}

func (p *pins) write(file *pinFile) error {
	data, err := json.MarshalIndent(file, "", "\t")
	if err != nil {
		return err
	}
	return atomicfile.Replace(p.path(file.Server), data, 0o600)
}
