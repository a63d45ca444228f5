package vision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"image"
	"image/draw"
	_ "image/jpeg" // for ImageFile
	_ "image/png"
	"os"

	"github.com/gomcpkit/go-mcpkit/vision/internal/capture"
	"github.com/gomcpkit/go-mcpkit/vision/internal/change"
	"github.com/gomcpkit/go-mcpkit/vision/internal/picture"
)

// A Capturer takes pictures of a display. One that has several displays also
// has the method
//
//	Displays(context.Context) ([]image.Rectangle, error)
//
// and is otherwise asked for display 0 only.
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
	scale   float64
	windows []Window // those that show, the frontmost first; an excluded one has only its place
	blank   string   // the colour, if the frame has only one
}

// jpeg encodes f within the Screen's budget.
func (s *Screen) jpeg(f frame) ([]byte, image.Point, error) {
	return picture.JPEG(f.RGBA, s.opts.MaxEdge, s.opts.MaxBytes)
}

// frameFor captures the display, region or window that req names.
func (s *Screen) frameFor(ctx context.Context, req LookRequest) (frame, error) {
	return s.capture(ctx, *cmp.Or(req.Display, &s.opts.Display), req.Region)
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
	return f, nil
}

func (s *Screen) grab(ctx context.Context, display int) (frame, error) {
	if _, several := s.opts.Capturer.(displayLister); !several {
		if err := capture.CheckIndex(display, 1); err != nil {
			return frame{}, err
		}
	}
	img, err := s.opts.Capturer.Capture(ctx, display)
	if err != nil {
		return frame{}, fmt.Errorf("cannot capture the screen: %w", err)
	}
	if img == nil || img.Bounds().Empty() {
		return frame{}, fmt.Errorf("display %d gave an empty image: check that it is switched on", display)
	}
	f := frame{RGBA: picture.RGBA(img), scale: cmp.Or(s.opts.Scale, change.Scale(img.Bounds().Size()))}
	stack, err := s.stack(ctx)
	if err == nil { // a frame is of use without them
		f.windows = []Window{}
	}
	for _, w := range stack {
		if !w.Hidden {
			f.windows = append(f.windows, windowOf(w))
		}
	}
	if len(s.opts.Masks) > 0 && s.desktop == nil {
		f.RGBA = picture.Clone(f.RGBA) // the pixels are the Capturer's
	}
	for _, m := range s.opts.Masks {
		draw.Draw(f.RGBA, m.Rect(), image.Black, image.Point{}, draw.Src)
	}
	return f, nil
}

func withinCaptureTimeout[V any](ctx context.Context, s *Screen, calls *shared[int, V], key int, f func(context.Context) (V, error)) (V, error) {
	limited, cancel := context.WithTimeout(ctx, s.opts.CaptureTimeout)
	defer cancel()
	v, err := calls.do(limited, s.life, key, f)
	if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the display did not answer within %v: accept its permission prompt if it shows one, or check that it is not frozen: %w", s.opts.CaptureTimeout, err)
	}
	return v, err
}
