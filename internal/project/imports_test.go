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
	out, err := exec.Command("go", append([]string{"-C", root}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

func TestAPackageLinksOnlyWhatItNeeds(t *testing.T) {
	// What a package may link, besides the SDK's own dependencies and internal packages.
	const hub = "mcpkit registry hujson toml godotenv snowball x/text"
	allowed := map[string]string{
		"registry":                   "",
		"registry/webmcp":            "registry websocket",
		"registry/webmcp/webmcptest": "websocket",
		"mcpkit":                     hub,
		"mcpkit/agent":               "",
		"mcpkit/openai":              "mcpkit/agent",
		"mcpkit/console":             hub + " mcpkit/agent",
		"mcpkit/metrics":             hub + " prometheus protobuf perks xxhash goautoneg yaml",
		"mcpkit/mcpkittest":          hub + " mcpkit/agent go-cmp",
		"vision":                     "registry x/image dbus screenshot lxn/win",
		"vision/visiontest":          "x/image",
		"homeassistant":              "registry homeassistant/hatest websocket x/text colornames",
		"homeassistant/hatest":       "websocket",
		"gametcp":                    "registry",
		"gametcp/gametest":           "gametcp registry go-cmp",
	}
	const everywhere = "modelcontextprotocol jsonschema-go uritemplate segmentio x/oauth2 x/sync x/sys x/time"
	packages := strings.Fields(goTool(t, "list", "-f", `{{if ne .Name "main"}}{{.ImportPath}},{{join .Deps ","}}{{end}}`, "./..."))
	for _, line := range packages {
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
				return own == name || !isOwn && strings.Contains(dep+"/", "/"+name+"/")
			}) {
				t.Errorf("%s links %s", pkg, dep)
			}
		}
	}
}
