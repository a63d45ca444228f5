package mcpkit

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/tokenfile"
)

// Twins are hosts with one address and one state folder. One serves; the others
// relay their stdio clients to it. A host proves that it can read the folder by
// signing a challenge, before it is sent a token or a call.

const (
	challengeHeader = "Mcpkit-Challenge"
	proofHeader     = "Mcpkit-Proof"
	takeoverPoll    = 100 * time.Millisecond
	takeoverWait    = 3 * time.Second
)

func (h *Host) stateKey() (string, error) {
	return tokenfile.Load(filepath.Join(h.StateDir, "instance.json"))
}

func sign(key, challenge string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(challenge))
	return hex.EncodeToString(mac.Sum(nil))
}

// proveState makes /healthz answer challenges.
func (h *Host) proveState(next http.Handler) (http.Handler, error) {
	if h.StateDir == "" {
		return next, nil
	}
	key, err := h.stateKey()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/healthz" && r.Header.Get(challengeHeader) != "" {
			w.Header().Set(proofHeader, sign(key, r.Header.Get(challengeHeader)))
		}
		next.ServeHTTP(w, r)
	}), err
}

func (h *Host) isTwin(ctx context.Context) bool {
	key, err := h.stateKey()
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second) // it may still be in Setup
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, localURL(h.Addr)+"/healthz", nil)
	if err != nil {
		return false
	}
	challenge := rand.Text()
	req.Header.Set(challengeHeader, challenge)
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return hmac.Equal([]byte(resp.Header.Get(proofHeader)), []byte(sign(key, challenge)))
}

// relay serves stdio from a hub whose one server is the address, whoever has
// it. So the client's session outlives a takeover, even one by this process.
func (h *Host) relay(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	opts := *cmp.Or(h.Options, &Options{})
	opts.StartupWait = cmp.Or(opts.StartupWait, DefaultStartupWait) + time.Second // the twin waits too
	log := opts.Logger
	opts.Logger = nil // the twin logs the calls
	hub := NewHub(&opts)
	defer hub.Close()
	transport := &http.Transport{DialContext: dialPatiently, MaxIdleConnsPerHost: 16}
	defer transport.CloseIdleConnections()
	twin := ServerConfig{
		Name: "shared", Prefix: new(""), URL: localURL(h.Addr) + "/mcp", Transport: "http",
		HTTPClient: &http.Client{Transport: transport}, Timeout: 24 * time.Hour, // the twin bounds each call
	}
	if token := strings.TrimSpace(h.Guard.Token); token != "" {
		twin.Headers = map[string]string{"Authorization": "Bearer " + token}
	}
	if err := hub.Add(twin); err != nil {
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
		served <- h.takeOver(ctx)
	}()
	err := hub.ServeStream(ctx, os.Stdin, os.Stdout)
	stop()
	return errors.Join(err, <-served)
}

// takeOver serves the address as soon as it is free.
func (h *Host) takeOver(ctx context.Context) error {
	for {
		select {
		case <-time.After(takeoverPoll):
		case <-ctx.Done():
			return nil
		}
		if l, err := net.Listen("tcp", h.Addr); err == nil {
			return h.serve(ctx, l, false)
		}
	}
}

// dialPatiently bridges the moment in which nobody has the address.
func dialPatiently(ctx context.Context, network, addr string) (net.Conn, error) {
	for deadline := time.Now().Add(takeoverWait); ; {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		if err == nil || time.Now().After(deadline) {
			return conn, err
		}
		select {
		case <-time.After(takeoverPoll / 2):
		case <-ctx.Done():
			return nil, err
		}
	}
}
