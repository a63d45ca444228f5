package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/procgroup"
	"github.com/gomcpkit/go-mcpkit/internal/redact"
)

const (
	helperTimeout   = 10 * time.Second
	maxHelperOutput = 64 << 10
)

// runHeadersHelper replaces the headers that the entry's command prints, if it has one.
func (s *Supervisor) runHeadersHelper(ctx context.Context) error {
	if s.cfg.HeadersHelper == "" || s.cfg.URL == "" {
		return nil
	}
	output, err := s.helperOutput(ctx)
	if err != nil {
		return fmt.Errorf("headersHelper: %w", err)
	}
	var printed map[string]string
	if json.Unmarshal(output, &printed) != nil {
		return errors.New("headersHelper did not print a JSON object of strings") // not quoted: it may hold a secret
	}
	headers := http.Header{}
	for name, value := range printed {
		headers.Set(name, strings.TrimSpace(value))
		for _, secret := range redact.Header(value) {
			s.learn(secret)
		}
	}
	s.credentials.headers.Store(&headers)
	return nil
}

func (s *Supervisor) helperOutput(ctx context.Context) ([]byte, error) {
	cmd := procgroup.Shell(s.cfg.HeadersHelper)
	// Unlike a server it gets the user's variables, since finding a secret is its job.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "MCPKIT_") }),
		"CLAUDE_CODE_MCP_SERVER_NAME="+s.cfg.Name, "CLAUDE_CODE_MCP_SERVER_URL="+s.cfg.URL)
	for name, value := range s.cfg.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	var output cappedBuffer
	cmd.Dir, cmd.Stdout = s.cfg.Dir, &output // its stderr may hold secrets that the hub cannot know
	helper, err := procgroup.Start(cmd)
	if err != nil {
		return nil, err
	}
	defer helper.Stop(stopGrace)
	select {
	case <-helper.Done():
		return output.data, helper.Wait()
	case <-time.After(helperTimeout):
		return nil, fmt.Errorf("it did not end in %v", helperTimeout)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// helperAuthorizes reports whether the helper supplies the credentials, in place of any OAuth handler.
func (s *Supervisor) helperAuthorizes() bool {
	printed := s.credentials.headers.Load()
	return printed != nil && printed.Get("Authorization") != ""
}

type cappedBuffer struct{ data []byte }

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > maxHelperOutput {
		return 0, fmt.Errorf("it printed more than %d KiB", maxHelperOutput>>10)
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
