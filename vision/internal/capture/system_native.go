//go:build windows || darwin

package capture

import (
	"context"
	"errors"
	"fmt"
	"image"

	"github.com/kbinani/screenshot"
)

type system struct{}

func (system) displays(context.Context) ([]image.Rectangle, error) {
	done, err := prepare()
	if err != nil {
		return nil, err
	}
	defer done()
	list := make([]image.Rectangle, screenshot.NumActiveDisplays())
	if len(list) == 0 {
		return nil, errors.New("there is no display: run in a desktop session, with the screen awake")
	}
	for i := range list {
		list[i] = screenshot.GetDisplayBounds(i)
	}
	return list, nil
}

func (s system) capture(ctx context.Context, display int) (image.Image, error) {
	list, err := s.displays(ctx)
	if err != nil {
		return nil, err
	}
	if err := CheckIndex(display, len(list)); err != nil {
		return nil, err
	}
	done, err := prepare()
	if err != nil {
		return nil, err
	}
	defer done()
	img, err := screenshot.CaptureRect(list[display])
	if err != nil {
		return nil, fmt.Errorf("%w; unlock the screen, and run in the desktop's own session", err)
	}
	img.Rect = img.Rect.Add(list[display].Min)
	return img, nil
}

func (system) close() {}
