package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/gomcpkit/go-mcpkit/examples/internal/login"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/access"
)

func checkServers(ctx context.Context, cfg *mcpkit.Config, opts mcpkit.Options) error {
	if !slices.ContainsFunc(cfg.Servers, func(c mcpkit.ServerConfig) bool { return !c.Disabled }) {
		opts.Logger = slog.New(slog.NewTextHandler(os.Stderr, nil)) // no row can show the file's warnings
	}
	hub := mcpkit.NewHub(&opts)
	defer hub.Close()
	gate := access.New(hub, &access.Options{Token: os.Getenv("MCPKIT_TOKEN"), StateDir: *login.StateDir})
	defer gate.Close()
	if err := gate.Follow(cfg); err != nil {
		return err
	}
	err := errors.Join(hub.Load(cfg), hub.Wait(ctx)) // the hub bounds each server's start
	if len(cfg.Servers) == 0 {
		return errors.Join(err, fmt.Errorf(`%s has no servers under "mcpServers"`, *configPath))
	}
	status := hub.Status()
	if slices.ContainsFunc(status, func(s mcpkit.ServerStatus) bool {
		return s.State != mcpkit.StateReady && s.State != mcpkit.StateDisabled
	}) {
		err = errors.Join(errors.New("not every server is ready"), err)
	}
	err = errors.Join(err, mcpkit.WriteStatus(os.Stdout, status))
	for _, w := range gate.Warnings() {
		fmt.Println("access:", w)
	}
	for _, held := range gate.Approvals() {
		fmt.Printf("access: a change of %s is held back until it is approved:\n%s", cmp.Or(held.Name, held.Server), held.Diff)
	}
	return err
}
