package home

import (
	"bufio"
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

func TestFullstackWithRealHome(t *testing.T) {
	ha := startReal(t)
	tokenFile := filepath.Join(t.TempDir(), "token")
	check(t, os.WriteFile(tokenFile, []byte(ha.tokens.User+"\n"), 0o600))
	config := testenv.ConfigFile(t, object{"home": object{
		"url": ha.URL + "/api/", "token_file": tokenFile,
		"lights": object{"lamp1": "light.bed_light", "kitchen": "light.kitchen_lights"},
		"policy": object{"deny": []string{"light.kitchen_*"}},
	}})
	session := testenv.Fullstack(t, []string{"HA_LIGHTS=ghost=light.nowhere"}, "-config", config).Connect(t, nil)
	observed := func(id string, want ...string) {
		t.Helper()
		_, text := request(t, ha.URL+"/api/states/"+id, ha.tokens.Admin, "")
		for _, part := range want {
			if !strings.Contains(text, part) {
				t.Errorf("Home Assistant has %s, without %s", text, part)
			}
		}
	}

	expect(t, session, "turn_on_lamp1", `{"brightness":180}`, "confirmed", "!simulated")
	observed("light.bed_light", `"state":"on"`, `"brightness":180`)
	expect(t, session, "ha_control", `{"targets":["Bed Light"],"action":"turn_off"}`, "confirmed")
	observed("light.bed_light", `"state":"off"`)
	expect(t, session, "turn_on_ghost", `{}`, "not found")
	expect(t, session, "turn_off_kitchen", `{}`, "policy")
	observed("light.kitchen_lights", `"state":"on"`)

	// The demo has devices that the fake does not imitate.
	cfg := homeassistant.Config{Policy: homeassistant.Policy{AllowSensitive: []string{"*"}}, Options: homeassistant.Options{ConfirmTimeout: 20 * time.Second}}
	_, direct := (&backend{URL: ha.URL, userToken: ha.tokens.User}).open(t, cfg)
	expect(t, direct, "ha_control", `{"targets":["Poorly Installed Door"],"action":"lock"}`, "failed", "is jammed")
	expect(t, direct, "ha_control", `{"targets":["alarm_control_panel.security"],"action":"arm_home","params":{"code":"9"}}`, "failed")
	expect(t, direct, "ha_control", `{"targets":["alarm_control_panel.security"],"action":"arm_home","params":{"code":1234}}`, "armed_home")
}

func TestFullstackAlertsOnRevokedToken(t *testing.T) {
	ha := hatest.NewServer(nil)
	defer ha.Close()
	server := testenv.Fullstack(t, []string{"HA_URL=" + ha.URL, "HA_TOKEN=" + ha.Token, "HA_LIGHTS=lamp1=light.living_room"})
	session := server.Connect(t, nil)
	expect(t, session, "turn_on_lamp1", `{}`, "confirmed")

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, server.URL+"/events", nil)
	check(t, err)
	resp, err := http.DefaultClient.Do(req)
	check(t, err)
	defer resp.Body.Close()
	ha.RevokeToken()
	for lines := bufio.NewScanner(resp.Body); !strings.Contains(lines.Text(), "system_alert"); {
		if !lines.Scan() {
			t.Fatalf("no system_alert on /events: %v", lines.Err())
		}
	}
	expect(t, session, "turn_off_lamp1", `{}`, "authentication failed")
	if _, text := request(t, server.URL+"/metrics", "", ""); !regexp.MustCompile(`ha_api_failures_total [1-9]`).MatchString(text) {
		t.Errorf("no failure is counted:\n%s", text)
	}
	if n := ha.FailedLogins(); n != 1 {
		t.Errorf("%d failed logins", n)
	}
}

func TestLamp(t *testing.T) {
	bin := testenv.Build(t, "./examples/lamp")
	command := func(env ...string) *exec.Cmd {
		cmd := exec.Command(bin)
		cmd.Env = testenv.Environ(env...)
		return cmd
	}
	connect := func(env ...string) *mcp.ClientSession {
		session, err := mcp.NewClient(&mcp.Implementation{Name: "e2e"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: command(env...)}, nil)
		check(t, err)
		t.Cleanup(func() { check(t, session.Close()) }) // it ends cleanly on EOF
		return session
	}
	expect(t, connect(), "turn_on_lamp1", `{"brightness":180}`, "confirmed", "simulated")

	ha := hatest.NewServer(nil)
	defer ha.Close()
	ha.Stop()
	session := connect("HA_URL="+ha.URL, "HA_TOKEN="+ha.Token, "HA_LIGHTS=hall=light.hall")
	expect(t, session, "turn_on_hall", `{}`, "nothing was sent")
	ha.Start()
	expect(t, session, "turn_on_hall", `{}`, "confirmed", "!simulated")
	if state := ha.State("light.hall"); state != "on" {
		t.Errorf("the light is %s", state)
	}

	if out, err := command("HA_TOKEN=x").CombinedOutput(); err == nil || !strings.Contains(string(out), "HA_URL") {
		t.Errorf("a token without a URL: %v, %s", err, out)
	}
}
