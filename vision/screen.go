package vision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"strings"
	"sync"
	"time"
	"weak"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/vision/internal/capture"
)

// Service is the name under which a hub mounts a [Screen].
const Service = "screen_vision"

// A Screen lets an agent look at a display. It is safe for concurrent use.
type Screen struct {
	opts    Options
	desktop *capture.Desktop // nil if the Capturer is the user's
	life    *lifetime
	close   func() error

	windowEdge int // MaxEdge, for a look at one window

	captures shared[int, frame]
	listings shared[int, []Region]
	analyses shared[question, string]

	stacks    shared[int, []capture.Window]
	idleTimes shared[int, time.Duration]
	locks     shared[int, bool]

	reading reading

	mu         sync.Mutex
	answers    []answer
	looking    int // looks in progress
	scheduler  *Scheduler
	captureErr error                      // of the latest capture
	servers    []weak.Pointer[mcp.Server] // those still without the scheduler's tool
}

// NewScreen returns a Screen. It does not touch the display yet, so it
// succeeds on a machine that has none, where each look then says so.
func NewScreen(opts *Options) (*Screen, error) {
	opts = cmp.Or(opts, new(Options))
	o, err := opts.resolved()
	if err != nil {
		return nil, wrap("NewScreen", err)
	}
	s := &Screen{opts: o, life: newLifetime(), windowEdge: cmp.Or(opts.MaxEdge, maxWindowEdge)}
	release := func() {}
	if o.Capturer == nil {
		s.desktop = capture.New(capture.Options{Fixed: append(rectsOf(o.Masks), o.Region.Rect()), ConsentFile: o.ConsentFile, Logger: o.Logger})
		s.opts.Capturer, release = ownDesktop{s.desktop}, s.desktop.Close
	}
	s.close = sync.OnceValue(func() error {
		if !s.life.end(release) {
			return errors.New("vision.Close: a capture or an analysis ignored its cancellation and is still running")
		}
		return nil
	})
	s.warnOfLanguages()
	return s, nil
}

// Close ends the looks and checks in progress and the Scheduler's Run, and
// releases the display.
func (s *Screen) Close() error { return s.close() }

// A LookRequest is the arguments of the tool look_screen.
type LookRequest struct {
	Message string `json:"message,omitempty" jsonschema:"what you want to know about the screen"`
	Display *int   `json:"display,omitempty" jsonschema:"index from list_displays"`
	Region  Region `json:"region,omitzero" jsonschema:"a part of the display to see in more detail, in desktop pixels"`
	Window  string `json:"window,omitempty" jsonschema:"one window to see: an id from list_windows, or part of its app's name or title"`
	Text    bool   `json:"text,omitempty" jsonschema:"return the text on the screen with its places, in place of an image or an answer"`
}

// A LookResult has a model's answer, an image, or the text that was asked for.
type LookResult struct {
	Answer string      // if the Screen has a model
	JPEG   []byte      // if it has none
	Size   image.Point // of the JPEG
	Lines  []TextLine  // if text was asked for
	Region Region      // what was seen
	Window Window      // the one that was asked for, or else the active one if it was seen
	Note   string      // what the pixels do not tell: whose window it is, and what is covered or blanked
}

// Look captures the screen and has the model answer req.Message, or returns the
// image if there is no model. It holds the Scheduler's checks off while it
// runs, and resets the timer when it succeeds.
func (s *Screen) Look(ctx context.Context, req LookRequest) (*LookResult, error) {
	res, err := s.look(ctx, req)
	return res, wrap("Look", err)
}

func (s *Screen) look(ctx context.Context, req LookRequest) (*LookResult, error) {
	s.addLooks(1)
	defer s.addLooks(-1) // after the reset, or a due check would slip in between

	f, err := s.frameFor(ctx, req)
	if err != nil {
		return nil, err
	}
	res := &LookResult{Region: regionOf(f.Rect), Window: f.named(), Note: f.note()}
	switch {
	case req.Text:
		res.Lines, err = s.lookAtText(ctx, f)
	case s.hasModel() && f.blank != "":
		res.Answer = "There is nothing to see, so no model was asked."
	case s.hasModel():
		prompt := cmp.Or(strings.TrimSpace(req.Message), "Describe what is on this screen.")
		res.Answer, err = s.analyze(ctx, f, question{prompt, f.hash()}, nil)
	default:
		res.JPEG, res.Size, err = s.jpeg(f)
	}
	if err != nil {
		return nil, err
	}
	s.watcher().ResetCheckTimer(ReasonLook)
	if s.opts.OnLook != nil {
		s.opts.OnLook(ReasonLook)
	}
	return res, nil
}

func (s *Screen) addLooks(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.looking += n; s.looking == 0 && s.scheduler != nil {
		s.scheduler.wakeUp()
	}
}

func (s *Screen) isLooking() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.looking > 0
}

func (s *Screen) watcher() *Scheduler {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.scheduler
}

func wrap(op string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("vision.%s: %w", op, err)
}
