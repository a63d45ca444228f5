package oauth

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

const maxRequest = 64 << 10

// Handler signs in to a hub's servers for a page such as the console. Mount it at "/oauth/".
//
//	GET  /oauth/servers                     answers {"signed_in"}, the servers that it has tokens for
//	POST /oauth/sign-in   {"server"}        answers {"url"}, the page for a person to open
//	POST /oauth/paste     {"server","url"}  as [SignIn.Paste]
//	POST /oauth/sign-out  {"server"}
//
// The server's status shows how a sign-in ends, and one that fails raises an alert.
// Unless it is behind a [mcpkit.Guard], the handler admits only programs on this
// machine and its own pages.
func (s *Store) Handler(hub *mcpkit.Hub) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /oauth/servers", func(w http.ResponseWriter, r *http.Request) {
		httpguard.JSON(w, http.StatusOK, map[string][]string{"signed_in": s.signedIn(r.Context(), hub)})
	})
	mux.Handle("POST /oauth/sign-in", route(hub, func(_ context.Context, server mcpkit.ServerConfig, _ string) (any, error) {
		in, err := s.Begin(s.ctx, server) // it outlives the request
		if err != nil {
			return nil, err
		}
		s.tasks.Go(func() {
			if err := in.Wait(); err != nil && !errors.Is(err, errReplaced) && s.ctx.Err() == nil {
				hub.Alert(server.Name, err)
			}
		})
		return map[string]string{"url": in.URL}, nil
	}))
	mux.Handle("POST /oauth/paste", route(hub, func(_ context.Context, server mcpkit.ServerConfig, address string) (any, error) {
		s.mu.Lock()
		in := s.signIns[s.account(server).key]
		s.mu.Unlock()
		if in == nil {
			return nil, errNotTheAnswer
		}
		return struct{}{}, in.Paste(address)
	}))
	mux.Handle("POST /oauth/sign-out", route(hub, func(ctx context.Context, server mcpkit.ServerConfig, _ string) (any, error) {
		return struct{}{}, s.SignOut(ctx, server)
	}))
	return httpguard.Default(mux)
}

func (s *Store) signedIn(ctx context.Context, hub *mcpkit.Hub) []string {
	names := []string{}
	for _, status := range hub.Status() {
		if server, err := hub.Server(status.Name); err == nil && server.URL != "" {
			if r, _ := s.account(server).file.read(ctx); r.AccessToken != "" { // the server's status names a file that cannot be read
				names = append(names, server.Name)
			}
		}
	}
	return names
}

func route(hub *mcpkit.Hub, do func(_ context.Context, server mcpkit.ServerConfig, address string) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			Server string `json:"server"`
			URL    string `json:"url"`
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
		if err = cmp.Or(err, jsonopt.Unmarshal(body, &req)); err != nil {
			httpguard.Error(w, http.StatusBadRequest, "reading the request: "+err.Error())
			return
		}
		server, err := hub.Server(req.Server)
		if err != nil {
			httpguard.Error(w, http.StatusNotFound, err.Error())
			return
		}
		switch answer, err := do(r.Context(), server, req.URL); {
		case errors.Is(err, errNotTheAnswer):
			httpguard.Error(w, http.StatusBadRequest, err.Error())
		case err != nil:
			httpguard.Error(w, http.StatusBadGateway, err.Error())
		default:
			httpguard.JSON(w, http.StatusOK, answer)
		}
	}
}
