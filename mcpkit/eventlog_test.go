package mcpkit

import (
	"slices"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/registry"
)

func TestACallIsLoggedWithoutAllocating(t *testing.T) {
	var log eventLog
	e := Event{Type: EventCall, Data: CallEvent{Name: "s__a"}, tool: &registry.Tool{Name: "s__a", Source: "s"}}
	if n := testing.AllocsPerRun(2*maxEvents, func() { log.add(e) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
	if oldest := log.after(0); oldest.ID != log.lastID()-maxEvents+1 || oldest.tool != nil {
		t.Errorf("the oldest of %d is %+v", log.lastID(), oldest)
	}
}

func TestAStatusEventIsASummary(t *testing.T) {
	var log eventLog
	long := strings.Repeat("x", 2*maxEventText)
	log.add(Event{Data: ServerStatus{LastError: long, Warnings: slices.Repeat([]string{long}, 100)}})
	st, cut := log.after(0).Data.(ServerStatus), long[:maxEventText]+"…"
	if st.LastError != cut || !slices.Equal(st.Warnings, append(slices.Repeat([]string{cut}, 64), "and 36 more")) {
		t.Errorf("got an error of %d bytes, and %d warnings", len(st.LastError), len(st.Warnings))
	}
}
