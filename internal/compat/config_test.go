package compat

import (
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gomcpkit/go-mcpkit/gametcp"
	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/registry/webmcp"
	"github.com/gomcpkit/go-mcpkit/vision"
)

// internal/e2e/compat runs fullstack on the same file, to see it take effect.
func TestAConfigFileOpensWhole(t *testing.T) {
	t.Setenv("DOCS_URL", "http://docs.invalid")
	t.Setenv("DOCS_TOKEN", "secret")
	t.Setenv("STOVE", "")
	path := stored(t, "config.json")
	cfg, err := mcpkit.ReadConfig(path)
	check(t, err)
	servers := []mcpkit.ServerConfig{
		{
			Name: "cabin", Command: "lamp", Args: []string{"-read-only"}, Env: map[string]string{"HA_LIGHTS": "stove=light.stove"},
			Dir: filepath.Dir(path), Roots: []string{filepath.Join(filepath.Dir(path), "notes")}, Prefix: new("hut"),
			IncludeTools: []string{"ha_*", "turn_*"}, ExcludeTools: []string{"ha_find"}, Timeout: 90 * time.Second,
		},
		{Name: "docs", Transport: "http", URL: "http://docs.invalid", Headers: map[string]string{"Authorization": "Bearer secret"}},
		{Name: "old", Transport: "sse", URL: "http://docs.invalid/sse", Timeout: 45 * time.Second},
		{Name: "off", Disabled: true},
	}
	if diff := cmp.Diff(servers, cfg.Servers, cmpopts.IgnoreUnexported(mcpkit.ServerConfig{}), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("servers (-written +opened):\n%s", diff)
	}

	for name, want := range map[string]any{
		"home": &homeassistant.Config{
			Version: 1, URL: "http://home.invalid:8123", TokenFile: "ha-token", Lights: map[string]string{"desk": "light.bedroom"},
			Policy: homeassistant.Policy{
				Allow: []string{"light.*", "lock.*", "weather.*"}, Deny: []string{"light.kitchen"},
				AllowSensitive: []string{"lock.front_door"}, Services: []string{"weather.get_forecasts"},
			},
			Options: homeassistant.Options{Timeout: 20 * time.Second, Retries: 1, ConfirmTimeout: 8 * time.Second, RESTOnly: true},
		},
		"game": &gametcp.LauncherOptions{
			Build: []string{"demogame", "-h"}, Command: []string{"demogame", "--port={port}"}, Dir: ".", Env: map[string]string{"LEVEL": "1"},
			Discover: true, RandomToken: true, LogPath: "play.log", TranscriptPath: "play.txt",
			Commands: []gametcp.Command{{Name: "give_item", Description: "Cheat.", Params: []gametcp.Param{
				{Name: "what", Type: "string", Description: "The item", Enum: []string{"oil"}},
				{Name: "count", Type: "integer", Optional: true, Minimum: new(1.0)},
			}}},
			BuildTimeout: 2 * time.Minute, StartTimeout: 50 * time.Second, CommandTimeout: 40 * time.Second, QuitTimeout: 3 * time.Second,
		},
		"vision": &vision.Config{
			Options: vision.Options{
				Region: vision.Region{X: 20, Y: 10, Width: 400, Height: 200}, Masks: []vision.Region{{X: 20, Y: 10, Width: 200, Height: 200}},
				Scale: 2, MaxEdge: 100, MaxBytes: 50000, CaptureTimeout: 15 * time.Second, AnalysisTimeout: time.Minute,
			},
			OCR: vision.OCROptions{Program: "tesseract", Languages: "eng+deu"},
			SchedulerOptions: vision.SchedulerOptions{
				Interval: time.Hour, BusyInterval: 2 * time.Hour, ResetServices: []string{"game"}, MaxAnalysesPerHour: 12,
				Paused: true, QuietHours: "23:00-06:00", IdleAfter: 20 * time.Minute,
				Rules: []vision.Rule{{
					Name: "done", Any: []string{"finished"}, All: []string{"build"}, Absent: []string{"dry run"},
					Scene: "A build has ended.", Message: "Done: {match}", Cooldown: 5 * time.Minute,
				}},
			},
		},
		"browser": &webmcp.Options{AllowedOrigins: []string{"https://shop.example"}, CallTimeout: 25 * time.Second},
	} {
		got := reflect.New(reflect.TypeOf(want).Elem()).Interface()
		check(t, cfg.Section(name, got))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-written +opened):\n%s", name, diff)
		}
	}
}
