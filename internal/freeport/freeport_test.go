package freeport

import (
	"net"
	"testing"
)

func reserve(t *testing.T) *net.TCPAddr {
	t.Helper()
	addr, release, err := Reserve()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(release)
	return addr
}

func TestEachPortIsGivenOnceAndNeverByTheSystem(t *testing.T) {
	given := map[int]bool{}
	for range 300 { // at random, about nine would come twice
		port := reserve(t).Port
		if given[port] || port >= 32768 {
			t.Fatalf("got port %d", port)
		}
		given[port] = true
	}
}

func TestAPortInUseIsNotClaimed(t *testing.T) {
	addr, release, err := Reserve()
	if err != nil {
		t.Fatal(err)
	}
	l, err := net.ListenTCP("tcp", addr)
	if release(); err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	if release, err := claim(addr); err == nil {
		release()
		t.Error("it was claimed")
	}
}
