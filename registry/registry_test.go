package registry_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/gomcpkit/go-mcpkit/registry"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// tools makes a list from "name" and "name:parameter".
func tools(specs ...string) (list []*mcp.Tool) {
	for _, spec := range specs {
		name, param, _ := strings.Cut(spec, ":")
		list = append(list, &mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object", "required": []string{param}}})
	}
	return list
}

type fixture struct {
	*registry.Registry
	t       *testing.T
	changes chan string
}

func inBubble(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, changes: make(chan string, 100)}
		f.Registry = registry.New(&registry.Options{OnChange: func(c registry.Change) { f.changes <- c.String() }})
		defer f.Close()
		test(f)
	})
}

func (f *fixture) source(name, prefix string) *registry.Source {
	s, err := f.Add(name, &registry.SourceOptions{Prefix: prefix})
	if err != nil {
		f.t.Fatal(err)
	}
	return s
}

// announced lets the window close and checks what was announced.
func (f *fixture) announced(want ...string) {
	f.t.Helper()
	time.Sleep(time.Second)
	var got []string
	for len(f.changes) > 0 {
		got = append(got, <-f.changes)
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("announced %q, want %q", got, want)
	}
}

func TestOnlyRealChangesAreAnnounced(t *testing.T) {
	inBubble(t, func(f *fixture) {
		tab := f.source("tab", "mail")
		for _, step := range []struct {
			tools []*mcp.Tool
			want  []string
		}{
			{tools("search", "open"), []string{"+mail__open +mail__search"}},
			{tools("search", "open"), nil},
			{tools("open", "search"), nil},
			{tools("open", "search", "send"), []string{"+mail__send"}},
			{tools("open", "search:limit", "send"), []string{"~mail__search"}},
			{nil, []string{"-mail__open -mail__search -mail__send"}},
			{nil, nil},
		} {
			want := registry.Receipt{Changed: step.want != nil, Count: len(step.tools)}
			if diff := cmp.Diff(want, tab.Set(step.tools)); diff != "" {
				f.t.Error(diff)
			}
			f.announced(step.want...)
		}
	})
}

func TestSettleWindow(t *testing.T) {
	inBubble(t, func(f *fixture) {
		a, b := f.source("a", ""), f.source("b", "")
		a.Set(tools("x"))
		time.Sleep(40 * time.Millisecond)
		b.Set(tools("y"))
		time.Sleep(40 * time.Millisecond)
		if f.Lookup("x") != nil || len(f.Tools()) != 0 {
			f.t.Error("a list was readable before it was announced")
		}
		f.announced("+x +y")

		a.Set(nil)
		time.Sleep(40 * time.Millisecond)
		a.Set(tools("x"))
		f.announced()

		// A source that is never quiet is still published every 200 ms.
		for i := range 14 {
			a.Set(tools(fmt.Sprint("x:", i)))
			time.Sleep(30 * time.Millisecond)
		}
		f.announced("~x", "~x")

		a.Set(nil)
		b.Set(nil)
		b.Flush()
		f.announced("-y", "-x")
	})
}

func TestWhoHoldsAName(t *testing.T) {
	inBubble(t, func(f *fixture) {
		late, first, second := f.source("late", ""), f.source("first", ""), f.source("second", "")
		holder := func(want string) {
			f.t.Helper()
			time.Sleep(time.Second)
			got := ""
			if tool := f.Lookup("x"); tool != nil {
				got = tool.Source
			}
			if got != want {
				f.t.Errorf("x belongs to %q, want %q", got, want)
			}
		}
		late.Set(nil)
		second.Set(tools("x"))
		holder("second")
		first.Set(tools("x"))
		holder("first")
		if n, warnings := second.Status(); n != 0 || !slices.Equal(warnings, []string{`left out tool "x": its name belongs to "first"`}) {
			f.t.Errorf("Status = %d, %q", n, warnings)
		}
		late.Set(tools("x"))
		holder("first")
		first.Withdraw()
		holder("")
		first.Set(tools("x"))
		holder("first")
		first.Remove()
		holder("late")
		if _, err := f.Add("late", nil); err == nil {
			f.t.Error("two sources have one name")
		}
	})
}

func TestBrokenDefinitions(t *testing.T) {
	const object = `{"name":"t","inputSchema":{"type":"object"}}`
	const faithful = `{"x-new":[1],"name":"t","inputSchema":{"oneOf":[{"const":9007199254740993}],"type":"object","$defs":{}}}`
	for _, c := range []struct{ def, want, warning string }{
		{faithful, faithful, ""},
		{`{"name":"t"}`, object, ""},
		{`{"name":"t","inputSchema":{},"description":null}`, object, ""},
		{`{"name":"t","inputSchema":"{\"type\":\"object\"}"}`, object, "was a string"},
		{`{"name":"t","inputSchema":{"type":["object","null"]}}`, object, "set the type"},
		{`{"name":"t","inputSchema":{"type":"object","properties":[],"required":true}}`, object, "dropped required"},
		{`{"name":"t","inputSchema":{"properties":{"a":true}}}`, `{"name":"t","inputSchema":{"properties":{"a":{}},"type":"object"}}`, "set the type"},
		{`{"name":"t","title":7,"annotations":{"readOnlyHint":"yes"}}`, object, "dropped annotations"},
		{`{"name":"t","annotations":{"title":null,"readOnlyHint":true}}`, `{"name":"t","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object"}}`, ""},
		{`{"name":"t","outputSchema":{"type":"object","properties":{"a":{"$ref":"#/$defs/gone"}}}}`, object, "points to nothing"},
		{`{"name":"t","outputSchema":{"type":"dict"}}`, object, "unknown type dict"},
		{`{"name":"t","inputSchema":{"type":"string"}}`, "", `has type "string"`},
		{`{"name":"t","inputSchema":7}`, "", "not an object"},
		{`{"description":"t"}`, "", "no name"},
		{`{"name":`, "", "invalid JSON"},
		{`{"name":"good"}`, "", "a second tool"},
	} {
		r := registry.New(nil)
		s, _ := r.Add("s", nil)
		receipt := s.SetJSON([]json.RawMessage{[]byte(c.def), []byte(`{"name":"good"}`)})
		s.Flush()
		got := ""
		if tool := r.Lookup("t"); tool != nil {
			got = string(tool.JSON)
		}
		warnings := strings.Join(receipt.Warnings, "\n")
		if got != c.want || r.Lookup("good") == nil || !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
			t.Errorf("%s\n got %s, warnings %q\nwant %s, warning %q", c.def, got, warnings, c.want, c.warning)
		}
		r.Close()
	}
}
