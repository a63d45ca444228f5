package oauth

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"
)

const (
	callbackPath = "/callback"
	lastPage     = time.Second // for the browser to get it
)

// A callback is the port on this machine that the browser comes back to.
type callback struct {
	url      string
	listener net.Listener
	web      http.Server
	serving  sync.WaitGroup
}

func listen(port int) (*callback, error) {
	host := "127.0.0.1"
	l, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("listening for the browser: %w", err)
	}
	if port != 0 { // the spelling with which users of other clients have registered theirs
		host = "localhost"
	}
	return &callback{listener: l, url: fmt.Sprintf("http://%s:%d%s", host, l.Addr().(*net.TCPAddr).Port, callbackPath)}, nil
}

// serve tells the browser, in plain text, how the sign-in to a server has ended.
func (c *callback) serve(in *SignIn, server string) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+callbackPath, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if err := in.deliver(r.URL.Query()); err != nil {
			http.Error(w, "Not signed in: "+err.Error(), http.StatusBadRequest)
		} else {
			http.Error(w, "Signed in to "+server+". You can close this tab.", http.StatusOK)
		}
	})
	c.web.Handler, c.web.ReadTimeout = mux, requestTimeout
	c.serving.Go(func() { _ = c.web.Serve(c.listener) }) // it ends with close
}

func (c *callback) close() {
	ctx, cancel := context.WithTimeout(context.Background(), lastPage)
	defer cancel()
	if c.web.Shutdown(ctx) != nil {
		_ = c.web.Close()
	}
	_ = c.listener.Close() // closed already, if it was served
	c.serving.Wait()
}
