//go:build linux

// Gateway measures examples/gateway against a plain SDK gateway and npm's mcp-hub.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
)

const peerPackage = "mcp-hub@4.2.1"

var (
	rounds = flag.Int("rounds", 15, "how often to measure each gateway, in turns")
	only   = flag.String("run", "", "measure only the rows that match this `pattern`")
	dir    = flag.String("built", "", "the `folder` of the programs; for the second stage")
)

func main() {
	log.SetFlags(0)
	if flag.Parse(); *dir == "" {
		os.Exit(prepare())
	}
	defer stopAll()
	info := must(os.ReadFile("/proc/cpuinfo"))
	fmt.Printf("%s, %d cores, %s. Medians of %d rounds.\n", regexp.MustCompile(`model name\s*: (.*)|$`).FindSubmatch(info)[1], runtime.NumCPU(), runtime.Version(), *rounds)
	measureCalls()
	measureScale()
}

// prepare builds the programs and runs the second stage. The peer listens on
// every interface and fetches a catalogue, so it runs only in a network
// namespace that has nothing but loopback.
func prepare() (status int) {
	tmp := must(os.MkdirTemp("", "gateway-bench-"))
	defer os.RemoveAll(tmp)
	run := func(args ...string) error {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		return cmd.Run()
	}
	for _, args := range [][]string{{"go", "build", "-o", tmp, "./upstream", "./baseline"}, {"go", "-C", "../..", "build", "-o", tmp, "./examples/gateway"}} {
		if err := run(args...); err != nil {
			log.Print("building failed; run this in internal/bench: ", err)
			return 1
		}
	}
	stage := append([]string{must(os.Executable()), "-built", tmp}, os.Args[1:]...)
	isolated := []string{"unshare", "--map-root-user", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}
	if err := run(append(isolated, "true")...); err != nil {
		log.Print("without the peer, since there is no network namespace: ", err)
	} else if stage = append(isolated, stage...); run("npm", "install", "--silent", "--ignore-scripts", "--prefix", filepath.Join(tmp, "peer"), peerPackage) != nil {
		log.Print("without the peer, since npm cannot install it")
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
