package access

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

// Install gives a host a gate that follows cfg's "access" section, admits its
// clients, serves /approvals, and is closed with the site. Call it in Setup, before
// cfg is loaded. opts may be nil, and its Token is the site's.
func Install(site *mcpkit.Site, cfg *mcpkit.Config, opts *Options) (*Gate, error) {
	o := *cmp.Or(opts, &Options{})
	o.Token = site.Guard.Token
	g := New(site.Hub, &o)
	site.Own(g)
	site.Guard.Admit = g.Admit
	site.Mux.Handle("/approvals", g.Handler())
	site.Mux.Handle("/approvals/", g.Handler())
	return g, g.Follow(cfg)
}

// Follow sets the policy of a config's "access" section: now, and at each reload if cfg
// is then given to [mcpkit.Hub.Watch]. The audit's path may be relative to that file, or start with ~/.
func (g *Gate) Follow(cfg *mcpkit.Config) error {
	err := cfg.Follow("access", func(section json.RawMessage, dir string) (err error) {
		var p Policy
		if section != nil {
			if err := json.Unmarshal(section, &p); err != nil {
				return err
			}
		}
		if rest, ok := strings.CutPrefix(filepath.ToSlash(p.Audit), "~/"); ok {
			if dir, err = os.UserHomeDir(); err != nil {
				return err
			}
			p.Audit = rest
		}
		if p.Audit != "" && !filepath.IsAbs(p.Audit) {
			p.Audit = filepath.Join(dir, p.Audit)
		}
		return g.set(p)
	})
	if err != nil {
		return fmt.Errorf("access.Follow: %w", err)
	}
	return nil
}

// Handler serves GET /approvals, and POST /approvals/ID with {"approve":true} or false.
// Whoever reaches it acts as the operator.
func (g *Gate) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /approvals", func(w http.ResponseWriter, _ *http.Request) {
		httpguard.JSON(w, http.StatusOK, map[string]any{"approvals": g.Approvals()})
	})
	mux.HandleFunc("POST /approvals/{id}", g.serveDecision)
	return httpguard.Default(mux)
}

func (g *Gate) serveDecision(w http.ResponseWriter, r *http.Request) {
	var decision struct {
		Approve *bool `json:"approve"`
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<10))
	if err != nil || jsonopt.Unmarshal(body, &decision) != nil || decision.Approve == nil {
		httpguard.Error(w, http.StatusBadRequest, `send {"approve":true} or {"approve":false}`)
		return
	}
	switch err := g.Decide(r.PathValue("id"), *decision.Approve); {
	case errors.Is(err, ErrNotWaiting):
		httpguard.Error(w, http.StatusNotFound, ErrNotWaiting.Error())
	case err != nil:
		httpguard.Error(w, http.StatusInternalServerError, err.Error())
	default:
		httpguard.JSON(w, http.StatusOK, map[string]string{"status": "ok"})
	}
}
