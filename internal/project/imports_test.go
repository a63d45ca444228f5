package project

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const (
	module = "github.com/gomcpkit/go-mcpkit/"
	root   = "../.."
)

func goTool(t *testing.T, args ...string) string {
	t.Helper()
	var problems strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = root, &problems
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s%s", strings.Join(args, " "), err, out, &problems)
	}
	return string(out)
}

func TestAPackageLinksOnlyWhatItNeeds(t *testing.T) {
	// What a package may link, besides the SDK's own dependencies and internal packages.
	const hub = "mcpkit registry hujson toml yaml ini.v1 snowball x/text"
	const search = "snowball x/text"
	allowed := map[string]string{
		"registry":                   "",
		"registry/webmcp":            "registry websocket",
		"registry/webmcp/webmcptest": "websocket",
		"mcpkit":                     hub,
		"mcpkit/agent":               search,
		"mcpkit/openai":              search + " mcpkit/agent",
		"mcpkit/anthropic":           search + " mcpkit/agent anthropic-sdk-go tidwall invopop pb33f bahlo buger yaml standard-webhooks go.opentelemetry.io go-logr xxhash",
		"mcpkit/console":             hub + " mcpkit/agent",
		"mcpkit/oauth":               hub + " flock",
		"mcpkit/access":              hub,
		"mcpkit/assistant":           hub + " mcpkit/agent mcpkit/access bbolt cron",
		"mcpkit/otel":                hub + " mcpkit/agent go.opentelemetry.io go-logr xxhash",
		"mcpkit/metrics":             hub + " prometheus protobuf perks xxhash goautoneg",
		"mcpkit/mcpkittest":          hub + " mcpkit/agent go-cmp",
		"vision":                     "registry x/image dbus screenshot lxn/win",
		"vision/visiontest":          "vision registry x/image dbus screenshot lxn/win",
		"homeassistant":              "registry homeassistant/hatest websocket x/text x/image",
		"homeassistant/hatest":       "websocket colornames",
		"gametcp":                    "registry",
		"gametcp/gametest":           "gametcp registry go-cmp",
	}
	const everywhere = "modelcontextprotocol jsonschema-go uritemplate segmentio x/oauth2 x/sync x/sys x/time"
	packages := goTool(t, "list", "-f", `{{if ne .Name "main"}}{{.ImportPath}},{{join .Deps ","}}{{end}}`, "./...")
	for line := range strings.FieldsSeq(packages) {
		deps := strings.Split(line, ",")
		pkg := strings.TrimPrefix(deps[0], module)
		if strings.Contains(pkg, "internal/") {
			continue
		}
		list, listed := allowed[pkg]
		if !listed {
			t.Errorf("%s has no rule", pkg)
		}
		for _, dep := range deps[1:] {
			host, _, _ := strings.Cut(dep, "/")
			own, isOwn := strings.CutPrefix(dep, module)
			if !strings.Contains(host, ".") || isOwn && strings.Contains(own, "internal/") {
				continue
			}
			if !slices.ContainsFunc(strings.Fields(list+" "+everywhere), func(name string) bool {
				return own == name || !isOwn && strings.Contains("/"+dep+"/", "/"+name+"/")
			}) {
				t.Errorf("%s links %s", pkg, dep)
			}
		}
	}
}

func TestTheGroundFloorImportsNothingAboveIt(t *testing.T) {
	for line := range strings.FieldsSeq(goTool(t, "list", "-f", `{{.ImportPath}},{{join .Deps ","}}`, "./internal/...")) {
		deps := strings.Split(line, ",")
		for _, dep := range deps[1:] {
			if own, isOwn := strings.CutPrefix(dep, module); isOwn && !strings.HasPrefix(own, "internal/") {
				t.Errorf("%s imports %s", deps[0], own)
			}
		}
	}
}
