//go:build !linux && !windows && !darwin

package capture

import (
	"context"
	"errors"
	"image"
)

func portalScreenshot(context.Context) (image.Image, error) {
	return nil, errors.New("capture under Wayland is supported on Linux only; use an X11 session")
}
