package provider

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/internal/toolname"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/imagetype"
)

// A Tool is one in the form that every provider accepts.
type Tool struct {
	Name, Description string
	Parameters        json.RawMessage
}

// A Toolset is the tools of a request, sorted so that a conversation's start keeps its bytes.
type Toolset struct {
	Tools []Tool
	own   map[string]string
}

// NewToolset rewrites tools' names and schemas, since one bad tool fails a whole request.
func NewToolset(tools []*mcp.Tool) Toolset {
	set := Toolset{own: map[string]string{}}
	for _, t := range slices.SortedStableFunc(slices.Values(tools), func(a, b *mcp.Tool) int { return cmp.Compare(a.Name, b.Name) }) {
		name := SafeName(t.Name)
		if _, repeated := set.own[name]; !repeated {
			set.own[name], set.Tools = t.Name, append(set.Tools, Tool{name, t.Description, Parameters(t.InputSchema)})
		}
	}
	return set
}

// SafeName returns the name under which a tool is sent.
func SafeName(name string) string { return toolname.Join("", name) }

// Call returns a model's call under its tool's own name. Arguments that do not
// parse become a string, and so do none at all if the reply was cut off there.
func (s Toolset) Call(id, name, arguments string, cutOff bool) agent.Call {
	args := []byte(strings.TrimSpace(arguments))
	if (len(args) == 0 || string(args) == "null") && !cutOff {
		args = []byte("{}")
	} else if rawjson.Check(args) != nil {
		args = rawjson.Quote(string(args))
	}
	return agent.Call{ID: id, Name: cmp.Or(s.own[name], name), Args: args}
}

// Arguments returns those of an earlier call as an object, in the bytes that they have after the transcript was saved.
func Arguments(c agent.Call) string {
	args := cmp.Or(string(c.Args), "{}")
	if rawjson.Kind([]byte(args)) != '{' { // servers that parse the history would refuse it
		args = fmt.Sprintf(`{"unparsed_arguments":%s}`, args)
	}
	var compact, escaped bytes.Buffer
	if json.Compact(&compact, []byte(args)) != nil {
		return args
	}
	json.HTMLEscape(&escaped, compact.Bytes())
	return escaped.String()
}

// Messages returns a conversation that may have begun elsewhere as a provider can
// take it. Images of other types become notes, and a blank reply is left out. The ids
// of calls that do not match validID, or that repeat where they have to be unique, are replaced.
func Messages(messages []agent.Message, validID *regexp.Regexp, unique bool) []agent.Message {
	messages = slices.DeleteFunc(slices.Clone(messages), func(m agent.Message) bool { // as when reasoning has used all its tokens
		return m.Role == agent.RoleAssistant && len(m.Calls) == 0 && strings.TrimSpace(m.Text) == ""
	})
	seen, renamed := map[string]int{}, map[string]string{}
	for i := range messages {
		m := &messages[i]
		images := m.Images
		m.Images, m.Calls, m.CallID = nil, slices.Clone(m.Calls), cmp.Or(renamed[m.CallID], m.CallID)
		for _, image := range images {
			if kind := imagetype.Of(image.MIMEType, image.Data); kind != "" {
				m.Images = append(m.Images, agent.Image{MIMEType: kind, Data: image.Data})
			} else {
				m.Text = strings.TrimSpace(m.Text + "\n" + imagetype.Note(image.MIMEType, image.Data))
			}
		}
		for n, c := range m.Calls {
			if seen[c.ID]++; !validID.MatchString(c.ID) || unique && seen[c.ID] > 1 {
				sum := sha256.Sum256(fmt.Append(nil, seen[c.ID], " ", c.ID))
				m.Calls[n].ID = hex.EncodeToString(sum[:])[:9] // the only form that Mistral accepts
			}
			renamed[c.ID] = m.Calls[n].ID
		}
	}
	return messages
}

// InTurns is for endpoints that have the user and the assistant take turns, the user last. A run
// that failed leaves two prompts in a row, and one that goes on without a prompt two replies.
func InTurns(messages []agent.Message) (out []agent.Message) {
	for i, m := range messages {
		if last := len(out) - 1; last >= 0 && m.Role == agent.RoleUser && out[last].Role == agent.RoleUser {
			out[last].Text, out[last].Images = out[last].Text+"\n\n"+m.Text, slices.Concat(out[last].Images, m.Images)
			continue
		}
		out = append(out, m)
		if m.Role == agent.RoleAssistant && len(m.Calls) == 0 && (i+1 == len(messages) || messages[i+1].Role == agent.RoleAssistant) {
			out = append(out, agent.Message{Role: agent.RoleUser, Text: "Go on."})
		}
	}
	return out
}

// ResultText returns that of a tool's message, which providers refuse empty.
func ResultText(m agent.Message) string { return cmp.Or(m.Text, "(no text)") }

// Number reads a count of tokens. Anything else is 0.
func Number(value json.RawMessage) int {
	n, _ := strconv.ParseFloat(string(value), 64)
	return int(min(max(n, 0), math.MaxInt32))
}
