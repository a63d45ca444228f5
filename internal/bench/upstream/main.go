// Upstream is an MCP server that costs next to nothing, so that a measurement
// shows the gateway in front of it.
package main

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

var (
	addr    = flag.String("http", "", "serve HTTP on this `address` in place of stdio")
	count   = flag.Int("tools", 5, "how many tools to list")
	journal = flag.String("journal", "", "append the text of each echo to this `file`")

	revision atomic.Int64
	record   = io.Discard
	output   sync.Mutex
)

const megabyte = 1 << 20

var large = map[string]func() []byte{
	"text": sync.OnceValue(func() []byte { // like a source file: a few escapes on every line
		const line = "\tlog.Printf(\"the quick brown fox jumps over %d lazy dogs\", count) // né\n"
		return textResult(strings.Repeat(line, megabyte/len(line)))
	}),
	"image": sync.OnceValue(func() []byte {
		data := make([]byte, megabyte*3/4)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
		return fmt.Appendf(nil, `{"content":[{"type":"image","mimeType":"image/png","data":%q}]}`, base64.StdEncoding.EncodeToString(data))
	}),
}

func textResult(text string) []byte {
	quoted, _ := json.Marshal(text) // a string
	return fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}]}`, quoted)
}

func list() []byte {
	names := []string{"change", "echo", "exit", "image", "text"}
	tools := make([]string, *count)
	for i := range tools {
		name, rev := fmt.Sprint("filler", i), int64(0)
		if i < len(names) {
			name, rev = names[i], revision.Load()
		}
		tools[i] = fmt.Sprintf(`{"name":%q,"description":"Does what its name says, in revision %d.","inputSchema":{"type":"object",`+
			`"properties":{"text":{"type":"string","description":"What to send back"},"ms":{"type":"integer"}}}}`, name, rev)
	}
	return []byte(`{"tools":[` + strings.Join(tools, ",") + `]}`)
}

// answer returns nil for what needs none.
func answer(data []byte) []byte {
	var m struct {
		ID     json.RawMessage
		Method string
		Params struct {
			Name, ProtocolVersion string
			Arguments             struct {
				Text string
				MS   int
			}
		}
	}
	if json.Unmarshal(data, &m) != nil || m.ID == nil || m.Method == "" {
		return nil
	}
	result := []byte(`{}`)
	switch name := m.Params.Name; {
	case m.Method == "ping":
	case m.Method == "initialize":
		result = fmt.Appendf(nil, `{"protocolVersion":%q,"capabilities":{"tools":{"listChanged":true}},"serverInfo":{"name":"upstream","version":"1"}}`, m.Params.ProtocolVersion)
	case m.Method == "tools/list":
		result = list()
	case m.Method != "tools/call":
		return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"unknown method"}}`, m.ID)
	case name == "exit":
		os.Exit(1)
	case name == "change":
		revision.Add(1)
		writeLine([]byte(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`))
		result = textResult("changed")
	case large[name] != nil:
		result = large[name]()
	default:
		fmt.Fprintln(record, m.Params.Arguments.Text)
		time.Sleep(time.Duration(m.Params.Arguments.MS) * time.Millisecond)
		result = textResult(m.Params.Arguments.Text)
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, m.ID, result)
}

func writeLine(line []byte) {
	output.Lock()
	defer output.Unlock()
	_, _ = os.Stdout.Write(append(line, '\n')) // the input ends too
}

func serveHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // what is cut off gets no answer
	if r.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
	} else if reply := answer(body); reply == nil {
		w.WriteHeader(http.StatusAccepted)
	} else {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(reply) // the client has left
	}
}

func main() {
	if flag.Parse(); *journal != "" {
		var err error
		if record, err = os.OpenFile(*journal, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err != nil {
			log.Fatal(err)
		}
	}
	if *addr != "" {
		log.Fatal(http.ListenAndServe(*addr, http.HandlerFunc(serveHTTP)))
	}
	for in := bufio.NewReader(os.Stdin); ; {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		go func() {
			if reply := answer(line); reply != nil {
				writeLine(reply)
			}
		}()
	}
}
