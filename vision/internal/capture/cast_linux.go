package capture

import (
	"context"
	"errors"
	"fmt"
	"image"
	"log/slog"
	"maps"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"
)

// retryAfter is the least time from a cast that could not be started to the next.
const retryAfter = 5 * time.Minute

// casting keeps the portal's screen casts, which make no file and no flash.
type casting struct {
	log    *slog.Logger
	layout []monitor        // for which the casts were started
	casts  map[string]*cast // by the monitor that each was asked for
	worked map[string]bool  // by monitor

	mu      sync.Mutex // guards consent, for a cast may be granted at any time
	consent consent
}

// A cast is one session of the portal. Some desktops give it every monitor
// that the user picks, and others only one.
type cast struct {
	*task
	asked   time.Time
	started chan struct{} // closed when the fields below are set
	portal  *portal
	session dbus.ObjectPath
	nodes   map[string]uint32 // PipeWire's, by monitor
	err     error
}

func (c *cast) node(m monitor) (node uint32, ok bool) {
	select {
	case <-c.started:
		node, ok = c.nodes[m.name]
	default:
	}
	return node, ok && !c.ended()
}

// frame returns m's pixels, or nil if it takes a screenshot to get them.
func (g *casting) frame(ctx context.Context, m monitor, all []monitor) (*image.RGBA, error) {
	if !slices.Equal(g.layout, all) {
		g.close()
		g.layout, g.casts, g.worked = all, map[string]*cast{}, map[string]bool{}
	}
	if m.transform != 0 { // some portals cast it unturned, which would put masks in the wrong place
		return nil, nil
	}
	img, err := g.read(ctx, m)
	if errors.Is(err, errCastEnded) { // as at each lock of the screen; the token starts another
		img, err = g.read(ctx, m)
	}
	if err != nil && ctx.Err() == nil {
		g.fallBack(m, err)
	}
	return img, ctx.Err()
}

// read returns neither pixels nor an error if m has no cast.
func (g *casting) read(ctx context.Context, m monitor) (*image.RGBA, error) {
	c, node := g.find(m)
	if c == nil && g.mayStart(m) {
		c = g.start(m, g.layout)
		g.casts[m.name] = c
		select { // later captures do not wait: nobody may be there to answer the dialog
		case <-c.started:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		c, node = g.find(m)
	}
	if c == nil {
		return nil, nil
	}
	img, err := c.read(ctx, node, m.place)
	switch {
	case err == nil:
		g.worked[m.name] = true
	case ctx.Err() != nil:
	case errors.Is(err, errCastEnded), !g.worked[m.name]:
		c.stop()
	} // otherwise it stays: some desktops send no frame while nothing changes
	return img, err
}

// mayStart keeps the user from being asked again and again: a cast is tried
// once, and after that only if one has worked and none was denied.
func (g *casting) mayStart(m monitor) bool {
	last := g.casts[m.name]
	return last == nil || last.ended() && g.worked[m.name] && !errors.Is(last.err, errDenied) &&
		(last.err == nil || time.Since(last.asked) > retryAfter)
}

func (g *casting) find(m monitor) (*cast, uint32) {
	for _, c := range g.casts {
		if node, ok := c.node(m); ok {
			return c, node
		}
	}
	return nil, 0
}

func (g *casting) fallBack(m monitor, err error) {
	g.log.Warn("there is no screen cast, so the desktop portal is asked for screenshots, which pass through a file", "monitor", m.name, "error", err)
}

func (g *casting) close() {
	for _, c := range g.casts {
		c.stop()
	}
	g.layout, g.casts = nil, nil
}

// start asks for a cast of m in the background, since the user may take a while.
func (g *casting) start(m monitor, all []monitor) *cast {
	c := &cast{asked: time.Now(), started: make(chan struct{})}
	c.task = startTask(func(ctx context.Context) {
		err := g.open(ctx, c, m, all)
		if _, ok := c.nodes[m.name]; err == nil && !ok {
			err = errors.New("the desktop casts another monitor, or does not say which")
		}
		if err != nil && ctx.Err() == nil {
			g.fallBack(m, err)
		}
		c.err = err
		close(c.started)
		if len(c.nodes) > 0 {
			<-ctx.Done() // the session lasts as long as the connection
		}
		if c.portal != nil {
			c.portal.Close()
		}
	})
	return c
}

func (g *casting) open(ctx context.Context, c *cast, m monitor, all []monitor) (err error) {
	if _, err := exec.LookPath(gstLaunch); err != nil {
		return fmt.Errorf("%w; install GStreamer's tools, with its base and PipeWire plug-ins", err)
	}
	if c.portal, err = dialPortal(ctx); err != nil {
		return err
	}
	results, err := c.portal.ask("ScreenCast.CreateSession", map[string]any{"session_handle_token": "mcpkit"})
	if err != nil {
		return err
	}
	if err := results["session_handle"].Store(&c.session); err != nil {
		return err
	}
	const monitors, untilRevoked = uint32(1), uint32(2)
	sources := map[string]any{"types": monitors, "multiple": true, "persist_mode": untilRevoked}
	g.withConsent(func(kept *consent) error {
		err := kept.load()
		if token := kept.tokens[m.name]; token != "" {
			sources["restore_token"] = token
		}
		return err
	})
	if _, err := c.portal.ask("ScreenCast.SelectSources", sources, c.session); err != nil {
		g.withConsent(func(kept *consent) error { return kept.save("", []string{m.name}) }) // it may be the token that was refused
		return err
	}
	if results, err = c.portal.ask("ScreenCast.Start", map[string]any{}, c.session, ""); err != nil {
		return err
	}
	var streams []stream
	if err := results["streams"].Store(&streams); err != nil {
		return err
	}
	c.nodes = matchStreams(streams, all)
	covered := slices.Collect(maps.Keys(c.nodes))
	if covered == nil {
		covered = []string{m.name} // so that the user is not asked in vain at every start
	}
	token, _ := results["restore_token"].Value().(string)
	g.withConsent(func(kept *consent) error { return kept.save(token, covered) })
	return nil
}

func (g *casting) withConsent(f func(*consent) error) {
	g.mu.Lock()
	err := f(&g.consent)
	g.mu.Unlock()
	if err != nil {
		g.log.Warn("the permission to cast the screen is not kept", "error", err)
	}
}

type stream struct {
	Node       uint32
	Properties variants
}

func (s stream) point(name string) (p image.Point, ok bool) {
	v, _ := s.Properties[name].Value().([]any)
	var x, y int32
	err := dbus.Store(v, &x, &y)
	return image.Pt(int(x), int(y)), err == nil
}

// matchStreams returns the node of each monitor that is cast beyond doubt: one
// taken for another would get that one's masks. The portal of wlroots has said
// (0,0) of every stream, so that place counts only beside another stream.
func matchStreams(streams []stream, all []monitor) map[string]uint32 {
	nodes := map[string]uint32{}
	for _, s := range streams {
		size, _ := s.point("size")
		at, placed := s.point("position")
		placed = placed && (at != image.Point{} || len(streams) > 1)
		name, _ := s.Properties["mapping_id"].Value().(string)
		named := slices.ContainsFunc(all, func(m monitor) bool { return m.name == name })
		fits := slices.DeleteFunc(slices.Clone(all), func(m monitor) bool {
			switch {
			case named:
				return m.name != name
			case placed:
				return m.logical.Min != at
			default:
				return len(all) > 1 && size != m.mode && size != m.logical.Size()
			}
		})
		if len(fits) == 1 {
			nodes[fits[0].name] = s.Node
		}
	}
	return nodes
}
