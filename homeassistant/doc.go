// Package homeassistant gives an agent hands in a home: a live client for Home
// Assistant, and MCP tools that report what really happened.
//
// Home Assistant answers "OK" to a call for a light that is missing, unplugged
// or unable to do what was asked. So the tools check an action before they send
// it, watch the state afterwards, and give each entity an [Outcome]. They also
// read lists, calendars, forecasts and cameras, say what caused a change, and
// wait for a state.
//
// # Serving the tools
//
//	var cfg homeassistant.Config // or read it from JSON
//	err := cfg.ReadEnv()         // HA_URL, HA_TOKEN, HA_LIGHTS
//	home, err := homeassistant.Open(cfg)
//	defer home.Close()
//	home.AddTools(server)
//
// Without a URL the home is simulated, and says so. [NewHome] makes the same
// toolset from a client of your own. A [Policy] limits what the tools can see
// and do; locks, alarms, garage doors, automations and updates are read-only
// unless it lists them.
//
// # Using the client
//
// A [Client] keeps every state in memory, reconnects by itself, and uses REST
// while it has no WebSocket.
//
//   - Act, with the effect checked: [Client.Control], [Client.Light].
//   - Call any service: [Client.Call], [Client.CallForResponse].
//   - Read: [Client.Entity], [Client.Entities], [Client.Layout], [Client.History].
//   - Follow: [Client.WaitFor], [Client.Subscribe], [Client.Status].
//
// Errors are of type [*Error]; test their kind with [errors.Is]. After [ErrAuth]
// the client sends nothing more, since failed logins get an address banned.
//
// Package hatest is a fake Home Assistant for your tests.
package homeassistant
