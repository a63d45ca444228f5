// The game that docs/games.md quotes. No test builds it, since Ebitengine needs
// cgo and the headers of X11: copy it into a module of your own.
package main

import (
	"flag"
	"fmt"
	"image"
	"image/color"
	"log"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/gomcpkit/go-mcpkit/gametcp"
)

type Game struct {
	agent      *gametcp.Handler
	screenshot *gametcp.Call
	x, steps   int
}

func (g *Game) Update() error {
	if !g.agent.Update() {
		return ebiten.Termination
	}
	if g.steps > 0 { // set by a command
		g.x++
		if g.steps--; g.steps == 0 {
			fmt.Fprintln(g.agent, "You stand at", g.x)
			g.agent.Respond()
		}
	}
	return nil
}

func (g *Game) Draw(screen *ebiten.Image) {
	screen.Set(g.x, 10, color.White)
	if call := g.screenshot; call != nil { // kept by a command
		g.screenshot = nil
		picture := image.NewRGBA(screen.Bounds())
		screen.ReadPixels(picture.Pix)
		if err := call.AddImage(picture); err != nil {
			fmt.Fprintln(g.agent, "[EXCEPTION]", err)
		}
		call.Respond()
	}
}

func (*Game) Layout(int, int) (int, int) { return 160, 120 }

type walk struct {
	Steps int `json:"steps" minimum:"1"`
}

func main() {
	port := flag.Int("port", 0, "the port for the agent")
	flag.Parse()
	g := &Game{agent: gametcp.NewHandler(nil)}
	defer g.agent.Close()
	g.agent.Handle(gametcp.CommandLaunch, func(call *gametcp.Call) error { call.Respond(); return nil })
	gametcp.Define(g.agent, "walk", "Walk east.", func(_ *gametcp.Call, in walk) error { g.steps = in.Steps; return nil })
	gametcp.Define(g.agent, "screenshot", "Take a picture.", func(call *gametcp.Call, _ struct{}) error { g.screenshot = call; return nil })
	_, err := g.agent.Listen(fmt.Sprintf("127.0.0.1:%d", *port))
	if err == nil {
		err = ebiten.RunGame(g)
	}
	if err != nil {
		log.Print(err)
	}
}
