package homeassistant

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // most cameras send it
	_ "image/png"  // and some this
	"net/http"

	"github.com/gomcpkit/go-mcpkit/internal/picture"
)

// The budget for the pictures of one result, which is that of the vision package.
const (
	maxPictures     = 4
	maxPictureEdge  = 1280
	maxPictureBytes = 700_000 // under 1 MiB in base64, which desktop clients require
	maxSourcePixels = 40e6
)

func init() {
	// A camera is "idle" both when it is off and when nobody watches.
	define("camera", domain{kinds: "cam picture 摄像头", states: states{"idle", "streaming", "recording"}, blindIn: states{"idle"}, read: readPicture, actions: []action{
		{name: "turn_on", feature: 1, notIn: states{"idle", "unknown"}, repeatable: true, adjust: func(p *plan) error { p.blind = true; return nil }},
		{name: "turn_off", feature: 1, in: states{"idle"}, repeatable: true, adjust: unseenFrom("idle")},
		{name: "enable_motion_detection", repeatable: true, adjust: expect("motion_detection", equals(true))},
		{name: "disable_motion_detection", repeatable: true, adjust: expect("motion_detection", func(v any) bool { return v != true })},
	}})
}

func (v *view) mayWatch(r *record) bool {
	return r.domain() == "camera" && matches(v.policy.AllowCameras, r.id)
}

func readPicture(ctx context.Context, r *reading) error {
	position := 0
	for _, camera := range r.cameras {
		if position++; camera == r.record {
			break
		}
	}
	switch {
	case !r.view.mayWatch(r.record):
		r.detail.Picture = "not shown; the home's owner can list this camera in allow_cameras"
		return nil
	case position > maxPictures:
		r.detail.Picture = fmt.Sprintf("not shown, as a result has at most %d; ask for this camera alone", maxPictures)
		return nil
	}
	data, err := r.client.picture(ctx, r.record.id)
	if err != nil {
		return err
	}
	size, err := fitPicture(&r.picture, data, maxPictureBytes/min(len(r.cameras), maxPictures))
	if err != nil {
		return err
	}
	r.detail.Picture = fmt.Sprintf("attached, %dx%d", size.X, size.Y)
	return nil
}

// picture goes round [Client.rest], as a camera that is off gets the same
// status as a Home Assistant that is stopping.
func (c *Client) picture(ctx context.Context, id string) (data []byte, err error) {
	token, epoch, err := c.credentials()
	if err == nil {
		err = c.roundTrip(ctx, token, http.MethodGet, "camera_proxy/"+id, nil, &data)
	}
	switch {
	case errors.Is(err, ErrAuth):
		c.refuse(epoch, err)
	case err != nil && asError(err).Status == http.StatusServiceUnavailable:
		err = errors.New("the camera is off")
	case err != nil && asError(err).Status == http.StatusInternalServerError:
		err = errors.New("the camera gave no picture")
	}
	return data, err
}

// fitPicture writes a JPEG within the budget. It goes by the bytes, as cameras
// misname their type, and encodes anew, which drops their metadata.
func fitPicture(out *[]byte, data []byte, maxBytes int) (size image.Point, err error) {
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err == nil && (config.Width*config.Height > maxSourcePixels || config.Width*config.Height == 0) {
		return size, fmt.Errorf("its picture of %dx%d is beyond the limit of 40 megapixels", config.Width, config.Height)
	}
	var source image.Image
	if err == nil {
		source, _, err = image.Decode(bytes.NewReader(data))
	}
	if err != nil {
		return size, fmt.Errorf("its picture is not a whole JPEG or PNG: %w", err)
	}
	*out, size, err = picture.JPEG(picture.RGBA(source), maxPictureEdge, maxBytes)
	return size, err
}
