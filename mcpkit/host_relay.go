package mcpkit

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/instance"
)

// relay serves stdio from a hub whose one server is the address, whoever has
// it. So the client's session outlives a takeover, even one by this process.
func (h *Host) relay(ctx context.Context, self *instance.Instance) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	opts := *cmp.Or(h.Options, &Options{})
	opts.StartupWait = cmp.Or(opts.StartupWait, DefaultStartupWait) + time.Second // the serving host waits too
	log := cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	opts.Logger = nil // the serving host logs the calls
	hub := NewHub(&opts)
	defer hub.Close()
	transport := &http.Transport{MaxIdleConnsPerHost: 16, DialContext: func(ctx context.Context, _, addr string) (net.Conn, error) {
		conn, err := self.Dial(ctx, addr)
		if err != nil && ctx.Err() == nil {
			log.Warn("cannot relay", "addr", addr, "error", err)
		}
		return conn, err
	}}
	defer transport.CloseIdleConnections()
	shared := ServerConfig{
		Name: "shared", Prefix: new(""), URL: instance.URL(h.Addr) + "/mcp", Transport: "http",
		HTTPClient: &http.Client{Transport: transport}, Timeout: 24 * time.Hour, // the serving host bounds each call
	}
	if token := strings.TrimSpace(h.Guard.Token); token != "" {
		shared.Headers = map[string]string{"Authorization": "Bearer " + token}
	}
	if err := hub.Add(shared); err != nil {
		return err
	}
	log.Info("relaying to the instance that serves this address", "addr", h.Addr)
	served := make(chan error, 1)
	go func() {
		defer stop()
		var err error
		if l := instance.TakeOver(ctx, h.Addr); l != nil {
			err = h.serve(ctx, self, l, false)
		}
		served <- err
	}()
	err := hub.ServeStream(ctx, os.Stdin, os.Stdout)
	stop()
	return errors.Join(err, <-served)
}
