package mcpkit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/config"
)

// A ServerConfig says how to reach one server. Exactly one of Command, URL,
// Server and Dial is set.
type ServerConfig struct {
	Name string

	// Command starts a stdio server. The child gets Env, and of the hub's
	// environment only what it needs to run, such as PATH, HOME and the proxy.
	Command string
	Args    []string
	Env     map[string]string
	Dir     string

	// URL is a remote server. Transport is "http" or "sse"; if it is empty,
	// streamable HTTP is tried first.
	URL        string
	Transport  string
	Headers    map[string]string
	OAuth      auth.OAuthHandler
	HTTPClient *http.Client
	// OAuthClient is how the hub presents itself when it signs in to the server.
	// The zero value registers a client, and asks for the scopes that the server names.
	OAuthClient OAuthClient

	// Server runs in this process. The hub adds middleware to it that recovers panics.
	Server *mcp.Server

	// Dial connects to a server that speaks the stdio protocol over something
	// else, such as a Unix socket.
	Dial func(context.Context) (io.ReadWriteCloser, error)

	// Prefix goes before the names of tools and prompts. Nil means Name, and
	// "" keeps them bare.
	Prefix *string
	// IncludeTools, unless nil, and ExcludeTools are [path.Match] patterns for
	// the server's own tool names.
	IncludeTools, ExcludeTools []string
	// Roots are the folders or URIs that the server is told it may work in.
	Roots []string
	// Capabilities, unless nil, are the only ones that the hub claims towards the
	// server, of "elicitation", "sampling", "roots", "tasks" and "apps".
	Capabilities []string
	// Timeout bounds each call. Zero means [DefaultCallTimeout].
	Timeout time.Duration
	// Disabled keeps the server in the status without connecting to it.
	Disabled bool

	origin      origin
	secrets     []string // values that variables were expanded to
	fault       string   // why the config file's entry could not be read
	unenforced  bool     // the fault is a restriction, so not even an earlier entry may go on running
	alsoInclude []string // the file's IncludeTools, where the program has set its own
	withheld    []string // what the rest of the file excludes

	warnings      []string // about the config file's entry
	headersHelper string   // a shell command that prints more headers
}

// An OAuthClient describes the hub to a server's authorization server. With an ID it
// is a client that was registered there beforehand. Without one, a client is
// registered at the first sign-in.
type OAuthClient struct {
	ID, Secret string
	Scopes     []string
	// CallbackPort is the loopback port that the browser returns to. Zero picks a free one.
	CallbackPort int
	// Grant is "authorization_code", for a person's sign-in, or "client_credentials".
	// If it is empty, a client with a Secret and no CallbackPort tries the latter
	// where the authorization server offers it.
	Grant string
}

// An origin is the entry that a config was read from, whatever it has been renamed to.
type origin struct{ path, name string }

func (c *ServerConfig) check() error {
	ways := 0
	for _, set := range []bool{c.Command != "", c.URL != "", c.Server != nil, c.Dial != nil} {
		if set {
			ways++
		}
	}
	switch {
	case c.Name == "" || strings.Contains(c.Name, ","):
		return errors.New("a server needs a name, with no comma in it")
	case c.Disabled:
		return nil
	case c.fault != "":
		return errors.New(c.fault)
	case ways == 0:
		return errors.New("it has neither a command nor a url")
	case ways > 1:
		return errors.New("it has more than one way to connect: keep either the command or the url")
	case c.Roots != nil && c.Capabilities != nil && !slices.Contains(c.Capabilities, "roots"):
		return config.Unenforced(`it has roots, of which the server would not be told: add "roots" to its capabilities`)
	case c.Timeout < 0:
		return errors.New("the timeout is negative")
	case !slices.Contains([]string{"", "http", "sse"}, c.Transport):
		return fmt.Errorf(`unknown transport %q: use "http" or "sse"`, c.Transport)
	}
	if u, err := url.Parse(c.URL); c.URL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return errors.New("the url is not of the form http://host/path or https://host/path") // not quoted: it may hold a secret
	}
	return cmp.Or(c.OAuthClient.check(), config.CheckCapabilities(c.Capabilities), checkPatterns(slices.Concat(c.IncludeTools, c.alsoInclude, c.ExcludeTools)))
}

func (c *OAuthClient) check() error {
	switch {
	case c.CallbackPort < 0 || c.CallbackPort > math.MaxUint16:
		return fmt.Errorf("oauth: the callback port %d is not between 1 and 65535", c.CallbackPort)
	case !slices.Contains([]string{"", "authorization_code", "client_credentials"}, c.Grant):
		return fmt.Errorf(`oauth: unknown grant type %q: use "authorization_code" or "client_credentials"`, c.Grant)
	case c.Secret != "" && c.ID == "":
		return errors.New("oauth: there is a client secret but no client id")
	case c.Grant == "client_credentials" && c.Secret == "":
		return errors.New("oauth: the grant type client_credentials needs a client id and a client secret")
	}
	return nil
}

func (c *ServerConfig) prefix() string {
	if c.Prefix == nil {
		return c.Name
	}
	return *c.Prefix
}

func checkPatterns(patterns []string) error {
	for _, p := range patterns {
		if _, err := path.Match(p, ""); err != nil {
			return fmt.Errorf("tool pattern %q: %w", p, err)
		}
	}
	return nil
}

func matchAny(patterns []string, name string) bool {
	// A slash is nothing special in a tool's name.
	flat := func(s string) string { return strings.ReplaceAll(s, "/", "\x00") }
	return slices.ContainsFunc(patterns, func(p string) bool {
		matched, _ := path.Match(flat(p), flat(name)) // checkPatterns has passed
		return matched || p == name
	})
}
