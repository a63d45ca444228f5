package hub_test

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/chromium"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

func post(t *testing.T, url, body string) (answer object) {
	t.Helper()
	resp, err := http.Post(url, "application/json", strings.NewReader(body))
	if err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("POST %s: %v, %v", url, resp, err)
	}
	defer resp.Body.Close()
	_ = json.NewDecoder(resp.Body).Decode(&answer) // some have none
	return answer
}

func TestSignInToARealAuthorizationServer(t *testing.T) {
	authAddr, mcpAddr := testenv.FreeAddr(t), testenv.FreeAddr(t)
	port := func(addr string) string { return addr[strings.LastIndex(addr, ":")+1:] }
	provider := testenv.Start(t, exec.Command(testenv.Program(t, "node"), testdata(t, "authserver.mjs"), testenv.Installed(t, "node"), peer(t, "npm"), port(authAddr), port(mcpAddr)))
	listening(t, mcpAddr)
	site, gateway, state := "http://"+mcpAddr, testenv.Build(t, "./examples/gateway"), t.TempDir()
	flags := []string{"-state", state, "-config", testenv.ConfigFile(t, object{"mcpServers": object{"notes": object{"url": site + "/mcp"}}})}
	hub := testenv.Serve(t, gateway, nil, flags...)
	whoAmI := func(hub *testenv.Server, want string) {
		t.Helper()
		awaitStates(t, hub, mcpkit.StateReady)
		if got, _ := testenv.Call(t, hub.Connect(t, nil), "notes__whoami", none); got != want {
			t.Fatalf("the server sees %q, want %q", got, want)
		}
	}
	granted := func(grant string, want int) {
		t.Helper()
		testenv.Eventually(t, grant, func() bool { return strings.Count(provider.Output(), "granted "+grant) >= want })
		if got := strings.Count(provider.Output(), "granted "+grant); got != want {
			t.Fatalf("%d grants of %s, want %d", got, grant, want)
		}
	}
	giveAccess := func(url, user string) {
		t.Helper()
		page := chromium.Start(t).Open(url)
		page.Type("[name=login]", user)
		page.Type("[name=password]", "any")
		page.Click("[type=submit]")
		page.AwaitText("h1", "Authorize")
		page.Click("[type=submit]")
		page.AwaitText("body", "Signed in to notes.")
	}

	if remedy := awaitStates(t, hub, mcpkit.StateNeedsSignIn)[0].LastError; !strings.Contains(remedy, "-state "+state+" -login notes") {
		t.Errorf("the status says: %s", remedy)
	}
	cmd := exec.Command(gateway, append(flags, "-login", "notes")...)
	cmd.Env = testenv.Environ("BROWSER=")
	login := testenv.Start(t, cmd)
	printed := regexp.MustCompile(`http://\S+\n`)
	testenv.Eventually(t, "the URL", func() bool { return printed.MatchString(login.Output()) })
	giveAccess(strings.TrimSpace(printed.FindString(login.Output())), "first")
	if err := login.Wait(); err != nil {
		t.Fatal("-login: ", err)
	}
	whoAmI(hub, "first") // the running hub has noticed

	hub.Stop(10 * time.Second)
	hub, second := testenv.Serve(t, gateway, nil, flags...), testenv.Serve(t, gateway, nil, flags...)
	whoAmI(hub, "first")
	whoAmI(second, "first")
	granted("authorization_code", 1)

	// The provider ends a grant whose refresh token is used twice.
	post(t, site+"/expire", "")
	var calls sync.WaitGroup
	for _, s := range []*testenv.Server{hub, second, hub, second, hub, second} {
		session := s.Connect(t, nil)
		calls.Go(func() {
			if res, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "notes__whoami"}); err != nil || res.IsError {
				t.Errorf("a call with an expired token: %+v, %v", res, err)
			}
		})
	}
	calls.Wait()
	granted("refresh_token", 1)
	second.Stop(10 * time.Second)

	post(t, site+"/revoke", "")
	if text, res := testenv.Call(t, hub.Connect(t, nil), "notes__whoami", none); mcpkit.OutcomeOf(res, nil) != mcpkit.OutcomeNotSent || !strings.Contains(text, "revoked") {
		t.Errorf("a call with a revoked token: %s", text)
	}
	awaitStates(t, hub, mcpkit.StateNeedsSignIn)

	giveAccess(post(t, hub.URL+"/oauth/sign-in", `{"server":"notes"}`)["url"].(string), "second")
	whoAmI(hub, "second")
	post(t, hub.URL+"/oauth/sign-out", `{"server":"notes"}`)
	awaitStates(t, hub, mcpkit.StateNeedsSignIn)
	testenv.Eventually(t, "the provider to have revoked the grant", func() bool { return strings.Contains(provider.Output(), "revoked\n") })

	whoAmI(gatewayFor(t, object{"notes": object{"url": site + "/mcp", "oauth": object{"client_id": "robot", "client_secret": "robot's secret"}}}), "robot")
}
