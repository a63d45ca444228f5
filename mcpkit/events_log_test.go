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

func TestNamesCountTowardsTheBound(t *testing.T) {
	const n, name = 20_000, "a_name_of_sixteen"
	for _, e := range []Event{
		{Data: registry.Change{Added: slices.Repeat([]*registry.Tool{{Name: name}}, n)}},
		{Data: ServerStatus{State: StateRemoved}, offer: &offer{tools: slices.Repeat([]string{name}, n)}},
	} {
		var log eventLog
		for range 20 {
			log.add(e)
		}
		if kept := int(log.lastID() - log.after(0).ID + 1); kept < 2 || kept*n*(stringSize+len(name)) > maxEventBytes {
			t.Errorf("kept %d of %T", kept, e.Data)
		}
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

func TestNoticesOutlastCallsWithinABound(t *testing.T) {
	var log eventLog
	for i := range maxNotices + 1 {
		log.add(Event{Type: "note", Data: i})
	}
	for range 2 * maxEvents {
		log.add(Event{Type: EventCall, Data: CallEvent{}})
	}
	var kept []Event
	for id := int64(0); id < log.lastID(); id = kept[len(kept)-1].ID {
		kept = append(kept, log.after(id))
	}
	if len(kept) != maxNotices+maxEvents || kept[0].Data != 1 || kept[maxNotices].Type != EventCall {
		t.Errorf("kept %d, from %+v", len(kept), kept[0])
	}
}
