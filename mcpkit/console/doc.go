// Package console is a web page for a hub: its servers, a form for each tool, a
// chat, and a live feed of events. [Options] add the assistant, the queue of
// approvals, sign-in and the screen's notifications. The page is embedded, and
// loads nothing from elsewhere.
//
//	page := console.New(hub.View, &console.Options{Agent: agent.Agent{Model: model}})
//	mux.Handle("GET /{$}", page)
//	mux.Handle("/console/", page)
//
// Mounted bare, it admits only this machine. Behind an [mcpkit.Guard] with a
// token, list "/" and "/console/assets/*" as public: they hold no data, and the
// page then asks for the token.
//
// The routes under /console/api/ belong to the page, and may change with it.
package console
