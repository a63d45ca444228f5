package mcpkit

import "time"

// healthInterval is how often a monitor asks. A fault counts once it has been seen twice in a row.
const healthInterval = 2 * time.Second

type health struct{ summary, fault string }

// Monitor adds the health of what a mounted toolset controls, such as a home or a
// game, to that server's status: the server itself is ready even while they are down.
// Pass it the toolset's Health method.
//
// It calls check every two seconds until the hub closes, and check must not block. A
// fault that lasts raises one alert, and its end an [EventRecovered].
func (h *Hub) Monitor(server string, check func() (summary string, fault error)) {
	var failing, alerted bool
	since := h.events.lastID()
	look := func() {
		summary, fault := check()
		now := health{summary: summary}
		switch {
		case fault != nil:
			now.fault = shorten(fault.Error())
		case alerted:
			defer h.recovered(Event{server: server}, server, summary)
		}
		h.health.Store(server, now)
		if fault != nil && failing && !alerted && !h.events.hasAlert(server, since) { // the toolset may have raised its own
			h.Alert(server, fault)
		}
		if alerted, failing = fault != nil && failing, fault != nil; !failing {
			since = h.events.lastID()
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
