// Package gametcp lets an agent play and test a game: the agent sends a line of
// text over TCP, the game runs it on its own loop, and what the game logged
// meanwhile is the reply.
//
// # In the game
//
// Make a [Handler], send the game's log to it ([Handler.LogHandler],
// [Handler.Write]), register commands with [Define] or [Handler.Handle], call
// [Handler.Listen], and call [Handler.Update] once a frame. A command ends at a
// response point, [Handler.Respond], which may be many frames later.
//
// A Godot game uses the addon instead, which [InstallAddon] puts into it, and a
// game in C# the handler in the folder csharp. For another engine,
// docs/game-protocol.md has all that a handler needs.
//
// # Beside the agent
//
// A [Launcher] builds and starts the game, or attaches to it, and
// [Launcher.AddTools] offers it on an MCP server. A [Client] is the bare
// connection. Neither sends a command twice, or gives a reply to the wrong one.
//
// # In tests
//
// Package gametest replays recorded play-throughs, stands in for a game, and
// steps a game frame by frame.
package gametcp
