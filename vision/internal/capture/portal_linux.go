package capture

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/url"
	"os"

	"github.com/godbus/dbus/v5"
)

const (
	portalName    = "org.freedesktop.portal.Desktop"
	portalRequest = "org.freedesktop.portal.Request"
)

// portalScreenshot asks the desktop portal for a picture of the whole desktop.
// The portal hands it over as a file, which is removed at once.
func portalScreenshot(ctx context.Context) (image.Image, error) {
	uri, err := askPortal(ctx)
	if err != nil {
		return nil, fmt.Errorf("capture under Wayland: %w", err)
	}
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" {
		return nil, fmt.Errorf("the desktop portal answered with %q, which is not a file", uri)
	}
	f, err := os.Open(u.Path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if err := os.Remove(u.Path); err != nil {
		return nil, fmt.Errorf("the desktop portal's screenshot was left on disk: %w", err)
	}
	return png.Decode(f)
}

func askPortal(ctx context.Context) (uri string, err error) {
	bus, err := dbus.SessionBusPrivateNoAutoStartup(dbus.WithContext(ctx))
	if err == nil {
		defer bus.Close()
		if err = bus.Auth(nil); err == nil {
			err = bus.Hello()
		}
	}
	if err == nil { // before asking, for the answer may come at once
		err = bus.AddMatchSignal(dbus.WithMatchSender(portalName), dbus.WithMatchInterface(portalRequest), dbus.WithMatchMember("Response"))
	}
	if err != nil {
		return "", fmt.Errorf("%w; set DBUS_SESSION_BUS_ADDRESS to the desktop session's bus", err)
	}
	signals := make(chan *dbus.Signal, 8)
	bus.Signal(signals)
	var handle dbus.ObjectPath
	options := map[string]dbus.Variant{"interactive": dbus.MakeVariant(false)}
	portal := bus.Object(portalName, "/org/freedesktop/portal/desktop")
	if err := portal.CallWithContext(ctx, "org.freedesktop.portal.Screenshot.Screenshot", 0, "", options).Store(&handle); err != nil {
		return "", fmt.Errorf("%w; install xdg-desktop-portal and your desktop's back end for it", err)
	}
	for s := range signals { // closed with the bus, which ctx closes
		var refused uint32
		var results map[string]dbus.Variant
		if s.Path != handle || dbus.Store(s.Body, &refused, &results) != nil {
			continue
		}
		if refused != 0 {
			return "", errors.New("the screenshot was denied; allow screenshots for this program in the desktop's privacy settings")
		}
		uri, _ = results["uri"].Value().(string)
		return uri, nil
	}
	return "", errors.New("the desktop portal did not answer")
}
