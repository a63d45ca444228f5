package demogame_test

import (
	"flag"
	"testing"

	"github.com/gomcpkit/go-mcpkit/examples/internal/demogame"
	"github.com/gomcpkit/go-mcpkit/gametcp"
	"github.com/gomcpkit/go-mcpkit/gametcp/gametest"
)

var update = flag.Bool("update", false, "rewrite the transcripts")

// The game's side: replay a play-through, frame by frame.
func TestLighthouse(t *testing.T) {
	h := gametcp.NewHandler(nil)
	defer h.Close()
	game := demogame.New(h, h)
	driver := gametest.NewDriver(t, h, func() { game.Frame() }, nil)
	gametest.Replay(t, driver, "testdata/lighthouse.txt", &gametest.ReplayOptions{
		Mask:   []string{gametest.MaskTimes, gametest.MaskIDs},
		Update: *update,
	})
}
