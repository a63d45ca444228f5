package vision

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gomcpkit/go-mcpkit/internal/atomicfile"
)

const stateVersion = 1

var errNotSaved = errors.New("the change could not be saved")

// A state holds the fields that were changed at run time, and what each
// overrode. So a flag or config file that is edited later wins again.
type state struct {
	Version  int     `json:"version"`
	Config   members `json:"config"`
	Overrode members `json:"overrode"`
}

type members map[string]json.RawMessage

func membersOf(s *settings) (m members) {
	data, _ := json.Marshal(s.SchedulerOptions) // plain data: neither can fail
	_ = json.Unmarshal(data, &m)
	return m
}

// loadState returns initial with the saved changes applied.
func loadState(initial *settings) (*settings, error) {
	if initial.StateFile == "" {
		return initial, nil
	}
	data, err := os.ReadFile(initial.StateFile)
	if errors.Is(err, fs.ErrNotExist) {
		return initial, nil
	} else if err != nil {
		return nil, err
	}
	s, err := applyState(initial, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; mend or remove the file", initial.StateFile, err)
	}
	return s, nil
}

func applyState(initial *settings, data []byte) (*settings, error) {
	var saved state
	if err := json.Unmarshal(data, &saved); err != nil {
		return nil, err
	}
	if saved.Version != stateVersion {
		return nil, fmt.Errorf("its format is version %d, and this program reads version %d", saved.Version, stateVersion)
	}
	for name, given := range membersOf(initial) {
		if !bytes.Equal(canonical(name, saved.Overrode[name]), canonical(name, given)) {
			delete(saved.Config, name)
		}
	}
	opts := initial.clone()
	changes, _ := json.Marshal(saved.Config) // it was JSON a moment ago
	if err := opts.UnmarshalJSON(changes); err != nil {
		return nil, err
	}
	return initial.revised(opts)
}

// canonical returns a member's value in a form that differs only if the user
// changed it. A release that improves the default rule is no such change.
func canonical(name string, value json.RawMessage) []byte {
	var o SchedulerOptions
	data, _ := json.Marshal(members{name: value}) // compacts it
	if name == "rules" && o.UnmarshalJSON(data) == nil {
		for i, r := range o.Rules {
			o.Rules[i] = withTodaysDefault(r)
		}
		data, _ = o.MarshalJSON() // plain data
	}
	return data
}

func saveState(initial, current *settings) error {
	if initial.StateFile == "" {
		return nil
	}
	saved := state{stateVersion, membersOf(current), membersOf(initial)}
	for name, value := range saved.Config {
		if bytes.Equal(value, saved.Overrode[name]) {
			delete(saved.Config, name)
			delete(saved.Overrode, name)
		}
	}
	data, err := json.MarshalIndent(saved, "", "  ")
	if err == nil {
		err = atomicfile.Replace(initial.StateFile, append(data, '\n'), 0o600)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errNotSaved, err)
	}
	return nil
}
