package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gomcpkit/go-mcpkit/examples/internal/cli"
	"github.com/gomcpkit/go-mcpkit/examples/internal/demopage"
	"github.com/gomcpkit/go-mcpkit/examples/internal/snippet"
	"github.com/gomcpkit/go-mcpkit/registry/webmcp"
)

// bridgeToken returns the token that pairs the extension, and its file if it has one.
func bridgeToken() (token, file string, err error) {
	if token = os.Getenv("MCPKIT_BRIDGE_TOKEN"); token != "" {
		return token, "", nil
	}
	file = filepath.Join(*stateDir, "bridge.json")
	token, err = webmcp.LoadToken(file)
	return token, file, err
}

func (s *system) addBrowser() error {
	opts := webmcp.Options{Logger: s.Log}
	token, tokenFile, err := bridgeToken()
	if err = errors.Join(err, s.Config.Section("browser", &opts)); err != nil || s.URL == "" {
		return err // without HTTP no browser can connect
	}
	opts.AllowedOrigins = append(opts.AllowedOrigins, s.URL) // the demo page
	bridge, err := webmcp.NewBridge(token, &opts)
	if err != nil {
		return err
	}
	s.Own(bridge)
	s.Mux.Handle("/webmcp", bridge)
	s.Mux.HandleFunc("GET /demo/", demopage.Serve)
	dir := filepath.Join(*stateDir, "extension")
	steps := snippet.Pairing(s.URL, dir, tokenFile)
	fmt.Fprint(cli.Stderr, steps)
	s.Console.Welcome += addTheExtension + steps
	return errors.Join(webmcp.WriteExtension(dir, s.URL+"/webmcp"), s.Hub.Mount("browser", bridge))
}
