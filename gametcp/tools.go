package gametcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
)

const (
	maxDiscovered  = 256       // tools that a game can add
	maxResultBytes = 128 << 10 // of a reply's text, for a model
)

var nodeTreeCommand = Command{Name: CommandNodeTree, Description: "Show the running game's tree of nodes."}

var standardCommands = []Command{
	{Name: CommandLaunch, Description: "Start the game, building it first if need be, and return what it shows. Call this before any other game tool."},
	{
		Name:        CommandSelectOption,
		Description: "Choose an option in the game's current dialogue or menu, and return what happens next.",
		Params:      []Param{{Name: "option_index", Type: "integer", Description: "The option's index, from 0", Minimum: new(0.0)}},
	},
	nodeTreeCommand,
	{Name: CommandQuit, Description: "Quit the game, even while it is busy with another command."},
}

// AddTools adds system_launch_program, game_select_option, show_node_tree,
// game_quit and the declared commands to server. Discovered commands join them
// at launch, and stay until the game lists others. Like any tool, one replaces
// a tool of the same name that the server had.
func (l *Launcher) AddTools(server *mcp.Server) {
	t := &l.tools
	t.mu.Lock()
	defer t.mu.Unlock()
	t.servers = append(t.servers, server)
	// A declared command may describe a standard one anew.
	for _, c := range slices.Concat(standardCommands, l.opts.Commands, t.discovered) {
		t.add(server, c)
	}
}

// A toolTable keeps servers in step with the game's commands.
type toolTable struct {
	launcher *Launcher

	mu         sync.Mutex
	servers    []*mcp.Server
	discovered []Command
}

// discover replaces the discovered commands. A bad one costs only itself.
func (t *toolTable) discover(data string) (faults []error) {
	var list struct {
		Version  int               `json:"version"`
		Commands []json.RawMessage `json:"commands"`
	}
	if json.Unmarshal([]byte(data), &list) != nil || list.Version != catalogVersion {
		return []error{fmt.Errorf("the game did not answer %s with a list of version %d", commandList, catalogVersion)}
	}
	if len(list.Commands) > maxDiscovered {
		faults = append(faults, fmt.Errorf("only the first %d of %d commands became tools", maxDiscovered, len(list.Commands)))
		list.Commands = list.Commands[:maxDiscovered]
	}
	var commands []Command
	for _, raw := range list.Commands {
		var c Command
		err := json.Unmarshal(raw, &c)
		// The tree's command may gain parameters, if a call without any still works.
		extendsTree := c.Name == CommandNodeTree && len(c.Params) > 0 && !slices.ContainsFunc(c.Params, func(p Param) bool { return !p.Optional })
		if hasCommand(standardCommands, c.Name) && !extendsTree || hasCommand(t.launcher.opts.Commands, c.Name) || hasCommand(commands, c.Name) {
			continue
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("command %.80q: %w", c.Name, err))
		} else if err := c.validate(); err != nil {
			faults = append(faults, err)
		} else {
			commands = append(commands, c)
		}
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	for _, server := range t.servers {
		for _, old := range t.discovered {
			switch {
			case hasCommand(commands, old.Name):
			case old.Name == CommandNodeTree:
				t.add(server, nodeTreeCommand)
			default:
				server.RemoveTools(old.Name)
			}
		}
		for _, c := range commands {
			// The SDK announces even a tool that has not changed.
			if !slices.ContainsFunc(t.discovered, func(old Command) bool { return reflect.DeepEqual(old, c) }) {
				t.add(server, c)
			}
		}
	}
	t.discovered = commands
	return faults
}

func (t *toolTable) add(server *mcp.Server, c Command) {
	tool := &mcp.Tool{Name: c.Name, Description: c.Description, InputSchema: c.schema()}
	if c.Name == CommandNodeTree {
		tool.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: true}
	}
	server.AddTool(tool, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		command, err := c.encode(req.Params.Arguments)
		if err != nil {
			res := result(nil, nil, fmt.Errorf("not sent: %w; usage: %s", err, c.usage()))
			protocol.Mark(res, protocol.OutcomeRefused)
			return res, nil
		}
		reply, err := t.launcher.do(ctx, command, progressOf(ctx, req))
		if ctx.Err() != nil { // nobody would read the late replies
			return result(nil, reply, err), nil
		}
		res := result(t.launcher.Late(), reply, err)
		if command == CommandLaunch && err == nil {
			t.mention(res)
		} else if command != CommandLaunch && (errors.Is(err, ErrNotRunning) || errors.Is(err, ErrBusy)) && !errors.Is(err, ErrOutcomeUnknown) {
			protocol.Mark(res, protocol.OutcomeNotSent)
		}
		return res, nil
	})
}

// mention names the discovered tools, for a client that is slow to list them.
func (t *toolTable) mention(res *mcp.CallToolResult) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var names []string
	for _, c := range t.discovered {
		if c.Name != CommandNodeTree {
			names = append(names, c.Name)
		}
	}
	if len(names) > 0 {
		res.Content = append(res.Content, &mcp.TextContent{Text: "The game also offers these tools: " + strings.Join(names, ", ")})
	}
}

// progressOf returns nil if the caller asked for no progress.
func progressOf(ctx context.Context, req *mcp.CallToolRequest) func(string) {
	token := req.Params.GetProgressToken()
	if token == nil || req.Session == nil {
		return nil
	}
	var count float64
	return func(message string) {
		count++
		// A client that misses one still gets the result.
		_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: count, Message: message})
	}
}

// result writes, for a model, what came of a command and of earlier ones.
func result(late []*Reply, reply *Reply, err error) *mcp.CallToolResult {
	res := &mcp.CallToolResult{IsError: err != nil || reply.Failed}
	say := func(text string) { res.Content = append(res.Content, &mcp.TextContent{Text: text}) }
	show := func(heading string, r *Reply) {
		switch {
		case r.Text != "":
			say(heading + shorten(r.Text))
		case r.Command == CommandQuit && err == nil:
			say(heading + "The game has quit.")
		case len(r.Images) == 0 || heading != "":
			say(heading + "The game responded, and logged nothing.")
		}
		for _, img := range r.Images {
			res.Content = append(res.Content, &mcp.ImageContent{MIMEType: img.MIMEType, Data: img.Data})
		}
	}
	heading := ""
	for _, r := range late {
		heading = "Reply to this call:\n"
		if r.Command == "" {
			show("The game sent this unasked:\n", r)
		} else {
			show("Late reply to the earlier command "+describe(r.Command)+":\n", r)
		}
	}
	if reply != nil {
		show(heading, reply)
	}
	if err != nil {
		say(err.Error() + advice(err))
	}
	if errors.Is(err, ErrOutcomeUnknown) || reply != nil && reply.Failed && strings.Contains(reply.Text, overdue) {
		protocol.Mark(res, protocol.OutcomeUnknown)
	}
	return res
}

// shorten bounds the reply of a handler that does not do so itself.
func shorten(text string) string {
	if len(text) <= maxResultBytes {
		return text
	}
	kept := capture{limit: maxResultBytes}
	for line := range strings.SplitSeq(text, "\n") {
		kept.add(line, 0)
	}
	return strings.Join(kept.drain(nil), "\n")
}

func advice(err error) string {
	_, exited := errors.AsType[*ExitError](err)
	switch {
	case errors.Is(err, ErrNotRunning), errors.Is(err, ErrOutcomeUnknown) && (exited || errors.Is(err, errDisconnected)):
		return "\nCall " + CommandLaunch + " to start the game."
	case errors.Is(err, ErrOutcomeUnknown) && !errors.Is(err, errInterrupted):
		return "\nDo not repeat it. If its reply still comes, the next game tool's result will have it: " + CommandNodeTree + " is a safe one to call."
	}
	return ""
}
