// Demogame is a small dialogue game for an agent to play over TCP. Its source
// is in examples/internal/demogame.
//
//	demogame --port=9000
package main

import (
	"os"

	"github.com/gomcpkit/go-mcpkit/examples/internal/demogame"
)

func main() { os.Exit(demogame.Main(os.Args[1:])) }
