// Package oauth signs in to MCP servers, and keeps their tokens.
//
// Give a hub a [Store], and a remote server that asks for OAuth gets its stored
// token, refreshed as needed. Without one it has the state
// [mcpkit.StateNeedsSignIn]. Nothing here involves a person unless [Store.Begin]
// is called:
//
//	store := oauth.NewStore(stateDir, nil)
//	hub := mcpkit.NewHub(&mcpkit.Options{Authorizer: store})
//	...
//	signIn, err := store.Begin(ctx, server)
//	err = signIn.Prompt(os.Stdin, os.Stderr)
//
// Any number of processes may share a folder. A hub notices within a second
// that another has signed in or out. [Store.Handler] offers both over HTTP, and
// mcpkittest has a server to test them with.
package oauth
