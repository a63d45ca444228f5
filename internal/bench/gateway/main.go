//go:build linux

// Gateway measures examples/gateway against a plain SDK gateway, a reverse proxy
// and, once setup.sh has installed them, mcp-hub and FastMCP's proxy.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
)

var (
	rounds = flag.Int("rounds", 11, "how often to measure each gateway, in turns")
	only   = flag.String("run", "", "measure only the rows that match this `pattern`")
	dir    = flag.String("built", "", "the `folder` of the programs; for the second stage")
	peers  = flag.String("peers", "", "the peers' `versions`, if they can run; for the second stage")
)

func main() {
	log.SetFlags(0)
	if flag.Parse(); *dir == "" {
		os.Exit(prepare())
	}
	defer stopAll()
	info := must(os.ReadFile("/proc/cpuinfo"))
	fmt.Printf("%s, %d cores, %s. Medians of %d rounds.\n", regexp.MustCompile(`model name\s*: (.*)|$`).FindSubmatch(info)[1], runtime.NumCPU(), runtime.Version(), *rounds)
	if *peers != "" {
		fmt.Printf("Peers: %s.\n", *peers)
	}
	measureCalls()
	measureScale()
}

// prepare builds the programs and runs the second stage. mcp-hub listens on
// every interface, so the peers run only in a network namespace that has nothing
// but loopback.
func prepare() (status int) {
	tmp := must(os.MkdirTemp("", "gateway-bench-"))
	defer os.RemoveAll(tmp)
	run := func(args ...string) error {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		return cmd.Run()
	}
	for _, args := range [][]string{{"go", "build", "-o", tmp, "./upstream", "./baseline", "./floor"}, {"go", "-C", "../..", "build", "-o", tmp, "./examples/gateway"}} {
		if err := run(args...); err != nil {
			log.Print("building failed; run this in internal/bench: ", err)
			return 1
		}
	}
	stage := append([]string{must(os.Executable()), "-built", tmp}, os.Args[1:]...)
	isolated := []string{"unshare", "--map-root-user", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}
	if versions, err := peerVersions(); err != nil {
		log.Print("without the peers, which ./setup.sh installs: ", err)
	} else if err := run(append(isolated, "true")...); err != nil {
		log.Print("without the peers, since there is no network namespace: ", err)
	} else {
		stage = slices.Concat(isolated, stage, []string{"-peers", versions})
	}
	if run(stage...) != nil {
		return 1
	}
	return 0
}

func wanted(row string) bool { return regexp.MustCompile(*only).MatchString(row) }

// must panics, so that the programs that were started are stopped.
func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
