package demogame

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/gametcp"
)

// framesPerLine paces the dialogue, so that a choice takes several frames to play out.
const framesPerLine = 3

// A Game is the state that the frame loop advances.
type Game struct {
	handler *gametcp.Handler
	out     io.Writer

	scene   string
	unsaid  []string // the scene's lines that have yet to appear
	wait    int      // frames until the next does
	bag     []string
	lampLit bool
}

// New returns a game that h drives and that prints to out, which should include h.
func New(h *gametcp.Handler, out io.Writer) *Game {
	g := &Game{handler: h, out: out, scene: "shore"}
	h.Handle(gametcp.CommandLaunch, func(*gametcp.Call) error {
		g.enter(g.scene)
		return nil
	})
	h.Handle(gametcp.CommandNodeTree, func(c *gametcp.Call) error {
		g.tree().print(out, "")
		c.Respond()
		return nil
	})
	gametcp.Define(h, gametcp.CommandSelectOption, "", g.choose)
	gametcp.Define(h, "give_item", "Put an item in the player's bag, as a shortcut for testing.", g.give)
	gametcp.Define(h, "show_picture", "Draw the lighthouse as it looks now.", func(c *gametcp.Call, _ struct{}) error {
		if err := c.AddImage(picture(g.lampLit)); err != nil {
			return err
		}
		c.Respond()
		return nil
	})
	return g
}

// Frame advances the game by one frame, and reports whether it goes on.
func (g *Game) Frame() bool {
	if !g.handler.Update() {
		return false
	}
	if g.wait--; len(g.unsaid) == 0 || g.wait > 0 {
		return true
	}
	fmt.Fprintln(g.out, g.unsaid[0])
	if g.unsaid, g.wait = g.unsaid[1:], framesPerLine; len(g.unsaid) == 0 {
		for i, o := range g.options() {
			fmt.Fprintf(g.out, "%d: %s\n", i, o.text)
		}
		g.handler.Respond() // it is the player's turn
	}
	return true
}

func (g *Game) enter(name string) {
	s := story[name]
	g.scene, g.unsaid, g.wait = name, s.lines, framesPerLine
	g.lampLit = s.lit
	if s.gives != "" {
		g.take(s.gives)
	}
}

func (g *Game) take(item string) {
	if !slices.Contains(g.bag, item) {
		g.bag = append(g.bag, item)
	}
}

func (g *Game) options() []option {
	return slices.DeleteFunc(slices.Clone(story[g.scene].options), func(o option) bool {
		return o.needs != "" && !slices.Contains(g.bag, o.needs)
	})
}

type choice struct {
	Index uint `json:"option_index"`
}

func (g *Game) choose(_ *gametcp.Call, in choice) error {
	options := g.options()
	if len(options) == 0 {
		return errors.New("the story is over")
	}
	if in.Index >= uint(len(options)) {
		return fmt.Errorf("the options are 0 to %d", len(options)-1)
	}
	fmt.Fprintln(g.out, "You chose:", options[in.Index].text)
	g.enter(options[in.Index].next)
	return nil
}

type gift struct {
	Item string `json:"item" enum:"oil,matches" jsonschema:"What to give"`
}

func (g *Game) give(_ *gametcp.Call, in gift) error {
	g.take(in.Item)
	fmt.Fprintln(g.out, "Your bag holds:", strings.Join(g.bag, ", "))
	g.enter(g.scene) // the options may have changed
	return nil
}

type node struct {
	label    string
	children []node
}

func (g *Game) tree() node {
	dialogue, bag := node{label: "Dialogue (Panel)"}, node{label: "Bag (Inventory)"}
	for i, o := range g.options() {
		dialogue.children = append(dialogue.children, node{label: fmt.Sprintf("Option%d (Button) %q", i, o.text)})
	}
	for _, item := range g.bag {
		bag.children = append(bag.children, node{label: item + " (Item)"})
	}
	return node{"root (Window)", []node{
		{g.scene + " (Scene)", []node{{label: fmt.Sprintf("Lamp (Light) lit=%t", g.lampLit)}, {"Player (Actor)", []node{bag}}}},
		dialogue,
	}}
}

func (n node) print(w io.Writer, indent string) {
	fmt.Fprintln(w, indent+n.label)
	for _, child := range n.children {
		child.print(w, indent+"  ")
	}
}
