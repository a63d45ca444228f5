package wire_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

func TestAnOversizedLineGivesItsID(t *testing.T) {
	big := `{"id":1,"text":"` + strings.Repeat(`\"}`, 100) + `"}`
	r := wire.NewReader(t.Context(), strings.NewReader(`{"id":7,"result":`+big+"}\n"+`data: {"result":`+big+`,"id":"x"}`+"\r\nnext\r\n"), 16, wire.Limits{Size: 100})
	for _, want := range []string{`7`, `"x"`} {
		_, err := r.Line()
		if e, ok := errors.AsType[*wire.SkippedError](err); !ok || string(e.ID) != want {
			t.Errorf("got %#v, want id %s", err, want)
		}
	}
	if line, err := r.Line(); string(line) != "next" {
		t.Errorf("then got %q, %v", line, err)
	}
}

func TestEvents(t *testing.T) {
	r := wire.NewReader(t.Context(), strings.NewReader(": hello\r\n\r\nid: 4\ndata:\n\nevent: endpoint\ndata: /a\n\ndata: {\n:x\ndata:}\n\ndata: []"), 16, wire.Limits{Size: 100})
	var got []string
	for {
		name, data, err := r.Event()
		if errors.Is(err, io.EOF) {
			break
		}
		got = append(got, name+"="+string(data))
	}
	if diff := cmp.Diff([]string{"endpoint=/a", "={\n}", "=[]"}, got); diff != "" || r.LastID != "4" {
		t.Errorf("last id %q\n%s", r.LastID, diff)
	}
}

func TestParamHeaders(t *testing.T) {
	const tool = `{"inputSchema":{"properties":{"a":{"x-mcp-header":"A"},"gone":{"x-mcp-header":"Gone"},"bad":{"x-mcp-header":"b d"},
		"o":{"properties":{"n":{"x-mcp-header":"N"}}}}}}`
	want := http.Header{"Mcp-Param-A": {"=?base64?w6k=?="}, "Mcp-Param-N": {"100"}, "Mcp-Param-Gone": nil}
	if diff := cmp.Diff(want, wire.ParamHeaders([]byte(tool), []byte(`{"a":"é","bad":"x","o":{"n":1e2}}`))); diff != "" {
		t.Error(diff)
	}
}

// FuzzDecode checks that whatever is accepted is passed on as one line that says the same.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"name":"a"}}`,
		"{\"id\":\"a\",\"result\":{\r\n},\"error\":null}", `{"id":1,"tools":[]}`, `{"id":1,"error":"text"}`, `{"level":"info"}`, `[{}]`, `{"id":`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, _, err := wire.NewReader(t.Context(), bytes.NewReader(data), 16, wire.Limits{Size: 32}).Event(); err == nil && !bytes.Contains(data, []byte("data")) {
			t.Fatalf("found an event in %q", data)
		}
		m, err := wire.Decode(bytes.Clone(data), 0)
		if err != nil {
			return
		}
		line := slices.Concat(m.Encode("", "")...)
		again, err := wire.Decode(line, 0)
		if err != nil || bytes.ContainsAny(line, "\r\n") || len(again.Params) != len(m.Params) || len(again.ID) != len(m.ID) || (again.Err() == nil) != (m.Err() == nil) {
			t.Fatalf("%q became %q: %v", data, line, err)
		}
	})
}

func TestHalfASurrogatePairIsFoundAtEveryOffset(t *testing.T) {
	for before := range 20 {
		for after := range 12 {
			text := func(escape string) string {
				return `"\n` + strings.Repeat("x", before) + escape + strings.Repeat("y", after) + `"`
			}
			for escape, want := range map[string]string{`\ud83d`: `\ufffd`, `\uDE00`: `\ufffd`, `\ud83d\ude00`: `\ud83d\ude00`, `\ud000`: `\ud000`} {
				if got, repaired := wire.RepairText([]byte(text(escape))); string(got) != text(want) || repaired != (escape != want) {
					t.Fatalf("%s became %s", text(escape), got)
				}
			}
		}
	}
}
