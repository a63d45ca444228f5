package homeassistant

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
)

// A Config describes a client and its home, for [Open]. As JSON it is the "home"
// section of a config file; an unknown field is an error.
type Config struct {
	// Version is the format's version: 1, or absent.
	Version int `json:"version,omitempty"`
	// URL is Home Assistant's address. Without one the home is simulated.
	URL string `json:"url,omitempty"`
	// Token cannot be set from JSON, so that a config file can be shared.
	Token string `json:"-"`
	// TokenFile holds the token, unless Token does; it may start with "~/".
	// After [ErrAuth] it is read at each request, and a new token in it is used.
	TokenFile string            `json:"token_file,omitempty"`
	Lights    map[string]string `json:"lights,omitempty"` // see [HomeOptions]
	Policy    Policy            `json:"policy,omitzero"`
	Options
}

// UnmarshalJSON sets the fields that data names. Durations are strings such as "5s".
func (c *Config) UnmarshalJSON(data []byte) error { return jsonopt.Unmarshal(data, c) }

// MarshalJSON writes what UnmarshalJSON reads.
func (c Config) MarshalJSON() ([]byte, error) { return jsonopt.Marshal(c) }

// ReadEnv lets the environment override c: HA_URL, HA_TOKEN, and HA_LIGHTS
// ("lamp1=light.living_room,…"), which adds to Lights. Inside an add-on, with no
// other URL or token, it selects the Supervisor's proxy and SUPERVISOR_TOKEN.
func (c *Config) ReadEnv() error {
	env := func(name string) string { return strings.TrimSpace(os.Getenv(name)) }
	lights := map[string]string{}
	for item := range strings.SplitSeq(env("HA_LIGHTS"), ",") {
		if strings.TrimSpace(item) == "" {
			continue
		}
		name, id, ok := strings.Cut(item, "=")
		if name = strings.TrimSpace(name); !ok || lights[name] != "" {
			return named("ReadEnv", fmt.Errorf("HA_LIGHTS: %q is not name=entity_id with a new name, as in lamp1=light.living_room", item))
		}
		lights[name] = strings.TrimSpace(id)
	}
	if len(lights) > 0 {
		merged := map[string]string{}
		maps.Copy(merged, c.Lights)
		maps.Copy(merged, lights)
		c.Lights = merged
	}
	c.URL, c.Token = cmp.Or(env("HA_URL"), c.URL), cmp.Or(env("HA_TOKEN"), c.Token)
	if token := env("SUPERVISOR_TOKEN"); token != "" && c.Token == "" && c.TokenFile == "" {
		c.URL = cmp.Or(c.URL, "http://supervisor/core")
		if base, err := baseURL(c.URL); err == nil && base.Host == "supervisor" { // it goes nowhere else
			c.Token = token
		}
	}
	return nil
}

// Open returns the home that cfg describes, which the caller must close. It
// does not wait for Home Assistant, and does not read the environment: call
// [Config.ReadEnv] first for that.
//
// Without a URL the home is a simulation in memory, whose tools and results
// say so, and which has lamp1 unless cfg names other lights.
func Open(cfg Config) (*Home, error) {
	home, err := open(cfg)
	return home, named("Open", err)
}

func open(cfg Config) (_ *Home, err error) {
	var owned []io.Closer
	defer func() {
		if err != nil {
			_ = (&Home{owned: owned}).Close() // err says more
		}
	}()
	var readToken func() (string, error)
	simulated, hasToken := strings.TrimSpace(cfg.URL) == "", cfg.Token != "" || cfg.TokenFile != ""
	switch {
	case cfg.Version != 0 && cfg.Version != 1:
		return nil, fmt.Errorf("the config has version %d, and this release reads version 1", cfg.Version)
	case simulated && hasToken:
		return nil, errors.New("there is a token (HA_TOKEN or token_file) but no URL; set HA_URL, or remove the token to use a simulated home")
	case simulated:
		ha := simulate(&cfg)
		owned = append(owned, ha)
	case !hasToken:
		return nil, errors.New("there is a URL but no token; set HA_TOKEN or token_file")
	case cfg.Token == "":
		readToken = func() (string, error) { return readTokenFile(cfg.TokenFile) }
		if cfg.Token, err = readToken(); err != nil {
			return nil, fmt.Errorf("token_file: %w", err)
		}
	}
	client, err := NewClient(cfg.URL, cfg.Token, &cfg.Options)
	if err != nil {
		return nil, err
	}
	owned = append([]io.Closer{client}, owned...)
	client.mu.Lock()
	client.readToken = readToken
	client.mu.Unlock()
	home, err := NewHome(client, &HomeOptions{Lights: cfg.Lights, Policy: cfg.Policy, Simulated: simulated})
	if err != nil {
		return nil, err
	}
	home.owned = owned
	return home, nil
}

// simulate starts a fake that has cfg's lights, and points cfg at it. It opens
// no port, so no other program can reach it.
func simulate(cfg *Config) *hatest.Server {
	ha := hatest.NewServer(&hatest.Options{InMemory: true})
	if len(cfg.Lights) == 0 {
		cfg.Lights = map[string]string{"lamp1": "light.living_room"}
	}
	for _, id := range cfg.Lights {
		if ha.State(id) == "" {
			ha.Add(hatest.Entity{ID: id, State: "off", Attributes: object{"supported_color_modes": []string{"brightness"}}})
		}
	}
	cfg.URL, cfg.Token, cfg.HTTPClient = ha.URL, ha.Token, ha.Client()
	cfg.Logger = nil // it would speak of a Home Assistant
	return ha
}

func readTokenFile(path string) (string, error) {
	if strings.HasPrefix(path, "eyJ") {
		return "", errors.New("this looks like the token itself; give the path of a file that holds it")
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		path = filepath.Join(home, rest)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil { // PowerShell writes UTF-16
		return "", err
	}
	return cleanToken(string(data))
}
