package access

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/chans"
	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

const (
	progressEvery = 5 * time.Second
	// maxQuestion is how many bytes of arguments a client's dialog is trusted to show. A larger call is only queued.
	maxQuestion = 8 << 10
)

// approve returns nothing once a call is approved. A client of the newer era
// cannot be asked during a request, so for that it may return the question as a result.
func (g *Gate) approve(ctx context.Context, call *mcpkit.Call, req *rpc.Request) (question *mcpkit.Result, _ error) {
	if g.rounds.isAnswer(req) {
		return nil, g.takeAnswer(ctx, call, req)
	}
	if req.Continues() && g.rounds.isAllowed(fingerprint(call, req, req.Params.String("requestState"))) {
		return nil, nil
	}
	t := &ticket{request: call.ID, Approval: Approval{
		Kind: KindCall, Name: call.Tool.Name, Server: call.Server, Caller: nameOf(ctx, call.Caller), Arguments: bytes.Clone(call.Arguments),
	}}
	if err := g.queue.add(t, g.policy.Load().timeout); err != nil {
		return nil, rpc.Fail(rpc.NotSent, fmt.Errorf("the call needs an approval, and was not sent: %w", err))
	}
	switch canAsk := call.Caller == nil && takesForms(req.Peer) && len(call.Arguments) <= maxQuestion; {
	case canAsk && req.Peer.Ask != nil:
		asking, stop := context.WithCancel(ctx)
		defer stop()
		go func() {
			if answer, err := req.Peer.Ask(asking, protocol.Elicit, questionAbout(call)); err == nil {
				g.heed(t, answer)
			}
		}()
	case canAsk && req.Peer.New && !req.Continues(): // another's state would be lost
		return mcpkit.NewResult(map[string]any{
			"resultType": "input_required", "requestState": g.rounds.ask(t, fingerprint(call, req, "")),
			"inputRequests": map[string]any{"approval": map[string]any{"method": protocol.Elicit, "params": questionAbout(call)}},
		})
	}
	return nil, g.await(ctx, t, req)
}

func takesForms(client *rpc.Peer) bool {
	modes := client.Capabilities.Get("elicitation")
	return modes != nil && (rawjson.Split(modes).Get("form") != nil || rawjson.Split(modes).Get("url") == nil)
}

func questionAbout(call *mcpkit.Call) json.RawMessage {
	arguments := ""
	if len(rawjson.Split(call.Arguments)) > 0 {
		arguments = "\n" + diff(nil, call.Arguments)
	}
	return rawjson.Object{
		{Key: "message", Value: rawjson.Quote(fmt.Sprintf("Allow this call of %s?%s", call.Tool.Name, arguments))},
		{Key: "requestedSchema", Value: json.RawMessage(`{"type":"object","properties":{}}`)},
	}.JSON()
}

// heed acts on the answer to that question, and reports whether it was no. A dialog that was only dismissed decides nothing.
func (g *Gate) heed(t *ticket, answer json.RawMessage) (no bool) {
	switch rawjson.Split(answer).String("action") {
	case "accept":
		g.queue.end(t, approved)
	case "decline":
		g.queue.end(t, declined)
		return true
	}
	return false
}

// takeAnswer is approve for a call that comes back with the answer to its question.
func (g *Gate) takeAnswer(ctx context.Context, call *mcpkit.Call, req *rpc.Request) error {
	t, isSame := g.rounds.answer(req.Params.String("requestState"), fingerprint(call, req, ""))
	switch {
	case t == nil:
		return errOf(expired)
	case !isSame:
		g.queue.end(t, abandoned)
		return fmt.Errorf("%w: the call, its tool or its server is not the one that was asked about, so it was not sent", rpc.ErrForbidden)
	case g.heed(t, req.Params.Object("inputResponses").Get("approval")): // even if it was approved elsewhere meanwhile
		return errOf(declined)
	}
	req.Params = req.Params.Without("requestState", "inputResponses")
	return g.await(ctx, t, req)
}

// await waits for a call's verdict, and keeps its client from timing out meanwhile.
func (g *Gate) await(ctx context.Context, t *ticket, req *rpc.Request) error {
	tick := time.NewTicker(progressEvery)
	defer tick.Stop()
	for n := 1; ; n++ {
		if token := req.Params.Object("_meta").Get("progressToken"); token != nil && !chans.IsClosed(t.ended) {
			// It has to grow, and to stay below what the server will report.
			req.Peer.Notify(ctx, protocol.Progress, fmt.Appendf(nil, `{"progressToken":%s,"progress":%de-9,"message":"Waiting for approval."}`, token, n))
		}
		select {
		case <-tick.C:
			continue
		case <-t.ended:
		case <-ctx.Done():
		case <-req.Peer.Gone:
		}
		if g.queue.end(t, abandoned); ctx.Err() != nil || chans.IsClosed(req.Peer.Gone) {
			return errOf(abandoned)
		}
		return errOf(t.verdict)
	}
}

func errOf(verdict string) error {
	switch verdict {
	case approved:
		return nil
	case declined:
		return fmt.Errorf("%w: the call was declined, and was not sent", rpc.ErrForbidden)
	case expired:
		return rpc.Fail(rpc.NotSent, errors.New("the call's approval has expired, so it was not sent"))
	}
	return rpc.Fail(rpc.NotSent, errors.New("the call was abandoned while it waited for approval, and was not sent"))
}
