package mcpkit

import "time"

const (
	healthInterval = 2 * time.Second // between a monitor's checks
	lastingFault   = 2               // checks in a row
)

type health struct{ summary, fault string }

// Monitor adds the health of what a mounted toolset controls, such as a home or a
// game, to that server's status: the server itself is ready even while they are down.
// Pass it the toolset's Health method.
//
// It calls check every two seconds until the hub closes, and check must not block. A
// fault that lasts raises one alert, and its end an [EventRecovered].
func (h *Hub) Monitor(server string, check func() (summary string, fault error)) {
	faults, since := 0, h.events.lastID() // in a row, and the last event before them
	look := func() {
		summary, fault := check()
		if fault == nil {
			h.health.Store(server, health{summary: summary})
			if faults >= lastingFault {
				h.recovered(Event{server: server}, server, summary)
			}
			faults, since = 0, h.events.lastID()
			return
		}
		h.health.Store(server, health{summary, shorten(fault.Error())})
		if faults++; faults == lastingFault && !h.events.hasAlert(server, since) { // the toolset may have raised its own
			h.Alert(server, fault)
		}
	}
	look()
	h.tasks.Go(func() {
		for ticks := time.Tick(healthInterval); ; look() {
			select {
			case <-ticks:
			case <-h.ctx.Done():
				return
			}
		}
	})
}

func (h *Hub) withHealth(st ServerStatus) ServerStatus {
	if last, ok := h.health.Load(st.Name); ok {
		st.Health, st.Fault = last.(health).summary, last.(health).fault
	}
	return st
}
