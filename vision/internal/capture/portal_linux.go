package capture

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/godbus/dbus/v5"
)

const (
	portalName   = "org.freedesktop.portal.Desktop"
	portalPrefix = "org.freedesktop.portal."
)

var errDenied = errors.New("it was denied; allow it for this program in the desktop's privacy settings")

type variants = map[string]dbus.Variant

// A portal is a connection to xdg-desktop-portal, for one request at a time.
// Closing it ends its requests and sessions.
type portal struct {
	*dbus.Conn
	desktop  dbus.BusObject
	signals  chan *dbus.Signal
	requests int
}

// dialPortal returns a connection that lasts until ctx ends.
func dialPortal(ctx context.Context) (*portal, error) {
	bus, err := connect(ctx, dbus.SessionBusPrivateNoAutoStartup)
	if err != nil {
		return nil, fmt.Errorf("%w; set DBUS_SESSION_BUS_ADDRESS to the desktop session's bus", err)
	}
	p := &portal{Conn: bus, desktop: bus.Object(portalName, "/org/freedesktop/portal/desktop"), signals: make(chan *dbus.Signal, 8)}
	bus.Signal(p.signals) // before asking, for the answer may come at once
	if err := bus.AddMatchSignal(dbus.WithMatchSender(portalName), dbus.WithMatchInterface(portalPrefix+"Request"), dbus.WithMatchMember("Response")); err != nil {
		bus.Close()
		return nil, err
	}
	return p, nil
}

// ask calls a method with args and then options, and waits for the response.
func (p *portal) ask(method string, options map[string]any, args ...any) (results variants, err error) {
	p.requests++
	options["handle_token"] = "mcpkit" + strconv.Itoa(p.requests)
	var handle dbus.ObjectPath
	if err := p.desktop.Call(portalPrefix+method, 0, append(args, options)...).Store(&handle); err != nil {
		return nil, fmt.Errorf("%w; install xdg-desktop-portal and your desktop's back end for it", err)
	}
	for s := range p.signals { // closed with the bus
		var response uint32
		if s.Path != handle || dbus.Store(s.Body, &response, &results) != nil {
			continue
		}
		switch response {
		case 0:
			return results, nil
		case 1:
			return results, errDenied
		default:
			return results, fmt.Errorf("the desktop portal failed (response %d); its log has the cause, such as a program that its back end lacks", response)
		}
	}
	return nil, errors.New("the desktop portal did not answer")
}
