//go:build linux

// Package errorscreens_test measures the default rule, under tesseract, on the
// labelled screens in testdata.
package errorscreens_test

import (
	"flag"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
	"github.com/gomcpkit/go-mcpkit/vision"
)

var working = flag.Bool("working", false, "score the working screens, and not those that are held out")

// notified returns what a scheduler with the default rule tells of a screen.
func notified(t *testing.T, path string) []vision.Notification {
	t.Helper()
	opts := vision.OCROptions{Program: testenv.Program(t, "tesseract")}
	if strings.HasPrefix(filepath.Base(path), "zh-") {
		opts.Languages = "chi_sim+eng"
	}
	ocr, err := vision.NewOCR(&opts)
	if err != nil {
		t.Fatal(err)
	}
	screen, err := vision.NewScreen(&vision.Options{Capturer: vision.ImageFile(path), Analyzer: ocr})
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	sched, err := vision.NewScheduler(screen, nil)
	if err != nil {
		t.Fatal(err)
	}
	res, err := sched.Check(t.Context())
	if err != nil || res.Skipped != "" {
		t.Fatalf("the check gave %+v, %v", res, err)
	}
	return res.Notifications
}

// firing returns the share of a folder's screens on which the rule fires.
func firing(t *testing.T, part, label string) float64 {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("testdata", part, label, "*.png"))
	if len(paths) == 0 {
		t.Fatalf("%s/%s has no screens", part, label)
	}
	var fired atomic.Int32
	t.Run(label, func(t *testing.T) {
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				told := notified(t, path)
				if len(told) > 0 {
					fired.Add(1)
				}
				// To name a mistake among those held out would invite fitting the rule to it.
				if *working && (len(told) > 0) != (label == "error") {
					t.Logf("mistaken: %+v", told)
				}
			})
		}
	})
	t.Logf("%s: fired on %d of %d", label, fired.Load(), len(paths))
	return float64(fired.Load()) / float64(len(paths))
}

func TestDefaultRule(t *testing.T) {
	testenv.Program(t, "tesseract")
	for _, part := range []struct {
		name           string
		caught, alarms float64
	}{
		{"aside", 0.85, 0.10},
		{"fresh", 0.75, 0.15}, // the rule does worse here; this is one screen from its score
		{"working", 0.85, 0.10},
	} {
		if *working != (part.name == "working") {
			continue
		}
		t.Run(part.name, func(t *testing.T) {
			if caught := firing(t, part.name, "error"); caught < part.caught {
				t.Errorf("caught %.2f of the errors, want at least %.2f", caught, part.caught)
			}
			if alarms := firing(t, part.name, "clean"); alarms > part.alarms {
				t.Errorf("fired on %.2f of the clean screens, want at most %.2f", alarms, part.alarms)
			}
		})
	}
}
