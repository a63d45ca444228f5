package mcpkit_test

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/gomcpkit/go-mcpkit/internal/memhttp"
	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// A script answers a server's requests with JSON: a result, or an error if it starts with {"code".
// It returns "" for what it leaves to the defaults.
type script func(method string, params rawjson.Object) string

// A scripted server speaks what no SDK would, and notes what it is sent.
type scripted struct {
	era, capabilities string
	answer            script

	mu   sync.Mutex
	seen []string // each request, as its method and params
	pipe net.Conn // the latest
}

func (s *scripted) requests(method string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.seen), func(r string) bool { return !strings.HasPrefix(r, method) })
}

// reply returns the response to a message, or "" if it is no request.
func (s *scripted) reply(data []byte) string {
	m := rawjson.Split(data)
	method := m.String("method")
	if method == "" || m.Get("id") == nil {
		return ""
	}
	s.mu.Lock()
	s.seen = append(s.seen, method+" "+string(m.Get("params")))
	s.mu.Unlock()
	answer, capabilities := s.answer(method, m.Object("params")), cmp.Or(s.capabilities, `{"tools":{}}`)
	switch {
	case answer != "":
	case method == "server/discover" && s.era == newEra:
		answer = `{"supportedVersions":["2026-07-28"],"capabilities":` + capabilities + `}`
	case method == "initialize":
		answer = `{"protocolVersion":"2025-11-25","capabilities":` + capabilities + `}`
	case method == "tools/list":
		answer = `{"tools":[{"name":"work"}]}`
	default:
		answer = `{"code":-32601,"message":"no such method"}`
	}
	kind := map[bool]string{false: "result", true: "error"}[strings.HasPrefix(answer, `{"code"`)]
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%q:%s}`, m.Get("id"), kind, answer)
}

// overPipe returns the config of a server named s that is reached as one on stdio is.
func (s *scripted) overPipe() mcpkit.ServerConfig {
	return mcpkit.ServerConfig{Name: "s", Dial: func(context.Context) (io.ReadWriteCloser, error) {
		near, far := net.Pipe()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.pipe = far
		go func() {
			for lines := bufio.NewScanner(far); lines.Scan(); {
				line := bytes.Clone(lines.Bytes())
				go func() {
					if reply := s.reply(line); reply != "" {
						_, _ = io.WriteString(far, reply+"\n")
					}
				}()
			}
		}()
		return near, nil
	}}
}

// say sends a message of the server's own over its pipe.
func (s *scripted) say(line string) {
	s.mu.Lock()
	pipe := s.pipe
	s.mu.Unlock()
	_, _ = io.WriteString(pipe, line+"\n")
}

// overHTTP is overPipe for HTTP, behind a gate that may answer in the server's place.
func (s *scripted) overHTTP(gate func(http.ResponseWriter, *http.Request) (answered bool)) mcpkit.ServerConfig {
	return mcpkit.ServerConfig{Name: "s", URL: "http://localhost/mcp", HTTPClient: memhttp.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gate != nil && gate(w, r) {
			return
		}
		body, _ := io.ReadAll(r.Body)
		if r.Method != http.MethodPost {
			w.WriteHeader(http.StatusMethodNotAllowed)
		}
		_, _ = io.WriteString(w, s.reply(body))
	}))}
}

// answers is a script that goes by the method alone.
func answers(byMethod map[string]string) script {
	return func(method string, _ rawjson.Object) string { return byMethod[method] }
}

// declaring is request for a newer client with the given capabilities.
func declaring(capabilities, method, members string) string {
	return strings.Replace(request(newEra, 1, method, members), `clientCapabilities":{}`, `clientCapabilities":`+capabilities, 1)
}
