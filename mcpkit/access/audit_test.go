package access_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

// lines returns those of an audit file, each as its caller, method, name, server and status.
func (b *bed) lines(path string) (all []string) {
	b.Helper()
	for line := range strings.Lines(b.read(path)) {
		var e struct {
			Version                                  int
			Time                                     time.Time
			ID, Caller, Method, Name, Server, Status string
		}
		if err := json.Unmarshal([]byte(line), &e); err != nil || e.Version != 1 || e.Time.IsZero() || e.ID == "" {
			e.Status = "unreadable"
		}
		all = append(all, strings.Join(strings.Fields(fmt.Sprintln(e.Caller, e.Method, e.Name, e.Server, e.Status)), " "))
	}
	return all
}

func TestTheAuditHasEveryRequestAndDecision(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	if err := os.WriteFile(path, []byte(`{"version":1,"ti`), 0o644); err != nil { //nolint:gosec // as a kill and a careless user leave it
		t.Fatal(err)
	}
	b := newBed(t, `{}`, nil).serve()
	var whenSent []string
	b.files.SetTools(read, mcpkittest.Tool{Name: "save", Handle: func(context.Context, *mcpkittest.Call) (string, error) {
		whenSent = b.lines(path)
		return `{"content":[],"isError":true}`, nil
	}})
	b.eventually("the new tool", func() bool { return strings.Contains(b.list(b.hub), "save") })
	b.set(fmt.Sprintf(`{"clients":{"tablet":{"token":"tablet-token"}},"ask":["*save"],"deny":["door*"],"audit":%q}`, path))
	b.list(b.hub)
	b.fetch("tablet-token", "POST /call", `{"tool_name":"read","params":{"private":"words"}}`)
	b.fetch("tablet-token", "POST /call", `{"tool_name":"door__control\n{"}`)
	for _, approve := range []bool{false, true} {
		result := later(func() string { return b.fetch("tablet-token", "POST /call", `{"tool_name":"save"}`) })
		b.must(b.Decide(b.waiting(1)[0].ID, approve))
		<-result
	}
	b.is(strings.Join(b.lines(path), "\n"), `unreadable
operator tools/list ok
tablet tools/call files__read files ok
tablet tools/call door__control { refused
tablet approval/call files__save files waiting
tablet approval/call files__save files declined
tablet tools/call files__save files refused
tablet approval/call files__save files waiting
tablet approval/call files__save files approved
tablet tools/call files__save files sending
tablet tools/call files__save files error`)
	b.has(whenSent, "sending")
	b.has(b.read(path), "!words")
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
}

func TestAuditedArgumentsHoldNoSecret(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	b := newBed(t, fmt.Sprintf(`{"clients":{"tablet":{"token":"tablet-token"}},"audit":%q,"audit_arguments":true}`, path), nil).serve()
	vault := b.door.Config("vault")
	vault.Env = map[string]string{"ANY": "of-the-config"}
	b.must(b.hub.Add(vault))
	b.fetch(operatorToken, "POST /call", `{"tool_name":"vault__control","params":{"n":9007199254740993,
		"list":[{"apiKey":"by-its-name"}],"command":"curl -H 'Authorization: Bearer in-a-header' https://host/?api_key=in-a-query -v","password":12345678,"url":"https://me:in-a-url@host/","text":"tablet\u002dtoken, of-the-config and `+operatorToken+`"}}`)
	call(t.Context(), b.hub, "named-tablet-token", `{}`)
	call(t.Context(), b.hub, "read", `{"long":"`+strings.Repeat("é", 20_000)+`"}`)
	b.has(b.read(path), `"n":9007199254740993`, "@host", "é…", "curl -H", " -v", "!in-a-header", "!in-a-query", "!by-its-name", "!12345678", "!in-a-url", "!-token", "!of-the-config")
	b.has(b.lines(path), "!unreadable")
}

func TestTheAuditRotatesAndFailsClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		path := filepath.Join(dir, "audit.jsonl")
		b := newBed(t, fmt.Sprintf(`{"audit":%q,"audit_max_bytes":1000}`, path), nil)
		count := func() (files, lines int) {
			names, _ := filepath.Glob(path + "*")
			for _, name := range names {
				if lines += len(b.lines(name)); len(b.read(name)) > 1000 {
					t.Errorf("%s is too long", name)
				}
			}
			return len(names), lines
		}
		for i := range 100 {
			if call(t.Context(), b.hub, "read", `{}`); i == 19 {
				_, lines := count()
				b.is(lines, "20")
			}
		}
		files, _ := count()
		b.is(files, "6")

		if runtime.GOOS == "windows" {
			return // where an open file cannot be taken away
		}
		b.must(os.RemoveAll(dir))
		b.must(os.WriteFile(dir, nil, 0o600))
		time.Sleep(time.Second)
		b.has(call(t.Context(), b.hub, "write", `{}`), "not_sent", "on record", "!"+dir)
		b.has(call(t.Context(), b.hub, "read", `{}`), "ok")
		b.has(b.files.Calls(), "!write")
		b.must(os.Remove(dir))
		b.has(call(t.Context(), b.hub, "write", `{}`), "ok")
		b.is(len(b.lines(path)), "2")
	})
}
