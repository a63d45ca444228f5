package upstream

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// What the hub claims towards a server, and what it then lets that server ask of a client.

// The names that [Config.Capabilities] may hold.
const (
	elicitation = "elicitation"
	sampling    = "sampling"
	roots       = "roots"
	tasks       = "tasks"
	apps        = "apps"
)

const appsOffer = `{"` + protocol.ExtensionApps + `":{"mimeTypes":["text/html;profile=mcp-app"]}}`

var (
	// An older server is greeted once for all clients, so with all that any of them may have.
	fullGreeting = rawjson.Split([]byte(`{"sampling":{},"elicitation":{"form":{},"url":{}},"extensions":` + appsOffer + `}`))
	// plainGreeting is for servers that refuse a member which they do not know.
	plainGreeting = rawjson.Split([]byte(`{"sampling":{},"elicitation":{}}`))
	// ownCapabilities go with the hub's own requests to a newer server, whose lists are for all clients too.
	ownCapabilities = rawjson.Split([]byte(`{"extensions":` + appsOffer + `}`))
)

func (s *session) mayClaim(capability string) bool {
	allowed := s.server.cfg.Capabilities
	return allowed == nil || slices.Contains(allowed, capability)
}

// offer returns the capabilities to declare on behalf of a client.
func (s *session) offer(client rawjson.Object) json.RawMessage {
	client = client.Without(tasks) // the hub runs none for a server
	if s.server.cfg.Roots != nil {
		client = client.Set(roots, json.RawMessage("{}"))
	}
	for _, name := range []string{elicitation, sampling, roots} {
		if !s.mayClaim(name) {
			client = client.Without(name)
		}
	}
	extensions := client.Object("extensions").Without(protocol.ExtensionTasks)
	if protocol.IsNew(s.version) && s.makesTasks() { // the hub follows them for any client
		extensions = extensions.Set(protocol.ExtensionTasks, json.RawMessage("{}"))
	}
	if !s.mayClaim(apps) {
		extensions = extensions.Without(protocol.ExtensionApps)
	}
	return client.Set("extensions", extensions.OrNil()).JSON()
}

// capabilityFor names what a server's request needs, or is empty if the hub relays no such request.
func capabilityFor(method string) string {
	switch method {
	case protocol.Elicit:
		return elicitation
	case protocol.Sample:
		return sampling
	case protocol.ListRoots:
		return roots
	}
	return ""
}

// checkMode refuses an elicitation in a mode that the client has not declared.
// One that names no mode has declared forms.
func checkMode(client *rpc.Peer, method string, params json.RawMessage) error {
	declared := client.Capabilities.Object(elicitation)
	if method != protocol.Elicit {
		return nil
	}
	mode := cmp.Or(rawjson.Split(params).String("mode"), "form")
	if declared.Get(mode) == nil && (mode != "form" || declared.Get("url") != nil) {
		return protocol.InvalidParams("the calling client does not support elicitation in %.20s mode", mode)
	}
	return nil
}

// checkModes is [checkMode] for an input_required result that goes to the client as it is.
func checkModes(client *rpc.Peer, result rawjson.Object) error {
	for _, input := range result.Object("inputRequests") {
		question := rawjson.Split(input.Value)
		if err := checkMode(client, question.String("method"), question.Get("params")); err != nil {
			return errors.New("the server asked for input: " + err.Error()) // not wrapped: its code is not the call's
		}
	}
	return nil
}
