package capture

import (
	"context"
	"image"
	"log/slog"
)

type consent struct{ path string }
type casting struct {
	log     *slog.Logger
	consent consent
}

func (*casting) close()                                                         {}
func (*casting) frame(context.Context, monitor, []monitor) (*image.RGBA, error) { return nil, nil }
