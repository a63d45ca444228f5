package mcpkit_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// stubCommands puts a server with the tools read and write in the place of each command.
func stubCommands(cfg *mcpkit.Config) {
	for i := range cfg.Servers {
		if c := &cfg.Servers[i]; c.Command != "" {
			c.Command, c.Server = "", serverOf("read", "write")
		}
	}
}

func loadStubbed(t *testing.T, path, text string) (*mcpkit.Hub, error) {
	hub := newHub(t, nil)
	cfg, err := mcpkit.ParseConfig(path, []byte(text))
	if err != nil {
		return hub, err
	}
	stubCommands(cfg)
	return hub, errors.Join(hub.Load(cfg), hub.Wait(t.Context()))
}

// fileOfTwo is a file with more members in the entry of a, and at the top.
func fileOfTwo(entry, top string) string {
	return `{"mcpServers":{"a":{"command":"run",` + entry + `},"b":{"command":"run"}},` + top + `}`
}

const allOfTwo = "a__read a__write b__read b__write"

func TestAnEntryWithARestrictionThatIsNotUnderstoodFails(t *testing.T) {
	for members, want := range map[string]string{
		`"exclude_tools":["write"]`:                     `did you mean "excludeTools"`,
		`"exlcudeTools":["write"]`:                      `did you mean "excludeTools"`,
		`"Disabled":true`:                               `did you mean "disabled"`,
		`"dsiabled":true`:                               `did you mean "disabled"`,
		`"sandboxenabled":true`:                         `did you mean "sandboxEnabled"`,
		`"allowedtools":["read"]`:                       `"allowedtools"`,
		`"excludeNotes":true`:                           `"excludeNotes"`,
		`"enable":false`:                                `did you mean "enabled"`,
		`"Roots":[]`:                                    `did you mean "roots"`,
		`"allowedTools":[]`:                             `"allowedTools" looks like a restriction`,
		`"blockedOperations":["write"]`:                 `"blockedOperations"`,
		`"readOnly":true`:                               `"readOnly"`,
		`"isActive":false`:                              `"isActive"`,
		`"toolFilter":{"allow":["read"]}`:               `"toolFilter"`,
		`"require_approval":"always"`:                   `"require_approval"`,
		`"tools":{"exclude":["write"]}`:                 `"tools.exclude"`,
		`"tools":{"write":{"enabled":false}}`:           `"tools.write.enabled"`,
		`"includeTools":["*"],"enabled_tools":["read"]`: `"enabled_tools"`,
		`"excludeTools":["write"],"excludeTools":[]`:    `"excludeTools" appears twice`,
		`"sandboxEnabled":true,"args":["${UNSET}"]`:     "the hub has no sandbox",
		`"sandbox":{"network":{}}`:                      `"sandbox"`,
		`"default_tools_approval_mode":"prompt"`:        "nobody to ask",
		`"experimental_environment":"remote"`:           "only on its own machine",
		`"capabilities":{"elicit":false}`:               `unknown capability "elicit"`,
		`"roots":["."],"capabilities":["sampling"]`:     `add "roots" to its capabilities`,
		`"options":{"read_only":true}`:                  `"options.read_only"`,
		`"settings":{"excludeTools":["write"]}`:         `"settings.excludeTools"`,
		`"capabilities":"none"`:                         "capabilities must be",
	} {
		hub, err := loadStubbed(t, "c.json", fileOfTwo(members, ""))
		contains(t, err, `server "a"`, want)
		contains(t, hub.Status()[0], "State:failed", want)
		equal(t, members, listed(t, hub), "b__read b__write")
	}
}

func TestAFileWithARestrictionThatIsNotUnderstoodStartsNothing(t *testing.T) {
	for top, want := range map[string]string{
		`"exclude_tools":["write"]`:              `did you mean "excludeTools"`,
		`"policy":{"read_only":true}`:            `"policy"`,
		`"blockedServers":["a"]`:                 `"blockedServers"`,
		`"chat.mcp.access":"none"`:               `"chat.mcp.access"`,
		`"mcp":{"allowd":["b"]}`:                 `did you mean "allowed"`,
		`"mcp":{"excluded":"a"}`:                 "mcp.excluded must be a list",
		`"sandbox":{"enabled":true}`:             "no sandbox",
		`"MCP":{"excluded":["a"]}`:               `did you mean "mcp"`,
		`"mcp":{"exclude":["a"]}`:                `did you mean "excluded"`,
		`"mcp":{"excluded":["a"]},"mcp":{}`:      `"mcp" appears twice`,
		`"tools":{"deny":["write"]}`:             `"tools.deny"`,
		`"tools":{"sandbox":"docker"}`:           "no sandbox",
		`"deniedMcpServers":[{"serverUrl":"*"}]`: "without a serverName",
		`"servers":{"excludeTools":["write"]}`:   "stands among the servers",
	} {
		hub, err := loadStubbed(t, "c.json", fileOfTwo("", top))
		contains(t, err, want)
		equal(t, top, listed(t, hub), "")
	}
}

func TestRestrictionsOfOtherClientsHold(t *testing.T) {
	opencode := func(top string) string { return strings.Replace(fileOfTwo("", top), "mcpServers", "mcp", 1) }
	const onlyB, noWriteOfA = "b__read b__write", "a__read b__read b__write"
	for text, want := range map[string]string{
		fileOfTwo(`"excludeTools":["x"],"disabled_tools":["write"]`, ""):       noWriteOfA,
		fileOfTwo(`"excludeTools":["a__write"]`, ""):                           noWriteOfA,
		fileOfTwo(`"excludeTools":["mcp__a__w*"]`, ""):                         noWriteOfA,
		fileOfTwo(`"tools":["read"]`, ""):                                      noWriteOfA,
		fileOfTwo(`"tools":{"write":{"approval_mode":"prompt"}}`, ""):          noWriteOfA,
		fileOfTwo("", `"mcp":{"excluded":["A"]}`):                              onlyB,
		fileOfTwo("", `"mcp":{"allowed":["b"]}`):                               onlyB,
		fileOfTwo("", `"mcp":{"allowed":["a","b"],"excluded":["a"]}`):          onlyB,
		fileOfTwo("", `"mcp":{"allowed":[]}`):                                  allOfTwo,
		fileOfTwo("", `"excludeMCPServers":["a"]`):                             onlyB,
		fileOfTwo("", `"excludeTools":["write","run_shell_command(rm [)"]`):    "a__read b__read",
		fileOfTwo("", `"tools":{"exclude":["mcp_a_write"],"allowed":["x"]}`):   noWriteOfA,
		fileOfTwo("", `"disabledMcpjsonServers":["a"]`):                        onlyB,
		fileOfTwo("", `"deniedMcpServers":[{"serverName":"a"}]`):               onlyB,
		fileOfTwo("", `"allowedMcpServers":[]`):                                "",
		fileOfTwo("", `"permissions":{"deny":["Bash(*)","mcp__a__write"]}`):    noWriteOfA,
		fileOfTwo("", `"permissions":{"ask":["mcp__a"]}`):                      onlyB,
		fileOfTwo("", `"permissions":{"allow":["mcp__a"]}`):                    allOfTwo,
		opencode(`"tools":{"a*":false,"write":false}`):                         onlyB,
		opencode(`"tools":{"a":false}`):                                        onlyB,
		opencode(`"tools":{"*_write":false}`):                                  "a__read b__read",
		opencode(`"permission":{"?_write":"ask","b_*":"allow"}`):               noWriteOfA,
		opencode(`"permission":{"*":"deny","b_*":"allow","bash":{"*":"ask"}}`): onlyB,
		opencode(`"permission":"allow"`):                                       allOfTwo,
	} {
		hub, err := loadStubbed(t, "c.json", text)
		must(t, err)
		equal(t, text, listed(t, hub), want)
		if !strings.Contains(want, "a__write") {
			contains(t, call(t, hub, "a__write"), "error")
		}
	}
}

func TestARuleNamesAServerAsItsClientSpellsIt(t *testing.T) {
	hub, err := loadStubbed(t, "c.json", `{"mcpServers":{"my files.v2":{"command":"run","prefix":""}},"permissions":{"deny":["mcp__my_files_v2__write"]}}`)
	must(t, err)
	equal(t, "tools", listed(t, hub), "read")
}

func TestWhatHasNoEffectIsAWarning(t *testing.T) {
	for text, want := range map[string]string{
		fileOfTwo(`"retries":3`, ""):                       `the key "retries" is ignored`,
		fileOfTwo(`"evn":{"A":"b"},"Cwd":"."`, ""):         `"Cwd" is ignored: did you mean "cwd"?`,
		fileOfTwo(`"headers":{"A":"b"}`, ""):               `"headers" is ignored`,
		fileOfTwo(`"Disabled":false`, ""):                  `"Disabled" is ignored`,
		fileOfTwo(`"disableTelemetry":true`, ""):           `"disableTelemetry" is ignored`,
		fileOfTwo(`"command":"other"`, ""):                 `"command" appears twice`,
		fileOfTwo(`"timeout":1800`, ""):                    `read as 1.8s: write "1800s" or "1800ms"`,
		fileOfTwo(`"excludeTools":["wirte"]`, ""):          `excludeTools pattern "wirte" matches none`,
		fileOfTwo(`"tools":["*","a__read"]`, ""):           `write "read"`,
		fileOfTwo("", `"mcp":{"excluded":["c"]}`):          `excludes the server "c"`,
		fileOfTwo("", `"theme":"x","files.exclude":["x"]`): `config file: these keys are ignored: "theme", "files.exclude"`,
		fileOfTwo("", `"approval_policy":"untrusted"`):     `"approval_policy"`,
		fileOfTwo(`"description":"x","autoApprove":["x"],"sandboxEnabled":false,"sandbox":{"a":1},"//":"x"`, `"$schema":"x","mcpServers":{},"home":{"url":"x"}`): "",
	} {
		hub, err := loadStubbed(t, "c.json", text)
		must(t, err)
		equal(t, text, listed(t, hub), allOfTwo)
		var table strings.Builder
		must(t, mcpkit.WriteStatus(&table, hub.Status()))
		contains(t, &table, want)
		equal(t, "whether there are warnings for "+text, hub.Status()[0].Warnings != nil, want != "")
		equal(t, "warnings of the other server", len(hub.Status()[1].Warnings), 0)
	}
}

func TestAViewLearnsNothingFromWarnings(t *testing.T) {
	hub, err := loadStubbed(t, "c.json", fileOfTwo(`"excludeTools":["a__write"],"retries":1`, `"mcp":{"excluded":["hidden"]}`))
	must(t, err)
	contains(t, hub.Status(), "write", "hidden")
	selected := hub.Select("a")
	contains(t, selected.Status(), "retries")
	for _, view := range []*mcpkit.View{selected, hub.Match("a__*")} {
		if status := fmt.Sprint(view.Status()); strings.Contains(status, "write") || strings.Contains(status, "hidden") {
			t.Errorf("a narrowed view has %s", status)
		}
	}
}

func TestASectionLosesNothing(t *testing.T) {
	const policy = `{"policy":{"read_only":true}}`
	for text, want := range map[string]string{
		`{"Home":` + policy + `}`:                            `found "Home", which is not read: did you mean "home"?`,
		`{"home":{},"HOME":` + policy + `}`:                  `found "HOME"`,
		`{"hoem":` + policy + `}`:                            `found "hoem"`,
		`{"home_assistant":` + policy + `}`:                  `found "home_assistant"`,
		`{"home":` + policy + `,"home":{}}`:                  `"home" appears twice`,
		`{"home":{"policy":{"read_only":true},"policy":{}}}`: "home: policy: it appears twice",
		`{"name":{},"homes":1,"homepage":{"a":1}}`:           "<nil>",
	} {
		cfg, err := mcpkit.ParseConfig("c.json", []byte(text))
		must(t, err)
		contains(t, cfg.Section("home", new(any)), want)
	}
}

func TestAProgramsOwnSectionIsNoUnknownKey(t *testing.T) {
	const text = `{"policy":{"deny":["x"]}}`
	path := filepath.Join(t.TempDir(), "c.json")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	host := mcpkit.Host{Addr: "127.0.0.1:0", ConfigFile: path}
	contains(t, host.Run(t.Context()), `"policy" looks like a restriction`)

	synctest.Test(t, func(t *testing.T) {
		must(t, os.WriteFile(path, []byte(fileOfTwo("", `"policy":{"deny":["x"]},"tools":{"deny":["x"]}`)), 0o600))
		cfg, err := mcpkit.ReadConfig(path)
		must(t, err)
		stubCommands(cfg)
		hub := newHub(t, nil)
		must(t, errors.Join(cfg.Section("policy", new(any)), cfg.Section("tools", new(any)), hub.Load(cfg)))
		hub.Watch(cfg)
		must(t, os.WriteFile(path, []byte(fileOfTwo("", `"policy":{"deny":["y"]},"theme":"new"`)), 0o600))
		time.Sleep(5 * time.Second)
		equal(t, "tools", listed(t, hub), allOfTwo)
		equal(t, "warnings", fmt.Sprint(hub.Status()[0].Warnings), `[config file: these keys are ignored: "theme"]`)
	})
}

func TestAReloadSaysWhichChangeNeedsARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const sections = `{"mcpServers":{},"vision":{"display":1,"history":"1h"},"access":{}}`
		path := filepath.Join(t.TempDir(), "c.json")
		must(t, os.WriteFile(path, []byte(sections), 0o600))
		cfg, err := mcpkit.ReadConfig(path)
		must(t, err)
		hub := newHub(t, nil)
		follow := func(json.RawMessage, string) error { return nil }
		must(t, errors.Join(cfg.Section("vision", new(any)), cfg.Section("home", new(any)), cfg.Follow("access", follow), hub.Load(cfg)))
		hub.Watch(cfg)
		save := func(from, to string) (told string) {
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			defer cancel()
			began, events := time.Now(), hub.Events(ctx)
			must(t, os.WriteFile(path, []byte(strings.Replace(sections, from, to, 1)), 0o600))
			for e := range events {
				if e.Time.After(began) {
					told += fmt.Sprint(e.Data)
				}
			}
			return told
		}
		equal(t, "after another spelling", save(`"display":1,"history":"1h"`, `"history": "1h", /* left */ "display": 1`), "")
		equal(t, "after a change that is followed", save(`"access":{}`, `"access":{"pin":true}`), "")
		contains(t, save(`"display":1`, `"exclude_apps":["vault"]`), `"vision"`, "restart")
		told := save(`"access"`, `"home":{},"access"`)
		contains(t, told, `"home"`)
		omits(t, told, `"vision"`)
		contains(t, save("", ""), "is in force")
	})
}

func TestAReloadDropsNoRestriction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, save := watched(t, `"a":{"command":"run"}`, stubCommands)
		must(t, hub.Mount("own", mcpkit.ToolsetFunc(func(*mcp.Server) {})))
		save(`"a":{"command":"run","args":1},"own":{"command":"run"}`)
		contains(t, hub.Status(), "the earlier entry stays in force: args must be a list", "this server has its name")
		equal(t, "tools of a bad entry", listed(t, hub), "a__read a__write")
		save(`"a":{"command":"run","exclude_tools":["write"]}`)
		equal(t, "tools of an entry with a misspelt restriction", listed(t, hub), "")
		save(`"a":{"command":"run"}`)
		save(`"a":{"command":"run","excludeTools":"write"}`)
		equal(t, "tools of an entry with a malformed restriction", listed(t, hub), "")
		save(`"a":{"command":"run"}`)
		save(`"a":{"command":"run","roots":["."],"capabilities":[]}`)
		equal(t, "tools of an entry whose roots cannot hold", listed(t, hub), "")
		save(`"a":{"command":"run","excludeTools":["write"]}`)
		equal(t, "tools once it is mended", listed(t, hub), "a__read")
		equal(t, "warnings", len(hub.Status()[0].Warnings)+len(hub.Status()[1].Warnings), 0)
	})
}

func TestAGuardOutsideItsSectionIsRefused(t *testing.T) {
	for member, section := range map[string]string{`"exclude_apps":["keepassxc"]`: "vision", `"excludeApps":["a"],"vision":{}`: "vision", `"ask":["*"]`: "access"} {
		cfg, err := mcpkit.ParseConfig("c.json", []byte("{"+member+"}"))
		if err != nil || cfg.Section("game", new(any)) != nil {
			t.Fatal(member, err)
		}
		contains(t, cfg.Section(section, new(any)), `move it into "`+section+`"`)
	}
}
