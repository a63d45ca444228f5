package rpc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gomcpkit/go-mcpkit/internal/protocol"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// TestConclude has a row for each kind of answer, and a column for each thing that sending can come to.
func TestConclude(t *testing.T) {
	failed := func(mark string) string { return `{"isError":true,"_meta":{"go-mcpkit/outcome":"` + mark + `"}}` }
	sent := []Outcome{"", NotSent, Refused, OK, Error, Unknown}
	for _, c := range []struct {
		answer any // a result's JSON, or an error
		want   []Outcome
	}{
		{`{"content":[]}`, []Outcome{OK, OK, OK, OK, OK, OK}},
		{`{"_meta":{"go-mcpkit/outcome":"not_sent"}}`, []Outcome{OK, OK, OK, OK, OK, OK}},
		{`{"resultType":"input_required"}`, slices.Repeat([]Outcome{InputRequired}, 6)},
		{`{"isError":true}`, []Outcome{Error, Error, Error, Error, Error, Unknown}},
		{failed("ok"), []Outcome{Error, Error, Error, Error, Error, Unknown}},
		{failed("unknown"), slices.Repeat([]Outcome{Unknown}, 6)},
		{failed("not_sent"), []Outcome{NotSent, NotSent, NotSent, Error, Error, Unknown}},
		{failed("refused"), []Outcome{Refused, Refused, Refused, Error, Error, Unknown}},
		{errors.New("not sent, outcome unknown"), []Outcome{Refused, NotSent, Refused, Error, Error, Unknown}},
		{&jsonrpc.Error{Code: 1}, []Outcome{Refused, NotSent, Refused, Error, Error, Unknown}},
		{&jsonrpc.Error{Code: 1, Data: []byte(`{"go-mcpkit/outcome":"not_sent"}`)}, []Outcome{NotSent, NotSent, NotSent, Error, Error, Unknown}},
		{fmt.Errorf("busy: %w", ErrNotSent), []Outcome{NotSent, NotSent, NotSent, Error, Error, Unknown}},
		{errors.Join(ErrNotSent, ErrOutcomeUnknown), slices.Repeat([]Outcome{Unknown}, 6)},
		{Fail(Refused, ErrOutcomeUnknown), []Outcome{Refused, Refused, Refused, Error, Error, Unknown}},
	} {
		for i, want := range c.want {
			text, _ := c.answer.(string)
			err, _ := c.answer.(error)
			got, result, err := Conclude(sent[i], rawjson.Split([]byte(text)), err)
			// Whoever reads the answer, in any of its forms, must come to the same.
			all := []Outcome{got, OfAnswer(result, err)}
			if err != nil {
				all = append(all, OfAnswer(ErrorResult(err), nil), OfAnswer(nil, ProtocolError(err)))
				if errors.Is(err, ErrNotSent) != (want == NotSent) || errors.Is(err, ErrOutcomeUnknown) != (want == Unknown) {
					t.Errorf("%v after %q: %v matches the wrong errors", c.answer, sent[i], err)
				}
			}
			if slices.ContainsFunc(all, func(o Outcome) bool { return o != want }) {
				t.Errorf("%v after %q: got %v, want %s", c.answer, sent[i], all, want)
			}
		}
	}
}

func TestARequestThatHasBegunIsNeverUnsent(t *testing.T) {
	for err, want := range map[error]Outcome{ErrNotSent: Unknown, errors.New("no"): Unknown, ErrForeignState: Refused} {
		if got := Decide(Worst(InputRequired, NotSent), nil, err); got != want {
			t.Errorf("%v: got %s, want %s", err, got, want)
		}
	}
}

func TestWorst(t *testing.T) {
	for _, c := range [][3]Outcome{{"", NotSent, NotSent}, {NotSent, OK, OK}, {OK, NotSent, OK}, {Error, Refused, Error}, {Unknown, OK, Unknown}, {OK, Unknown, Unknown}} {
		if got := Worst(c[0], c[1]); got != c[2] {
			t.Errorf("%q, then %q: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestAnErrorThatIsNoAnswerProvesNothing(t *testing.T) {
	for _, err := range []error{io.ErrUnexpectedEOF, context.Canceled, &jsonrpc.Error{Code: protocol.CodeRejected}} {
		if got := OfResult(nil, err); got != Unknown {
			t.Errorf("%v: got %s", err, got)
		}
	}
}
