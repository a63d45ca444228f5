//go:build linux

package vision_test

import (
	"image"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/vision"
	"github.com/gomcpkit/go-mcpkit/vision/visiontest"
)

// eachScreen runs f on the rendered desktops in $MCPKIT_SHARED/data/screens
// that match a pattern, each with the base.png of its folder.
func eachScreen(t *testing.T, pattern string, f func(t *testing.T, base, other image.Image)) {
	screens := testenv.Shared(t, "data", "screens")
	paths, _ := filepath.Glob(filepath.Join(screens, "*", pattern))
	if len(paths) == 0 {
		t.Fatalf("%s has no screens named %s", screens, pattern)
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path))+"/"+strings.TrimSuffix(filepath.Base(path), ".png"), func(t *testing.T) {
			var pair []image.Image
			for _, file := range []string{filepath.Join(filepath.Dir(path), "base.png"), path} {
				img, err := vision.ImageFile(file).Capture(t.Context(), 0)
				if err != nil {
					t.Fatal(err)
				}
				pair = append(pair, img)
			}
			f(t, pair[0], pair[1])
		})
	}
}

func TestCompareOnRenderedDesktops(t *testing.T) {
	for pattern, want := range map[string]bool{"signal-*": true, "noise-*": false} {
		eachScreen(t, pattern, func(t *testing.T, base, other image.Image) {
			for _, c := range []vision.Change{vision.Compare(base, other), vision.Compare(other, base)} {
				if c.Significant != want {
					t.Errorf("got %+v", c)
				}
			}
		})
	}
}

func TestTimeTellsSmallChangesFromNoise(t *testing.T) {
	for pattern, stays := range map[string]bool{"small-*": true, "noise-*": false} {
		eachScreen(t, pattern, func(t *testing.T, base, other image.Image) {
			synctest.Test(t, func(t *testing.T) {
				display := visiontest.NewDisplay(1, 1)
				sched, err := vision.NewScheduler(newScreen(t, vision.Options{Capturer: display}), nil)
				if err != nil {
					t.Fatal(err)
				}
				for i := range 12 { // noise changes once a minute
					if display.Show(base); stays && i >= 2 || i/2%2 == 1 {
						display.Show(other)
					}
					if _, err := sched.Check(t.Context()); err != nil {
						t.Fatal(err)
					}
					time.Sleep(vision.DefaultInterval)
				}
				if got := sched.Notifications(); stays && len(got) != 1 || !stays && len(got) != 0 {
					t.Errorf("got %+v", got)
				}
			})
		})
	}
}

func TestOCRFindsErrorsOnRenderedDesktops(t *testing.T) {
	eachScreen(t, "signal-error.png", func(t *testing.T, base, other image.Image) {
		display := visiontest.NewDisplay(1, 1)
		sched, err := vision.NewScheduler(newScreen(t, vision.Options{Capturer: display, Analyzer: newOCR(t)}), nil)
		if err != nil {
			t.Fatal(err)
		}
		for want, img := range []image.Image{base, other} {
			display.Show(img)
			res, err := sched.Check(t.Context())
			if err != nil || len(res.Notifications) != want {
				t.Errorf("got %+v, %v; want %d notifications", res, err, want)
			}
			t.Log(res.Notifications)
		}
	})
}
