package main

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

func TestCheckWaitsAsLongAsTheHub(t *testing.T) {
	for delay, passes := range map[time.Duration]bool{40 * time.Second: true, time.Hour: false} {
		synctest.Test(t, func(t *testing.T) {
			slow := mcpkittest.NewServer(t, &mcpkittest.ServerOptions{StartDelay: delay})
			start := time.Now()
			err := checkServers(t.Context(), &mcpkit.Config{Servers: []mcpkit.ServerConfig{slow.Config("slow")}}, mcpkit.Options{})
			if (err == nil) != passes || time.Since(start) > 3*time.Minute {
				t.Errorf("a server that starts in %v: got %v after %v", delay, err, time.Since(start))
			}
		})
	}
}
