package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// What an entry withholds from its server, or of it.

func readTools(f *fields, cfg *Entry) {
	cfg.ExcludeTools = f.lists("excludeTools", "disabled_tools", "disabledTools")
	switch _, tools := f.peek("tools"); {
	case f.has("includeTools", "enabled_tools", "enabledTools"):
		cfg.IncludeTools = f.list(strings.TrimSpace, "includeTools", "enabled_tools", "enabledTools")
	case rawjson.Kind(tools) == '[' && !strings.Contains(string(tools), "{"): // Copilot's
		cfg.IncludeTools = f.list(strings.TrimSpace, "tools")
	case !isEmpty(f.object.Get("available_tools")): // Goose's, where an empty list is all
		cfg.IncludeTools = f.list(strings.TrimSpace, "available_tools")
	default:
		f.skip("available_tools")
	}

	// Codex can have a person approve each call, and the hub has nobody to ask.
	const asks = "prompt"
	if f.text("default_tools_approval_mode") == asks {
		f.refuse(`default_tools_approval_mode is "prompt", and the hub has nobody to ask: remove it to run without approvals`)
	}
	if f.kind("tools") != '{' {
		return
	}
	tools := f.nested("tools")
	for _, m := range tools.object {
		if rawjson.Kind(m.Value) != '{' {
			f.refuse(Unenforced(fmt.Sprintf("the key %q is not understood: use includeTools or excludeTools", "tools."+m.Key)))
		}
		tool := tools.nested(m.Key)
		if tool.text("approval_mode") == asks {
			cfg.Withheld = append(cfg.Withheld, m.Key)
			f.warn("%s%q needs approval, and the hub has nobody to ask", AboutTools, m.Key)
		}
		tool.finish()
	}
}

// AboutTools starts a warning that names tools, which a view may not have.
const AboutTools = "tool filter: "

// readConfinement refuses a server that its client would not run on this machine as it is.
func readConfinement(f *fields) {
	if f.has("sandboxEnabled") {
		f.skip("sandbox") // its rules
	}
	if f.flag("sandboxEnabled", false) {
		f.refuse("sandboxEnabled is set, and the hub has no sandbox: remove it to run the server unconfined")
	}
	if where := f.text("experimental_environment"); where != "" && where != "local" {
		f.refuse("experimental_environment is set, and the hub runs servers only on its own machine")
	}
}

// Capabilities are those that the hub can claim towards a server.
var Capabilities = []string{"elicitation", "sampling", "roots", "tasks", "apps"}

// CheckCapabilities returns an error for a name that is not one of [Capabilities].
func CheckCapabilities(names []string) error {
	for _, name := range names {
		if !slices.Contains(Capabilities, name) {
			return Unenforced(fmt.Sprintf("unknown capability %q: the hub has %s", name, strings.Join(Capabilities, ", ")))
		}
	}
	return nil
}

// readCapabilities returns those to claim, or nil for all.
func readCapabilities(f *fields) []string {
	var claimed, denied []string
	switch f.kind("capabilities") {
	case 0:
	case '[':
		claimed = f.list(strings.TrimSpace, "capabilities")
	case '{':
		each := f.nested("capabilities")
		claimed = []string{}
		for _, m := range each.object {
			if each.kind(m.Key) == '{' || each.flag(m.Key, false) {
				claimed = append(claimed, m.Key)
			} else {
				denied = append(denied, m.Key)
			}
		}
		each.checkRepeats(func(string) bool { return true })
		if len(claimed) == 0 && denied != nil {
			claimed = slices.DeleteFunc(slices.Clone(Capabilities), func(name string) bool { return slices.Contains(denied, name) })
		}
	default:
		f.skip("capabilities")
		f.mustBe("capabilities", "a list of names, or an object")
	}
	if err := CheckCapabilities(slices.Concat(claimed, denied)); err != nil {
		f.refuse(Unenforced(err.Error()))
	}
	return claimed
}
