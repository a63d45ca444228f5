//go:build cgo

package capture

// #cgo LDFLAGS: -framework CoreGraphics
// #include <CoreGraphics/CoreGraphics.h>
import "C"

import "errors"

// prepare checks the permission, without which macOS returns the bare wallpaper.
func prepare() (done func(), err error) {
	if !bool(C.CGPreflightScreenCaptureAccess()) && !bool(C.CGRequestScreenCaptureAccess()) {
		return nil, errors.New("screen capture is not permitted: allow the program that started this one under System Settings > Privacy & Security > Screen Recording, and restart it")
	}
	return func() {}, nil
}
