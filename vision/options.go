package vision

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/jsonopt"
	"github.com/gomcpkit/go-mcpkit/vision/internal/capture"
	"github.com/gomcpkit/go-mcpkit/vision/internal/change"
)

// Defaults for the zero fields of [Options] and [SchedulerOptions].
const (
	DefaultMaxEdge         = 1280
	DefaultMaxBytes        = 700_000 // under 1 MiB in base64, which desktop clients require
	DefaultCaptureTimeout  = 10 * time.Second
	DefaultAnalysisTimeout = 2 * time.Minute
	DefaultInterval        = 30 * time.Second
)

// A Region is a rectangle of the desktop, in pixels.
type Region struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

// Rect returns r as the image package has it.
func (r Region) Rect() image.Rectangle {
	return image.Rectangle{Min: image.Pt(r.X, r.Y), Max: image.Pt(r.X+r.Width, r.Y+r.Height)}
}

// String returns r in the form "640x480 at (10,20)".
func (r Region) String() string { return fmt.Sprintf("%dx%d at (%d,%d)", r.Width, r.Height, r.X, r.Y) }

func (r Region) validate(field string) error {
	const limit = 1 << 24 // far beyond any desktop, and far from overflow
	if r.Width <= 0 || r.Height <= 0 {
		return fmt.Errorf("%s: width and height must be positive, got %v", field, r)
	}
	if max(r.X, r.Y, r.Width, r.Height) > limit || min(r.X, r.Y) < -limit {
		return fmt.Errorf("%s: %v is off any desktop", field, r)
	}
	return nil
}

func regionOf(r image.Rectangle) Region { return Region{r.Min.X, r.Min.Y, r.Dx(), r.Dy()} }

func regionsOf(rects []image.Rectangle) []Region {
	var list []Region
	for _, r := range rects {
		list = append(list, regionOf(r))
	}
	return list
}

func rectsOf(regions []Region) []image.Rectangle {
	var list []image.Rectangle
	for _, r := range regions {
		list = append(list, r.Rect())
	}
	return list
}

// Options configure a [Screen]. Nothing changes them afterwards: no tool,
// route or saved state.
type Options struct {
	Capturer Capturer     `json:"-"` // nil is the machine's own displays
	Analyzer Analyzer     `json:"-"` // nil makes a look return the image
	Logger   *slog.Logger `json:"-"` // nil is silent; the Scheduler uses it too

	// TextReader reads text for looks, waits and the history. Nil means the Analyzer, if that is one.
	TextReader TextReader `json:"-"`

	// ConsentFile keeps a Wayland desktop's permission to cast the screen.
	// Without it, the desktop asks again at each start.
	ConsentFile string `json:"-"`

	// OnLook is called after each successful look. Set it to
	// [Notifier.ResetCheckTimer] if the Scheduler is in another process.
	OnLook func(reason string) `json:"-"`

	// Display is the one that is watched, and looked at unless a look names another.
	Display int `json:"display"`
	// AllDisplays makes checks and waits cover every display. It excludes Region.
	AllDisplays bool `json:"all_displays,omitempty"`
	// Region, if set, is all that looks and checks may see. It lies on Display.
	Region Region `json:"region,omitzero"`
	// Masks are painted black before anything else sees a frame.
	Masks []Region `json:"masks,omitempty"`
	// ExcludeApps are parts of the names of apps whose windows are painted black
	// too, wherever they are, and are in no result. Where windows cannot be
	// known, a Screen that has any captures nothing.
	ExcludeApps []string `json:"exclude_apps,omitempty"`
	// History, if set, is how long the tool screen_history can find text that was read. It is kept only in memory.
	History time.Duration `json:"history,omitzero"`
	// Scale is pixels per logical pixel, from 1 to 4. Zero infers it from the display's size.
	Scale float64 `json:"scale"`

	MaxEdge         int           `json:"max_edge"`  // of an image, in pixels; if unset, a window may have 2000
	MaxBytes        int           `json:"max_bytes"` // of an image, before base64
	CaptureTimeout  time.Duration `json:"capture_timeout"`
	AnalysisTimeout time.Duration `json:"analysis_timeout"`
}

// UnmarshalJSON reads the tagged fields. Durations are strings such as "30s",
// and an unknown field is an error.
func (o *Options) UnmarshalJSON(data []byte) error { return jsonopt.Unmarshal(data, o) }

// MarshalJSON writes what UnmarshalJSON reads.
func (o Options) MarshalJSON() ([]byte, error) { return jsonopt.Marshal(o) }

// resolved returns a checked copy with the defaults filled in.
func (o Options) resolved() (Options, error) {
	const minEdge, minBytes = 16, 2000
	o.Masks, o.ExcludeApps = slices.Clone(o.Masks), slices.Clone(o.ExcludeApps)
	o.Logger = orSilent(o.Logger)
	o.MaxEdge = cmp.Or(o.MaxEdge, DefaultMaxEdge)
	o.MaxBytes = cmp.Or(o.MaxBytes, DefaultMaxBytes)
	o.CaptureTimeout = cmp.Or(o.CaptureTimeout, DefaultCaptureTimeout)
	o.AnalysisTimeout = cmp.Or(o.AnalysisTimeout, DefaultAnalysisTimeout)
	errs := []error{
		atLeast("display", o.Display, 0),
		atLeast("max_edge", o.MaxEdge, minEdge),
		atLeast("max_bytes", o.MaxBytes, minBytes),
		atLeast("capture_timeout", o.CaptureTimeout, 0),
		atLeast("analysis_timeout", o.AnalysisTimeout, 0),
	}
	if valid := o.Scale == 0 || o.Scale >= 1 && o.Scale <= change.MaxScale; !valid {
		errs = append(errs, fmt.Errorf("scale: got %v, want 1 to %d", o.Scale, change.MaxScale))
	}
	if o.Region != (Region{}) {
		errs = append(errs, o.Region.validate("region"))
	}
	for i, m := range o.Masks {
		errs = append(errs, m.validate(fmt.Sprintf("masks[%d]", i)))
	}
	for i, app := range o.ExcludeApps {
		if capture.AppKey(app) == "" || strings.ContainsAny(app, `*?/\,`) { // it would match nothing
			errs = append(errs, fmt.Errorf("exclude_apps[%d]: got %q, want part of one app's name, with no wildcard, folder or comma", i, app))
		}
	}
	errs = append(errs, o.resolveText())
	return o, errors.Join(errs...)
}

func atLeast[T cmp.Ordered](field string, got, least T) error {
	if got < least {
		return fmt.Errorf("%s: got %v, want at least %v", field, got, least)
	}
	return nil
}

func orSilent(log *slog.Logger) *slog.Logger {
	if log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return log
}

// Config is the "vision" section of a config file: the fields of [Options] and
// [SchedulerOptions] side by side, and an "ocr" object.
type Config struct {
	Options
	SchedulerOptions
	OCR OCROptions `json:"ocr,omitzero"`
}

// UnmarshalJSON reads the section as [Options.UnmarshalJSON] does.
func (c *Config) UnmarshalJSON(data []byte) error { return jsonopt.Unmarshal(data, c) }

// MarshalJSON writes what UnmarshalJSON reads.
func (c Config) MarshalJSON() ([]byte, error) { return jsonopt.Marshal(c) }
