//go:build !linux && !windows && !darwin

package capture

import (
	"context"
	"errors"
	"image"
	"time"
)

var errWayland = errors.New("capture under Wayland is supported on Linux only; use an X11 session")

type wayland struct{}

func newWayland(Options) *wayland                                    { return nil }
func (*wayland) displays(context.Context) ([]image.Rectangle, error) { return nil, errWayland }
func (*wayland) capture(context.Context, int) (Shot, error)          { return Shot{}, errWayland }
func (*wayland) close()                                              {}

func busIdle(context.Context) (time.Duration, error) { return 0, errors.ErrUnsupported }
func busLocked(context.Context) (bool, error)        { return false, errors.ErrUnsupported }
