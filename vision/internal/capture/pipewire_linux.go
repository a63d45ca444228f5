package capture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/gomcpkit/go-mcpkit/internal/procgroup"
)

const (
	gstLaunch    = "gst-launch-1.0"
	frameTimeout = 5 * time.Second
)

var errCastEnded = errors.New("the desktop has ended the screen cast")

// read has GStreamer fetch one frame of a node. Between reads nothing consumes
// the stream, so the compositor copies no pixels.
func (c *cast) read(ctx context.Context, node uint32, place image.Rectangle) (*image.RGBA, error) {
	ctx, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	var fd dbus.UnixFD
	if err := c.portal.desktop.CallWithContext(ctx, portalPrefix+"ScreenCast.OpenPipeWireRemote", 0, c.session, variants{}).Store(&fd); err != nil {
		return nil, fmt.Errorf("%w: %w", errCastEnded, err)
	}
	remote := os.NewFile(uintptr(fd), "pipewire")
	defer remote.Close()
	pixels, out, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer pixels.Close()
	pipeline := fmt.Sprintf("-q pipewiresrc fd=3 path=%d num-buffers=1 ! videoconvert ! video/x-raw,format=BGRx,width=%d,height=%d ! fdsink fd=4 sync=false", node, place.Dx(), place.Dy())
	cmd := exec.Command(gstLaunch, strings.Fields(pipeline)...)
	var stderr bytes.Buffer
	cmd.ExtraFiles, cmd.Stderr = []*os.File{remote, out}, &stderr
	child, err := procgroup.Start(cmd)
	out.Close()
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { pixels.Close() })()
	pix := make([]byte, 4*place.Dx()*place.Dy())
	_, err = io.ReadFull(pixels, pix)
	child.Stop(time.Second)
	if err != nil {
		return nil, fmt.Errorf("%s gave no frame: %.300s", gstLaunch, bytes.TrimSpace(stderr.Bytes()))
	}
	return fromBGRX(pix, pix, place), nil
}
