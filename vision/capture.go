package vision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"image"
	"image/color"
	"image/draw"
	_ "image/jpeg" // for ImageFile
	_ "image/png"
	"os"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/picture"
	"github.com/gomcpkit/go-mcpkit/vision/internal/capture"
	"github.com/gomcpkit/go-mcpkit/vision/internal/change"
)

// A Capturer takes pictures of a display. One that has several displays also
// has the method
//
//	Displays(context.Context) ([]image.Rectangle, error)
//
// and is otherwise asked for display 0 only. One that knows of windows, of the
// user's last input or of the lock screen has any of
//
//	Windows(context.Context) ([]Window, error) // the frontmost first
//	Idle(context.Context) (time.Duration, error)
//	Locked(context.Context) (bool, error)
//
// which return [errors.ErrUnsupported] where the system does not tell.
type Capturer interface {
	// Capture returns an image whose bounds are the display's place on the
	// desktop, and does not change it afterwards. It returns when ctx ends.
	Capture(ctx context.Context, display int) (image.Image, error)
}

type displayLister interface {
	Displays(context.Context) ([]image.Rectangle, error)
}

// CapturerFunc makes a function a [Capturer].
type CapturerFunc func(ctx context.Context, display int) (image.Image, error)

// Capture calls f.
func (f CapturerFunc) Capture(ctx context.Context, display int) (image.Image, error) {
	return f(ctx, display)
}

// ImageFile is the path of a PNG or JPEG file that stands in for a display.
// It is read at each capture, and looks say that they did not see a real screen.
type ImageFile string

// Capture reads the file.
func (path ImageFile) Capture(context.Context, int) (image.Image, error) {
	f, err := os.Open(string(path))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	img, _, err := image.Decode(f)
	if err != nil {
		return nil, fmt.Errorf("reading %s as PNG or JPEG: %w", string(path), err)
	}
	return img, nil
}

// A frame is masked pixels, which are never written again.
type frame struct {
	*image.RGBA
	scale    float64
	windows  []Window          // those that show, the frontmost first; an excluded one has only its place; nil if unknown
	excluded []image.Rectangle // what was blanked for ExcludeApps
	subject  Window            // the one that a look asked for
	blank    string            // the colour, if the frame has only one
}

// jpeg encodes f within the Screen's budget.
func (s *Screen) jpeg(f frame) ([]byte, image.Point, error) {
	if f.subject != (Window{}) {
		return picture.JPEG(f.RGBA, s.windowEdge, s.opts.MaxBytes)
	}
	return picture.JPEG(f.RGBA, s.opts.MaxEdge, s.opts.MaxBytes)
}

// frameFor captures the display, region or window that req names.
func (s *Screen) frameFor(ctx context.Context, req LookRequest) (frame, error) {
	if strings.TrimSpace(req.Window) != "" {
		return s.captureWindow(ctx, req)
	}
	display := *cmp.Or(req.Display, &s.opts.Display)
	if req.Display == nil && req.Region != (Region{}) {
		var err error
		if display, err = s.displayOf(ctx, req.Region); err != nil {
			return frame{}, err
		}
	}
	return s.capture(ctx, display, req.Region)
}

// displayOf returns the display on which most of r may be seen, or else the default one.
func (s *Screen) displayOf(ctx context.Context, r Region) (display int, err error) {
	if _, several := s.opts.Capturer.(displayLister); !several || s.opts.Region != (Region{}) {
		return s.opts.Display, nil
	}
	list, err := s.displays(ctx)
	display, most := s.opts.Display, 0
	for i, d := range list {
		size := d.Rect().Intersect(r.Rect()).Size()
		if area := size.X * size.Y; area > most || area == most && i == s.opts.Display {
			display, most = i, area
		}
	}
	return display, err
}

var frameSeed = maphash.MakeSeed()

func (f frame) hash() uint64 {
	var h maphash.Hash
	h.SetSeed(frameSeed)
	maphash.WriteComparable(&h, f.Rect)
	for y := range f.Rect.Dy() {
		_, _ = h.Write(picture.Row(f.RGBA, y)) // never fails
	}
	return h.Sum64()
}

// Displays returns each display's place on the desktop.
func (s *Screen) Displays(ctx context.Context) ([]Region, error) {
	list, err := s.displays(ctx)
	return list, wrap("Displays", err)
}

func (s *Screen) displays(ctx context.Context) ([]Region, error) {
	return withinCaptureTimeout(ctx, s, &s.listings, 0, func(ctx context.Context) ([]Region, error) {
		if lister, ok := s.opts.Capturer.(displayLister); ok {
			list, err := lister.Displays(ctx)
			return regionsOf(list), err
		}
		f, err := s.grab(ctx, 0)
		if err != nil {
			return nil, err
		}
		return []Region{regionOf(f.Rect)}, nil
	})
}

// Capture returns what a check sees: the chosen display or region, masked and
// at full size. The caller must not change it. It does not count as a look.
func (s *Screen) Capture(ctx context.Context) (image.Image, error) {
	f, err := s.capture(ctx, s.opts.Display, Region{})
	if err != nil {
		return nil, wrap("Capture", err)
	}
	return f.RGBA, nil
}

// capture is the only way to pixels, so that masks and the region hold for all.
func (s *Screen) capture(ctx context.Context, display int, part Region) (frame, error) {
	if s.opts.Region != (Region{}) && display != s.opts.Display {
		return frame{}, fmt.Errorf("only the region %v of display %d may be seen", s.opts.Region, s.opts.Display)
	}
	f, err := withinCaptureTimeout(ctx, s, &s.captures, display, func(ctx context.Context) (frame, error) {
		return s.grab(ctx, display)
	})
	if err != nil {
		return frame{}, err
	}
	for _, r := range []Region{s.opts.Region, part} {
		if r == (Region{}) {
			continue
		}
		if err := r.validate("region"); err != nil {
			return frame{}, err
		}
		if !r.Rect().In(f.Rect) {
			return frame{}, fmt.Errorf("region %v is outside what can be seen of display %d: choose one within %v", r, display, regionOf(f.Rect))
		}
		f.RGBA = f.SubImage(r.Rect()).(*image.RGBA)
	}
	return s.cropped(f, f.Rect), nil
}

// cropped returns the part r of f.
func (s *Screen) cropped(f frame, r image.Rectangle) frame {
	f.RGBA, f.blank = f.SubImage(r).(*image.RGBA), ""
	// White from a Capturer is a test's empty canvas, on which a model is meant to be asked.
	if c, plain := picture.Plain(f.RGBA); plain && (c != color.RGBA{255, 255, 255, 255} || s.desktop != nil) {
		f.blank = fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)
	}
	return f
}

func (s *Screen) grab(ctx context.Context, display int) (frame, error) {
	if _, several := s.opts.Capturer.(displayLister); !several {
		if err := capture.CheckIndex(display, 1); err != nil {
			return frame{}, err
		}
	}
	f, err := s.shootAtRest(ctx, display)
	if err != nil {
		return frame{}, err
	}
	hidden := slices.Concat(f.excluded, rectsOf(s.opts.Masks))
	if len(hidden) > 0 && s.desktop == nil {
		f.RGBA = picture.Clone(f.RGBA) // the pixels are the Capturer's
	}
	for _, r := range hidden {
		draw.Draw(f.RGBA, r, image.Black, image.Point{}, draw.Src)
	}
	return f, nil
}

// shootAtRest returns a frame, with nothing hidden yet, in which the places of
// the excluded windows are known.
func (s *Screen) shootAtRest(ctx context.Context, display int) (f frame, err error) {
	const attempts = 4
	for range attempts {
		trail, err := s.follow(ctx, func() (err error) {
			f, err = s.shoot(ctx, display)
			return err
		})
		if err != nil {
			return frame{}, err
		}
		if excluded := trail.Excluded(s.opts.ExcludeApps); !slices.ContainsFunc(trail.Flown, func(id uint64) bool { return excluded[id] }) {
			f.windows, f.excluded = s.showing(trail.Now, excluded), trail.Places(excluded)
			return f, nil
		}
	}
	return frame{}, errors.New("an excluded window keeps being minimised or restored, and may be drawn anywhere: try again")
}

// shoot returns a frame with nothing hidden yet.
func (s *Screen) shoot(ctx context.Context, display int) (frame, error) {
	img, err := s.opts.Capturer.Capture(ctx, display)
	if err != nil {
		return frame{}, fmt.Errorf("cannot capture the screen: %w", err)
	}
	if img == nil || img.Bounds().Empty() {
		return frame{}, fmt.Errorf("display %d gave an empty image: check that it is switched on", display)
	}
	scale := change.Scale(img.Bounds().Size())
	if shot, ok := img.(capture.Shot); ok {
		img, scale = shot.RGBA, min(max(shot.Scale, scale), change.MaxScale)
	}
	return frame{RGBA: picture.RGBA(img), scale: cmp.Or(s.opts.Scale, scale)}, nil
}

// ownDesktop makes the machine's displays a [Capturer].
type ownDesktop struct{ *capture.Desktop }

func (d ownDesktop) Capture(ctx context.Context, display int) (image.Image, error) {
	return d.Desktop.Capture(ctx, display)
}

func withinCaptureTimeout[V any](ctx context.Context, s *Screen, calls *shared[int, V], key int, f func(context.Context) (V, error)) (V, error) {
	limited, cancel := context.WithTimeout(ctx, s.opts.CaptureTimeout)
	defer cancel()
	v, err := calls.do(limited, s.life, key, f)
	if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
		calls.abandon(key) // or callers that overlap would keep joining it for ever
		err = fmt.Errorf("the display did not answer within %v: accept its permission prompt if it shows one, or check that it is not frozen: %w", s.opts.CaptureTimeout, err)
	}
	return v, err
}
