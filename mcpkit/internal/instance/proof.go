package instance

import (
	"bufio"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
)

const (
	challengeHeader = "Mcpkit-Challenge"
	relayHeader     = "Mcpkit-Relay" // the relay's own proof
	hostHeader      = "Mcpkit-Host"  // the signature of the answer
	proofHeader     = "Mcpkit-Proof" // all that a relay of the first release asks for

	maxAnswer = 1 << 20
)

// ErrUnproven means that what has the address is not known to be a host with the same state folder.
var ErrUnproven = errors.New("no instance with this state folder answers at the address")

// An answer is what a host tells a relay that has proved itself.
type answer struct {
	ID       string   `json:"id"`
	Settings Settings `json:"settings"` // each value signed
}

func sign(key, message string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(message))
	return hex.EncodeToString(mac.Sum(nil))
}

// A signer signs for one challenge on one connection, so that a program that
// passes the challenge on to a real host gains nothing.
type signer string

func (in *Instance) signer(challenge, relayAddr, hostAddr string) signer {
	// No header holds a line break, so proofHeader cannot be made to give this key away.
	return signer(sign(in.key, challenge+"\n"+relayAddr+"\n"+hostAddr))
}

func (s signer) sign(parts ...string) string { return sign(string(s), fmt.Sprintf("%q", parts)) }

func (s signer) signed(signature string, parts ...string) bool {
	return hmac.Equal([]byte(signature), []byte(s.sign(parts...)))
}

// Prove makes /healthz answer challenges. inForce returns the host's settings.
func (in *Instance) Prove(next http.Handler, inForce func() Settings) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/healthz" || r.Header.Get(challengeHeader) == "" {
			next.ServeHTTP(w, r)
			return
		}
		challenge := r.Header.Get(challengeHeader)
		s := in.signer(challenge, r.RemoteAddr, fmt.Sprint(r.Context().Value(http.LocalAddrContextKey)))
		if !s.signed(r.Header.Get(relayHeader), relayHeader) {
			w.Header().Set(proofHeader, sign(in.key, challenge))
			next.ServeHTTP(w, r)
			return
		}
		a := answer{in.id, Settings{}}
		for name, value := range inForce() {
			a.Settings[name] = s.sign("setting", name, value)
		}
		body, _ := json.Marshal(a) // only strings
		w.Header().Set(hostHeader, s.sign(hostHeader, string(body)))
		_, _ = w.Write(body) // the relay has left
	})
}

// challenge returns nil if conn may carry the token and calls. If there was no
// answer, asking again may help.
func (in *Instance) challenge(conn net.Conn) (answered bool, _ error) {
	challenge := rand.Text()
	s := in.signer(challenge, conn.LocalAddr().String(), conn.RemoteAddr().String())
	_, err := fmt.Fprintf(conn, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n%s: %s\r\n%s: %s\r\n\r\n", challengeHeader, challenge, relayHeader, s.sign(relayHeader))
	if err != nil {
		return false, fmt.Errorf("%w: %w", ErrUnproven, err)
	}
	resp, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxAnswer)), nil)
	if err != nil {
		return false, fmt.Errorf("%w: %w", ErrUnproven, err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	var a answer
	switch {
	case err == nil && s.signed(resp.Header.Get(hostHeader), hostHeader, string(body)) && json.Unmarshal(body, &a) == nil:
		return true, in.compare(a, s, conn.RemoteAddr())
	case hmac.Equal([]byte(resp.Header.Get(proofHeader)), []byte(sign(in.key, challenge))):
		return true, fmt.Errorf("the instance at %s cannot show its settings, and may be an older release: stop it, or choose another address", conn.RemoteAddr())
	}
	return true, ErrUnproven
}

// compare checks a host's settings once. A file that is edited later changes as
// little for a relay as for the host's own client.
func (in *Instance) compare(host answer, s signer, addr net.Addr) error {
	if host.ID == in.id || host.ID == in.accepted.Load() {
		return nil
	}
	own, err := in.settings()
	if err != nil {
		return err
	}
	var differ []string
	for name, value := range own {
		if theirs, ok := host.Settings[name]; ok && !s.signed(theirs, "setting", name, value) {
			differ = append(differ, name)
		}
	}
	if slices.Sort(differ); differ != nil {
		return fmt.Errorf("the instance at %s was started with other settings (%s), so this one's would not hold: "+
			"restart that one with the same, or give this one another address", addr, strings.Join(differ, ", "))
	}
	in.accepted.Store(host.ID)
	return nil
}
