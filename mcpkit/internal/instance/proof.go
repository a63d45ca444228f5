// Package instance keeps to one host for an address.
//
// Of the hosts that share an address and a state folder, one serves and the
// others relay their stdio clients to it, until one of them can take over. A
// host proves that it can read the folder by signing a challenge, before it is
// sent a token or a call.
package instance

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"path/filepath"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/tokenfile"
)

const (
	challengeHeader = "Mcpkit-Challenge"
	proofHeader     = "Mcpkit-Proof"
)

func loadKey(stateDir string) (string, error) {
	return tokenfile.Load(filepath.Join(stateDir, "instance.json"))
}

func sign(key, challenge string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(challenge))
	return hex.EncodeToString(mac.Sum(nil))
}

// Prove makes /healthz answer challenges.
func Prove(stateDir string, next http.Handler) (http.Handler, error) {
	if stateDir == "" {
		return next, nil
	}
	key, err := loadKey(stateDir)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/healthz" && r.Header.Get(challengeHeader) != "" {
			w.Header().Set(proofHeader, sign(key, r.Header.Get(challengeHeader)))
		}
		next.ServeHTTP(w, r)
	}), err
}

// Serves reports whether a host with the same state folder has the address.
func Serves(ctx context.Context, stateDir, addr string) bool {
	key, err := loadKey(stateDir)
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second) // it may still be in Setup
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, URL(addr)+"/healthz", nil)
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
