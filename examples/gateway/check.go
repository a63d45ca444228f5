package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

func checkServers(ctx context.Context, cfg *mcpkit.Config, opts *mcpkit.Options) error {
	if len(cfg.Servers) == 0 {
		return fmt.Errorf(`%s has no servers under "mcpServers"`, *configPath)
	}
	hub := mcpkit.NewHub(opts)
	defer hub.Close()
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	err := errors.Join(hub.Load(cfg), hub.Wait(ctx))
	status := hub.Status()
	if slices.ContainsFunc(status, func(s mcpkit.ServerStatus) bool {
		return s.State != mcpkit.StateReady && s.State != mcpkit.StateDisabled
	}) {
		err = errors.Join(errors.New("not every server is ready"), err)
	}
	return errors.Join(err, mcpkit.WriteStatus(os.Stdout, status))
}
