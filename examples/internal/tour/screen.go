package tour

import (
	"context"
	"errors"
	"fmt"
	"image/png"
	"os"
	"time"

	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

func findDisplay(ctx context.Context) error {
	screen, err := vision.NewScreen(nil)
	if err != nil {
		return err
	}
	defer screen.Close()
	_, err = screen.Displays(ctx)
	return err
}

func writeStandIn(path string) error {
	display := visiontest.NewDisplay(640, 360)
	display.Print(32, 32, "This picture stands in for a display.")
	img, err := display.Capture(context.Background(), 0)
	if err != nil {
		return err
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(png.Encode(f, img), f.Close())
}

func (t *tour) vision(ctx context.Context) error {
	if t.standIn != nil {
		t.say("[stand-in] A picture takes the place of the display: %v", t.standIn)
	}
	var before, after vision.Status
	if err := t.get(ctx, "/proactive_vision/status", &before); err != nil {
		return err
	}
	if _, err := t.call(ctx, "look_screen", `{"message":"What is on the screen?"}`); err != nil {
		return err
	}
	if err := t.get(ctx, "/proactive_vision/status", &after); err != nil {
		return err
	}
	delay := after.NextCheck.Sub(before.NextCheck)
	if delay <= 0 || after.LastReset != vision.ReasonLook {
		return fmt.Errorf("the look did not reset the timer: %+v", after)
	}
	t.say("The next check moved back by %v, for the reason %s.", delay.Round(time.Millisecond), after.LastReset)
	return nil
}
