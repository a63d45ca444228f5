package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

// A terminal shows a run, and asks the user.
type terminal struct {
	lines   chan string // a read cannot be interrupted, so it has a goroutine
	midLine bool
}

func newTerminal() *terminal {
	t := &terminal{lines: make(chan string)}
	go func() {
		defer close(t.lines)
		for in := bufio.NewReader(os.Stdin); ; {
			line, err := in.ReadString('\n')
			if line == "" && err != nil {
				return
			}
			t.lines <- strings.TrimSpace(line)
		}
	}()
	return t
}

// ask returns false at the end of the input, or of ctx.
func (t *terminal) ask(ctx context.Context, question string) (line string, ok bool) {
	fmt.Fprint(os.Stderr, question)
	select {
	case line, ok = <-t.lines:
	case <-ctx.Done():
	}
	if !ok {
		fmt.Fprintln(os.Stderr)
	}
	return line, ok
}

func (t *terminal) approve(ctx context.Context, call agent.Call, _ *mcp.Tool) error {
	switch answer, ok := t.ask(ctx, fmt.Sprintf("Run %s? [y/N] ", call.Name)); {
	case !ok:
		return errors.New("nobody is there to approve it (the user can start the chat with -yes)")
	case !isYes(answer):
		return errors.New("the user declined it")
	}
	return nil
}

// elicit asks whether to answer a server, and then for each field of its form.
func (t *terminal) elicit(ctx context.Context, call agent.Call, question *mcp.ElicitParams) (*mcp.ElicitResult, error) {
	if answer, _ := t.ask(ctx, plain(fmt.Sprintf("%s asks: %s %s\nGo on? [y/N] ", call.Name, question.Message, question.URL))); !isYes(answer) {
		return &mcp.ElicitResult{Action: "decline"}, nil
	}
	form, _ := question.RequestedSchema.(map[string]any)
	fields, _ := form["properties"].(map[string]any)
	content := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field, _ := fields[name].(map[string]any)
		about, _ := json.Marshal(field) // it was decoded from JSON
		text, ok := t.ask(ctx, plain(fmt.Sprintf("%s %s: ", name, about)))
		var value any = text
		switch {
		case !ok:
			return &mcp.ElicitResult{Action: "cancel"}, nil
		case text == "":
			continue
		case field["type"] == "boolean":
			value = isYes(text) || text == "true"
		case field["type"] != "string" && json.Valid([]byte(text)):
			value = json.RawMessage(text)
		}
		content[name] = value
	}
	return &mcp.ElicitResult{Action: "accept", Content: content}, nil
}

func isYes(answer string) bool {
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

func (t *terminal) show(e agent.Event) {
	if e.Text != "" {
		fmt.Print(plain(e.Text))
		t.midLine = !strings.HasSuffix(e.Text, "\n")
		return
	}
	t.endLine()
	switch {
	case e.Call != nil:
		fmt.Fprintln(os.Stderr, plain(fmt.Sprintf("→ %s %s", e.Call.Name, e.Call.Args)))
	case e.Result != nil:
		fmt.Fprintf(os.Stderr, "← %.500s\n", plain(e.Result.Text))
	case e.Usage != nil:
		fmt.Fprintf(os.Stderr, "(%d tokens in, %d of them cached; %d out)\n", e.Usage.Input, e.Usage.Cached, e.Usage.Output)
	case e.Retry != "":
		fmt.Fprintln(os.Stderr, "The model is asked again:", plain(e.Retry))
	}
}

func (t *terminal) endLine() {
	if t.midLine {
		fmt.Println()
	}
	t.midLine = false
}

// plain keeps text from a model or a tool from steering the terminal, where it
// could hide the call that is being approved.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\r' {
			return -1
		} else if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
