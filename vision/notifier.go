package vision

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// DefaultNotifyTimeout is how long a [Notifier] waits for an answer.
const DefaultNotifyTimeout = 3 * time.Second

// NotifierOptions configure a [Notifier].
type NotifierOptions struct {
	Token      string        // sent as a bearer token, if set
	Timeout    time.Duration // of each request
	HTTPClient *http.Client  // nil is a client that uses no proxy
	Logger     *slog.Logger  // nil is silent; gets debug records only
}

// A Notifier resets the timer of a [Scheduler] in another process, through its
// [Handler]. It is safe for concurrent use.
type Notifier struct {
	url  string
	opts NotifierOptions
	stop context.CancelFunc
	done chan struct{}

	mu      sync.Mutex  // makes replacing the pending reset one step
	pending chan string // holds the newest reason
}

// NewNotifier returns a Notifier for the server at baseURL, such as
// "http://127.0.0.1:8003". The server need not be up.
func NewNotifier(baseURL string, opts *NotifierOptions) (*Notifier, error) {
	u, err := url.Parse(baseURL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("vision.NewNotifier: want a URL such as http://127.0.0.1:8003")
	}
	o := *cmp.Or(opts, new(NotifierOptions))
	if err := atLeast("Timeout", o.Timeout, 0); err != nil {
		return nil, wrap("NewNotifier", err)
	}
	o.Timeout, o.Logger = cmp.Or(o.Timeout, DefaultNotifyTimeout), orSilent(o.Logger)
	o.HTTPClient = cmp.Or(o.HTTPClient, &http.Client{Transport: &http.Transport{DisableKeepAlives: true}})
	ctx, stop := context.WithCancel(context.Background())
	n := &Notifier{
		url: u.JoinPath(routePrefix, "reset_timer").String(), opts: o,
		stop: stop, done: make(chan struct{}), pending: make(chan string, 1),
	}
	go n.run(ctx)
	return n, nil
}

// ResetCheckTimer sends a reset in the background and returns at once. While
// one is on its way, later ones merge into a single pending reset. A failure
// goes only to the debug log.
func (n *Notifier) ResetCheckTimer(reason string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	select {
	case <-n.pending:
	default:
	}
	n.pending <- reason
}

// Close abandons the resets that have not been sent.
func (n *Notifier) Close() error {
	n.stop()
	<-n.done
	return nil
}

func (n *Notifier) run(ctx context.Context) {
	defer close(n.done)
	for {
		select {
		case <-ctx.Done():
			return
		case reason := <-n.pending:
			if err := n.send(ctx, reason); err != nil {
				n.opts.Logger.Debug("could not reset the scheduler's timer", "reason", reason, "error", err)
			} else {
				n.opts.Logger.Debug("reset the scheduler's timer", "reason", reason)
			}
		}
	}
}

func (n *Notifier) send(ctx context.Context, reason string) error {
	ctx, cancel := context.WithTimeout(ctx, n.opts.Timeout)
	defer cancel()
	body, _ := json.Marshal(resetRequest{reason}) // a string cannot fail
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, n.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if n.opts.Token != "" {
		req.Header.Set("Authorization", "Bearer "+n.opts.Token)
	}
	resp, err := n.opts.HTTPClient.Do(req)
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err) // without the URL, which may hold a secret
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("HTTP %d", resp.StatusCode)
	}
	var answer struct {
		Success bool
		Error   string
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxBody)).Decode(&answer); err != nil {
		return err
	}
	if !answer.Success {
		return fmt.Errorf("refused: %s", excerpt(answer.Error))
	}
	return nil
}
