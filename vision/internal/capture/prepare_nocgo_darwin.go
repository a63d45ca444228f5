//go:build !cgo

package capture

import "errors"

func prepare() (done func(), err error) {
	return nil, errors.New("screen capture on macOS needs cgo: install the Xcode command line tools and build with CGO_ENABLED=1")
}
