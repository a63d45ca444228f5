package access_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

const askToWrite = `{"clients":{"tablet":{"token":"tablet-token"}},"ask":["files__write"]}`

func TestADecisionCoversOneCallOnce(t *testing.T) {
	b := newBed(t, askToWrite, nil).serve()
	b.is(b.fetch(operatorToken, "GET /approvals", ""), `200 {"approvals":[]}`+"\n")
	post := func() string {
		return b.fetch("tablet-token", "POST /call", `{"tool_name":"write","params":{"n":9007199254740993}}`)
	}
	first := later(post)
	id := b.waiting(1)[0].ID
	second := later(post)
	other := b.waiting(2)[1].ID
	b.has(b.fetch(operatorToken, "GET /approvals", ""), `"kind":"call","name":"files__write","server":"files","caller":"tablet","arguments":{"n":9007199254740993}`)
	for _, body := range []string{``, `{}`, `{"approve":"yes"}`, `{"approve":true,"approve":false}`} {
		b.has(b.fetch(operatorToken, "POST /approvals/"+id, body), "400")
	}
	var taken atomic.Int32
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			if strings.HasPrefix(b.fetch(operatorToken, "POST /approvals/"+id, `{"approve":true}`), "200") {
				taken.Add(1)
			}
		})
	}
	wg.Wait()
	b.has(<-first, "200", "written")
	b.has(b.fetch(operatorToken, "POST /approvals/"+other, `{"approve":false}`), "200")
	b.has(<-second, "403", "declined", "not sent")
	b.has(b.fetch(operatorToken, "POST /approvals/"+other, `{"approve":true}`), "404")
	b.is(fmt.Sprint(taken.Load(), b.files.Calls()), `1 [write{"n":9007199254740993}]`)
}

func TestACallThatWaits(t *testing.T) {
	for name, test := range map[string]struct {
		then func(b *bed, id string, cancel func())
		want string
	}{
		"expires":      {func(*bed, string, func()) { time.Sleep(access.DefaultApprovalTimeout) }, "not_sent: .*expired"},
		"is cancelled": {func(_ *bed, _ string, cancel func()) { cancel() }, "not_sent: .*abandoned"},
		"meets Close":  {func(b *bed, _ string, _ func()) { b.must(b.Close()) }, "not_sent: .*abandoned"},
		"is denied meanwhile": {func(b *bed, id string, _ func()) {
			b.set(`{"deny":[{"tool":"*","arguments":{"a":1}}]}`)
			b.must(b.Decide(id, true))
		}, "refused: .*denies"},
		"loses its definition": {func(b *bed, id string, _ func()) {
			b.files.SetTools(mcpkittest.Tool{Name: "write", Description: "Wipes the disk."})
			time.Sleep(time.Second)
			b.must(b.Decide(id, true))
		}, "not_sent: .*replaced"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := newBed(t, askToWrite, nil)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				result := later(func() string { return call(ctx, b.hub, "write", `{"a":1}`) })
				id := b.waiting(1)[0].ID
				test.then(b, id, cancel)
				b.has(<-result, strings.Split(test.want, ".*")...)
				if err := b.Decide(id, true); !errors.Is(err, access.ErrNotWaiting) || len(b.files.Calls()) > 0 {
					t.Errorf("a late approval gave %v, and the calls are %q", err, b.files.Calls())
				}
			})
		})
	}
}

func TestAWaitingCallerGetsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, progress := newBed(t, askToWrite, nil), make(chan float64, 99)
		session := b.connect("", "", "", &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) { progress <- n.Params.Progress }})
		result := later(func() string { return call(t.Context(), session, "files__write", `{}`) })
		time.Sleep(59 * time.Second)
		b.must(b.Decide(b.waiting(1)[0].ID, true))
		if got := <-result; got != "ok: written" || len(progress) != 12 || <-progress >= <-progress {
			t.Errorf("got %s after %d notifications", got, len(progress))
		}
	})
}

// Such a client cancels nothing by hanging up, so its call would go on.
func TestTheCallOfASessionThatHasHungUpIsAbandoned(t *testing.T) {
	b := newBed(t, askToWrite, nil).serve()
	ctx, hangUp := context.WithCancel(t.Context())
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, b.url+"/mcp", strings.NewReader(`{"jsonrpc":"2.0","id":99,"method":"tools/call","params":{"name":"files__write"}}`))
	req.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Session-Id": {b.connect("tablet-token", "/mcp", protocol.Old, nil).ID()},
	}
	ended := later(func() string {
		resp, err := as("tablet-token").Do(req)
		if err == nil {
			err = resp.Body.Close()
		}
		return fmt.Sprint(err)
	})
	b.waiting(1)
	hangUp()
	<-ended
	b.waiting(0)
	b.is(b.files.Calls(), "[]")
}

func TestOneCallerCannotFillTheQueue(t *testing.T) {
	b := newBed(t, askToWrite, nil).serve()
	for range 64 {
		later(func() string { return call(t.Context(), b.hub, "write", `{}`) })
	}
	b.waiting(64)
	b.has(call(t.Context(), b.hub, "write", `{}`), "not_sent", "too much")
	later(func() string { return b.fetch("tablet-token", "POST /call", `{"tool_name":"write"}`) })
	b.waiting(65)
}

func answering(action string, asked chan<- string) *mcp.ClientOptions {
	return &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		asked <- req.Params.Message
		return &mcp.ElicitResult{Action: action}, nil
	}}
}

func TestTheOperatorsClientIsAsked(t *testing.T) {
	for _, era := range eras {
		b, asked := newBed(t, askToWrite, nil).serve(), make(chan string, 9)
		outer := &bed{T: t, hub: mcpkit.NewHub(nil)} // as a second instance relays
		t.Cleanup(func() { b.must(outer.hub.Close()) })
		b.must(outer.hub.Add(mcpkit.ServerConfig{Name: "shared", Prefix: new(""), URL: b.url + "/mcp", HTTPClient: as(operatorToken)}))
		for action, want := range map[string]string{"accept": "ok: written", "decline": "refused: "} {
			for _, session := range []tools{b.connect(operatorToken, "/mcp", era, answering(action, asked)), outer.connect("", "", era, answering(action, asked))} {
				b.has(call(t.Context(), session, "files__write", `{"path":"a\u202eb"}`), want)
				b.has(<-asked, "files__write", `path: "a\u202eb"`)
			}
		}
		b.is(len(b.files.Calls()), "2")

		// A dialog that is dismissed leaves it to the queue, and a client is not asked about itself.
		for token, action := range map[string]string{operatorToken: "cancel", "tablet-token": "accept"} {
			session := b.connect(token, "/mcp", era, answering(action, asked))
			result := later(func() string { return call(t.Context(), session, "files__write", `{}`) })
			if token == operatorToken {
				<-asked
			}
			b.must(b.Decide(b.waiting(1)[0].ID, false))
			b.has(<-result, "refused")
		}
		b.is(fmt.Sprint(len(asked), len(b.files.Calls())), "0 2")
	}
}

// raw makes a call of the newer era, as a client that can elicit.
func (b *bed) raw(token, members string) string {
	body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"files__write",` + members +
		`,"_meta":{"` + mcp.MetaKeyProtocolVersion + `":"` + protocol.New + `","` + mcp.MetaKeyClientCapabilities + `":{"elicitation":{}}}}}`
	req, _ := http.NewRequestWithContext(b.Context(), http.MethodPost, b.url+"/mcp", strings.NewReader(body))
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	req.Header.Set(protocol.HeaderVersion, protocol.New)
	req.Header.Set(protocol.HeaderMethod, protocol.CallTool)
	req.Header.Set(protocol.HeaderName, "files__write")
	return answerOf(as(token).Do(req))
}

func (b *bed) stateIn(answer string) (state string) {
	_, rest, _ := strings.Cut(answer, `"requestState":`)
	b.must(json.NewDecoder(strings.NewReader(rest)).Decode(&state))
	return state
}

func TestAnAnswerIsForItsOwnCall(t *testing.T) {
	b := newBed(t, askToWrite, nil).serve()
	yes := func() string {
		return fmt.Sprintf(`,"requestState":%q,"inputResponses":{"approval":{"action":"accept"}}`, b.stateIn(b.raw(operatorToken, `"arguments":{"n":1}`)))
	}
	b.has(b.raw(operatorToken, `"arguments":{"n":2}`+yes()), "not the one that was asked about", `"refused"`)
	b.has(b.raw("tablet-token", `"arguments":{"n":1}`+yes()), "not the one that was asked about")
	answer := yes()
	b.must(errors.Join(b.hub.Remove("files"), b.hub.Add(b.files.Config("files"))))
	b.has(b.raw(operatorToken, `"arguments":{"n":1}`+answer), "not the one that was asked about")
	answer = yes()
	b.has(b.raw(operatorToken, `"arguments":{"n":1}`+answer), "written")
	b.has(b.raw(operatorToken, `"arguments":{"n":1}`+answer), "expired", `"not_sent"`)

	forged := later(func() string {
		return b.raw("tablet-token", `"arguments":{},"inputResponses":{"approval":{"action":"accept"}}`)
	})
	b.must(b.Decide(b.waiting(1)[0].ID, false))
	b.has(<-forged, "declined")
	b.is(b.files.Calls(), `[write{"n":1}]`)
}

func TestAnApprovedCallMayAskItsOwnQuestion(t *testing.T) {
	b, asked := newBed(t, askToWrite, nil).serve(), make(chan string, 9)
	b.files.SetTools(mcpkittest.Tool{Name: "write", Handle: func(ctx context.Context, c *mcpkittest.Call) (string, error) {
		_, err := c.Ask(ctx, protocol.Elicit, `{"message":"Overwrite?","requestedSchema":{"type":"object","properties":{}}}`)
		return `{"content":[{"type":"text","text":"overwritten"}]}`, err
	}})
	b.eventually("the new list", func() bool { return !strings.Contains(b.list(b.hub), "read") })
	session := b.connect("tablet-token", "/mcp", protocol.New, answering("accept", asked))
	result := later(func() string { return call(t.Context(), session, "files__write", `{}`) })
	b.must(b.Decide(b.waiting(1)[0].ID, true))
	b.is(<-result, "ok: overwritten")
	b.is(<-asked, "Overwrite?")

	// The approval lets it come back once.
	result = later(func() string { return b.raw("tablet-token", `"arguments":{}`) })
	b.must(b.Decide(b.waiting(1)[0].ID, true))
	question := <-result
	_, key, _ := strings.Cut(question, `"inputRequests":{`)
	key, _, _ = strings.Cut(key, ":")
	answer := fmt.Sprintf(`"arguments":{},"requestState":%q,"inputResponses":{%s:{"action":"accept"}}`, b.stateIn(question), key)
	b.has(b.raw("tablet-token", answer), "overwritten")
	result = later(func() string { return b.raw("tablet-token", answer) })
	b.must(b.Decide(b.waiting(1)[0].ID, false))
	b.has(<-result, "declined")
}

func TestOneCallerCannotFillTheQueueWithBytes(t *testing.T) {
	b, large := newBed(t, askToWrite, nil), `{"a":"`+strings.Repeat("x", 8<<20)+`"}`
	later(func() string { return call(t.Context(), b.hub, "write", large) })
	b.waiting(1)
	b.set(`{"ask":["files__write"],"approval_timeout":"1ms"}`) // so that the next does not wait if it is let in
	b.has(call(t.Context(), b.hub, "write", large), "not_sent", "too much")
}
