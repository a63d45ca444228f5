package agent_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func has(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if want, absent := strings.CutPrefix(want, "!"); strings.Contains(fmt.Sprintf("%+v", got), want) == absent {
			t.Errorf("got %.1500s\nwith (%t) %s", fmt.Sprintf("%+v", got), absent, want)
		}
	}
}

// checkPairs fails unless each call is followed by its result, and each result follows its call.
func checkPairs(t *testing.T, messages []agent.Message) {
	t.Helper()
	var open []agent.Call
	for _, m := range append(slices.Clip(messages), agent.Message{}) {
		switch {
		case m.Role == agent.RoleTool && len(open) > 0 && open[0].ID == m.CallID:
			open = open[1:]
		case m.Role == agent.RoleTool || len(open) > 0:
			t.Fatalf("a call is parted from its result: %.2000s", fmt.Sprintf("%+v", messages))
		default:
			open = m.Calls
		}
	}
}

func sizeOf(req *agent.Request) int {
	data, _ := json.Marshal([]any{req.Messages, req.Tools})
	return len(data)
}

func TestOldScreenshotsGiveWayInSteps(t *testing.T) {
	screenshot := base64.StdEncoding.EncodeToString(make([]byte, 3000))
	a, _, model := setUp(t, []tool{{Name: "look", Result: `{"content":[{"type":"image","mimeType":"image/png","data":"` + screenshot + `"}]}`}},
		append(slices.Repeat([]mcpkittest.Turn{calls("look", "{}")}, 200), says("Done."))...)
	a.MaxSteps = 201
	transcript := run(t, a, "Done.")
	same(t, 200, len(slices.DeleteFunc(transcript.Messages, func(m agent.Message) bool { return len(m.Images) == 0 })))
	var largest [2]int
	requests, onlyGrew := model.Requests(), 0
	for i, req := range requests[1:] {
		checkPairs(t, req.Messages)
		images := len(slices.DeleteFunc(slices.Clone(req.Messages), func(m agent.Message) bool { return len(m.Images) == 0 }))
		if images > 4 || len(req.Messages[len(req.Messages)-1].Images) != 1 {
			t.Fatalf("request %d has %d images", i, images)
		}
		if earlier := requests[i].Messages; len(earlier) < len(req.Messages) && reflect.DeepEqual(earlier, req.Messages[:len(earlier)]) {
			onlyGrew++
		}
		largest[i/100] = max(largest[i/100], sizeOf(&req))
	}
	if largest[1] > largest[0]+10 || onlyGrew < 130 {
		t.Errorf("the largest requests of each half have %v bytes, and %d of 200 only add to the last", largest, onlyGrew)
	}
	has(t, requests[200].Messages, "older image(s) left out", "calls of this tool just before this one are left out")
}

func TestTheModelCanPageThroughWhatWasCut(t *testing.T) {
	whole := "start " + strings.Repeat("é0123456789", 20_000) + " end"
	a, _, _ := setUp(t, []tool{{Name: "long", Reply: whole}})
	read, goesOn := "", regexp.MustCompile(`(?s)^(.*)\n\[(?:It has \d+ bytes, and goes on at offset (\d+)|The end)\.\]$`)
	a.Model = agent.ModelFunc(func(_ context.Context, req *agent.Request) (agent.Message, error) {
		last := req.Messages[len(req.Messages)-1].Text
		if head, rest, isCut := strings.Cut(last, "\n[cut from"); isCut {
			_, args, _ := strings.Cut(rest, "call read_result with ")
			read = head
			has(t, req.Tools[len(req.Tools)-1].Name, "read_result")
			return calls("read_result", strings.TrimSuffix(args, ".]")).Reply, nil
		}
		page := goesOn.FindStringSubmatch(last)
		if page == nil {
			return calls("long", "{}").Reply, nil
		}
		if read += page[1]; page[2] == "" {
			has(t, req.Messages[2].Text, "start é", "read_result") // by now only a note
			same(t, true, len(req.Messages[2].Text) < 400)
			return says("Done.").Reply, nil
		}
		return calls("read_result", `{"result":2,"offset":`+page[2]+`}`).Reply, nil
	})
	a.Approve = func(_ context.Context, call agent.Call, _ *mcp.Tool) error {
		same(t, "home__long", call.Name)
		return nil
	}
	run(t, a, "Done.")
	same(t, true, read == whole)
}

// small is a model with a context of so many bytes, which calls a tool until it has done so n times.
type small struct {
	t                   *testing.T
	bytes, n            int
	refusals, summaries int
}

func (m *small) Chat(_ context.Context, req *agent.Request) (agent.Message, error) {
	checkPairs(m.t, req.Messages)
	if sizeOf(req) > m.bytes {
		m.refusals++
		return agent.Message{}, &agent.ModelError{Status: 400, Message: "the request exceeds the available context size"}
	}
	reply := calls("long", "{}").Reply
	switch {
	case strings.Contains(req.Messages[0].Text, "Summarise the conversation"):
		m.summaries++
		reply = says("<think>Hm.</think>So far, so good.").Reply
	case m.n == 0:
		reply = says("Done.").Reply
	default:
		m.n--
		has(m.t, req.Messages[:2], "Be brief.", "Count the sheep.")
	}
	reply.Usage = agent.Usage{Input: sizeOf(req) / 3, Output: 1}
	return reply, nil
}

func TestARunOutlastsItsContext(t *testing.T) {
	for _, stated := range []int{0, 4000} {
		for _, result := range []int{500, 30_000} {
			a, home, _ := setUp(t, []tool{{Name: "long", Reply: strings.Repeat("x", result)}})
			model := &small{t: t, bytes: 12_000, n: 60}
			var used agent.Usage
			a.Model, a.ContextTokens, a.MaxSteps, a.System = model, stated, 100, "Be brief."
			a.OnEvent = func(e agent.Event) {
				if e.Usage != nil {
					used.Input, used.Output = used.Input+e.Usage.Input, used.Output+e.Usage.Output
				}
			}
			transcript, err := a.Run(t.Context(), "Count the sheep.")
			if err != nil || len(home.Calls()) != 60 || len(transcript.Messages) != 122 || model.summaries == 0 || model.refusals > 3 || (model.refusals == 0) != (stated > 0) {
				t.Fatalf("with %d stated, results of %d: %v, %d calls, %d messages, %+v", stated, result, err, len(home.Calls()), len(transcript.Messages), model)
			}
			same(t, agent.Usage{Input: used.Input, Output: 61 + model.summaries}, transcript.Usage())
			has(t, slices.DeleteFunc(transcript.Messages, func(m agent.Message) bool { return m.Summary == "" })[0].Summary, "So far, so good.", "!Hm.")
		}
	}
}

func TestAPromptThatIsTooLongDoesNotEndTheConversation(t *testing.T) {
	model := &small{t: t, bytes: 8000}
	a := agent.Agent{Model: model}
	transcript, err := a.Run(t.Context(), strings.Repeat("word ", 100_000))
	same(t, true, errors.Is(err, agent.ErrContextFull))
	if transcript, err = a.Continue(t.Context(), transcript, "Never mind."); err != nil || transcript.Text() != "Done." || model.summaries > 8 {
		t.Errorf("got %v after %+v", err, model)
	}
}

func TestManyToolsAreSearched(t *testing.T) {
	many := []tool{{Name: "brew", Description: "Make a cup of coffee.", Reply: "Brewed."}}
	for i := range 172 {
		many = append(many, tool{Name: fmt.Sprint("filler", i), Description: "Fill.", Reply: "Filled."})
	}
	script := []mcpkittest.Turn{calls("search_tools", `{"query":"coffee"}`), calls("home__brew", "{}").After("home__brew"), calls("filler7", "{}").After("Brewed."), says("Done.").After("Filled.")}
	offered := func(model *mcpkittest.Model) (all []string) {
		for _, req := range model.Requests() {
			var names []string
			for _, tool := range req.Tools {
				names = append(names, tool.Name)
			}
			all = append(all, strings.Join(names, " "))
		}
		return all
	}
	want := []string{"search_tools", "home__brew search_tools", "home__brew search_tools", "home__brew home__filler7 search_tools"}
	for _, budget := range []agent.Agent{{}, {MaxTools: 1000, MaxToolBytes: 2000}, {MaxTools: 1000, ContextTokens: 4000}} {
		a, _, model := setUp(t, many, script...)
		a.MaxTools, a.MaxToolBytes, a.ContextTokens = budget.MaxTools, budget.MaxToolBytes, budget.ContextTokens
		run(t, a, "Done.")
		same(t, want, offered(model))
	}
	refusal := mcpkittest.Turn{Err: &agent.ModelError{Status: 400, Message: "Invalid 'tools': array too long. Expected an array with maximum length 64."}}
	a, _, model := setUp(t, many[:100], append([]mcpkittest.Turn{refusal}, script...)...)
	run(t, a, "Done.")
	same(t, want, offered(model)[1:])
}

func TestWhatAModelCannotTakeBecomesANote(t *testing.T) {
	a, _, model := setUp(t, []tool{{Name: "draw", Result: `{"content":[{"type":"image","mimeType":"image/svg+xml","data":"AQI="}]}`}},
		mcpkittest.Turn{Err: &agent.ModelError{Status: 400, Message: "content must be a string"}},
		calls("draw", "{}").After("the model does not take them"), says("Done.").After("left out: image/svg+xml"))
	transcript, err := a.ContinueWithImages(t.Context(), nil, "What is this?", agent.Image{MIMEType: "image/png", Data: []byte{1}})
	same(t, nil, err)
	same(t, []int{1, 1, 0}, []int{len(transcript.Messages[0].Images), len(model.Requests()[0].Messages[0].Images), len(model.Requests()[2].Messages[0].Images)})
}

func TestStructuredContentIsSeenOnce(t *testing.T) {
	const rows = `{"rows":[{"name":"Zoë","age":31},{"name":"Bo","age":4}],"total":2}`
	for text, want := range map[string]string{
		"2 rows":                                "2 rows\n" + rows,
		"Zoë is 31, Bo is 4":                    "Zoë is 31, Bo is 4",
		strings.Replace(rows, "ë", `\u00eb`, 1): strings.Replace(rows, "ë", `\u00eb`, 1),
	} {
		a, _, _ := setUp(t, []tool{{Name: "query", Result: strings.TrimSuffix(mcpkittest.Text(text), "}") + `,"structuredContent":` + rows + `}`}})
		results, _ := a.Dispatch(t.Context(), agent.Call{Name: "query"})
		same(t, want, results[0].Text)
	}
}

func TestBeforeTurnEditsOnlyWhatIsSent(t *testing.T) {
	a, home, model := setUp(t, nil, says(on).After("Stop"), says("Done.").After("no tool may be called now"))
	a.BeforeTurn = func(_ context.Context, req *agent.Request) error {
		req.Messages[0].Text, req.ToolChoice = "Stop", "none"
		return nil
	}
	same(t, "Go", run(t, a, "Done.").Messages[0].Text)
	same(t, "none 0", fmt.Sprint(model.Requests()[0].ToolChoice, " ", len(home.Calls())))
}

func TestASchemaForTheAnswerDoesNotMakeACallOne(t *testing.T) {
	const plan = `{"tool":"home__on","args":{}}`
	for _, textCalls := range []bool{false, true} {
		a, home, _ := setUp(t, nil, says("<function=on></function>"), says(on), says(plan))
		a.TextCalls, a.BeforeTurn = textCalls, func(_ context.Context, req *agent.Request) error {
			req.Schema = []byte(`{"type":"object"}`)
			return nil
		}
		run(t, a, plan)
		same(t, 2, len(home.Calls()))
	}
}

func TestWhatATextLacksOfItsStructuredContentIsAdded(t *testing.T) {
	for _, c := range [][3]string{
		{"Measured in 2025.", `{"celsius":20}`, `{"celsius":20}`},
		{"Is it locked?", `{"locked":false}`, `{"locked":false}`},
		{"Ceiling Light in the Living Room", `{"rows":[{"area":"Living Room","id":"l7","name":"Ceiling Light"}]}`, `rows[0].id: "l7"`},
		{"Found 1 to 3.", `{"ids":[1,3,7]}`, `{"ids":[1,3,7]}`},
	} {
		a, _, _ := setUp(t, []tool{{Name: "query", Result: strings.TrimSuffix(mcpkittest.Text(c[0]), "}") + `,"structuredContent":` + c[1] + `}`}})
		results, _ := a.Dispatch(t.Context(), agent.Call{Name: "query"})
		same(t, c[0]+"\n"+c[2], results[0].Text)
	}
}
