//go:build unix

package freeport

import (
	"io"
	"net"
	"testing"
)

// A game that ends leaves its port in TIME_WAIT, where the next could listen only with SO_REUSEADDR.
func TestAPortThatAConnectionHasJustLeftIsNotFree(t *testing.T) {
	addr := reserve(t)
	l, err := net.ListenTCP("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	client, err := net.DialTCP("tcp", nil, addr)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	server, err := l.Accept()
	if err != nil {
		t.Fatal(err)
	}
	server.Close()
	_, _ = io.ReadAll(client) // until the server's end has arrived
	client.Close()
	l.Close()
	if tryBind(addr) == nil {
		t.Error("it is free")
	}
}
