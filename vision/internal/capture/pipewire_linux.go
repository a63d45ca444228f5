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
	frameTimeout = 4 * time.Second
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
	pipeline := fmt.Sprintf("-q pipewiresrc fd=3 path=%d num-buffers=1 ! videoconvert ! video/x-raw,format=RGBx,width=%d,height=%d ! fdsink fd=4 sync=false", node, place.Dx(), place.Dy())
	cmd := exec.Command(gstLaunch, strings.Fields(pipeline)...)
	var stderr bytes.Buffer
	cmd.ExtraFiles, cmd.Stderr = []*os.File{remote, out}, &stderr
	child, err := procgroup.Start(cmd)
	out.Close()
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { pixels.Close() })()
	img := image.NewRGBA(place)
	_, err = io.ReadFull(pixels, img.Pix)
	more, _ := pixels.Read(make([]byte, 1)) // padded rows would slide out from under the masks
	child.Stop(time.Second)
	if err != nil || more > 0 {
		return nil, fmt.Errorf("%s gave no frame of %v pixels in %v: %.300q", gstLaunch, place.Size(), frameTimeout, bytes.TrimSpace(stderr.Bytes()))
	}
	for i := 3; i < len(img.Pix); i += 4 {
		img.Pix[i] = 0xff
	}
	return img, nil
}
