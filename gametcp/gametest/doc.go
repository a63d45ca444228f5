// Package gametest tests games, and the agents that play them.
//
//   - [Replay] plays a recorded transcript and shows the first reply that differs.
//   - [Driver] runs a Go game in the test's own goroutine, a frame at a time,
//     with no port and no clock.
//   - [Game] is a scripted game, for testing the agent's side.
package gametest
