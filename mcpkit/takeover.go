package mcpkit

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/instance"
)

// relay serves stdio from a hub whose one server is the address, whoever has
// it. So the client's session outlives a takeover, even one by this process.
func (h *Host) relay(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	opts := *cmp.Or(h.Options, &Options{})
	opts.StartupWait = cmp.Or(opts.StartupWait, DefaultStartupWait) + time.Second // the serving host waits too
	log := opts.Logger
	opts.Logger = nil // the serving host logs the calls
	hub := NewHub(&opts)
	defer hub.Close()
	transport := &http.Transport{DialContext: instance.Dial, MaxIdleConnsPerHost: 16}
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
	if log != nil {
		log.Info("relaying to the instance that serves this address", "addr", h.Addr)
	}
	if hub.Wait(ctx) == nil && hub.Status()[0].HTTPStatus == http.StatusUnauthorized {
		return errors.New("the instance at " + h.Addr + " needs its token: set the same one here")
	}
	served := make(chan error, 1)
	go func() {
		defer stop()
		var err error
		if l := instance.TakeOver(ctx, h.Addr); l != nil {
			err = h.serve(ctx, l, false)
		}
		served <- err
	}()
	err := hub.ServeStream(ctx, os.Stdin, os.Stdout)
	stop()
	return errors.Join(err, <-served)
}
