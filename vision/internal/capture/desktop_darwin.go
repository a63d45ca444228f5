package capture

import (
	"context"
	"errors"
	"time"
)

const errMacWindows = unsupported("they are not read on macOS")

// Windows is not supported.
func (*Desktop) Windows(context.Context) ([]Window, error) { return nil, errMacWindows }

// Follow is not supported, and does not call shoot.
func (*Desktop) Follow(context.Context, func() error) (Trail, error) { return Trail{}, errMacWindows }

// Idle is not supported.
func (*Desktop) Idle(context.Context) (time.Duration, error) { return 0, errors.ErrUnsupported }

// Locked is not supported.
func (*Desktop) Locked(context.Context) (bool, error) { return false, errors.ErrUnsupported }
