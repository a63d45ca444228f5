package gametcp_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/gametcp"
)

// A game with one command, which takes several frames, and a client for it.
func ExampleHandler() {
	h := gametcp.NewHandler(nil)
	defer h.Close()
	logger := slog.New(h.LogHandler(nil))

	var x, stepsLeft int
	type walk struct {
		Steps int `json:"steps" minimum:"1" jsonschema:"How far"`
	}
	gametcp.Define(h, "walk", "Walk east.", func(_ *gametcp.Call, in walk) error {
		stepsLeft = in.Steps
		return nil
	})
	addr, err := h.Listen("127.0.0.1:0")
	if err != nil {
		log.Print(err)
		return
	}

	go func() { // the agent, which is normally another process
		ctx := context.Background()
		client, err := gametcp.Dial(ctx, addr.String(), nil)
		if err != nil {
			log.Print(err)
			return
		}
		defer client.Close() // which ends the game
		if reply, err := client.Send(ctx, "walk 3"); err == nil {
			fmt.Println(reply.Text)
		}
	}()

	for h.Update() { // false once the game should end
		if stepsLeft > 0 {
			x++
			logger.Info("step", "x", x)
			if stepsLeft--; stepsLeft == 0 {
				h.Respond() // it is the player's turn again
			}
		}
		time.Sleep(time.Second / 60)
	}
	// Output:
	// step x=1
	// step x=2
	// step x=3
}

// Offer a Godot game as tools on an MCP server of your own.
func ExampleLauncher_AddTools() {
	game, err := gametcp.NewLauncher(&gametcp.LauncherOptions{
		Command:  []string{"godot", "--path", "mygame", "--", "--port={port}"},
		Discover: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	defer game.Close()
	server := mcp.NewServer(&mcp.Implementation{Name: "mygame"}, nil)
	game.AddTools(server)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Print(err)
	}
}

// Play a game that is running already.
func ExampleLauncher_attach() {
	addr := startGame()
	game, err := gametcp.NewLauncher(&gametcp.LauncherOptions{Attach: addr})
	if err != nil {
		log.Fatal(err)
	}
	defer game.Close()
	for _, command := range []string{"system_launch_program", "game_select_option 2", "game_quit"} {
		reply, err := game.Send(context.Background(), command)
		if err != nil {
			log.Print(err)
			return
		}
		if command == "game_select_option 2" {
			fmt.Println(reply.Text)
		}
	}
	// Output:
	// You chose option 2.
}

func ExampleSplitCommand() {
	command, err := gametcp.SplitCommand(`godot --path "My Game" -- --port={port}`)
	fmt.Printf("%q %v\n", command, err)
	// Output: ["godot" "--path" "My Game" "--" "--port={port}"] <nil>
}

func startGame() string {
	h := gametcp.NewHandler(nil)
	h.Handle(gametcp.CommandLaunch, func(c *gametcp.Call) error {
		c.Respond()
		return nil
	})
	h.Handle(gametcp.CommandSelectOption+` (\d+)`, func(c *gametcp.Call) error {
		fmt.Fprintf(h, "You chose option %s.\n", c.Args[0])
		c.Respond()
		return nil
	})
	addr, err := h.Listen("127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		defer h.Close()
		for h.Update() {
			time.Sleep(time.Millisecond)
		}
	}()
	return addr.String()
}
