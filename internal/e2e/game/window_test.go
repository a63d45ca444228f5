package game

import (
	"bytes"
	"image/png"
	"testing"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"github.com/gomcpkit/go-mcpkit/gametcp"
	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

func TestInAWindow(t *testing.T) {
	for program, driver := range map[string][]string{"godot3-runner": {"--video-driver", "GLES2"}, "godot4": {"--rendering-driver", "opengl3"}} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			e := godot(t, testenv.Program(t, program), "--audio-driver", "Dummy", driver[0], driver[1], "--path", sampleProject(t))
			e.env["DISPLAY"], _ = testenv.Xvfb(t, "1280x720")
			closeWindows := windowManager(t, e.env["DISPLAY"])
			exited := make(chan *gametcp.ExitError, 1)
			p := e.player(t, gametcp.LauncherOptions{OnExit: func(exit *gametcp.ExitError) { exited <- exit }}, "--lockstep")
			p.does(gametcp.CommandLaunch)
			p.does(`game_click "Step inside"`, "Take the stair")
			wantPicture(p)
			if program != "godot4" {
				return // Godot 3 cannot serve its window while time stands still
			}
			closeWindows()
			select {
			case exit := <-exited:
				if exit.Code != 0 {
					t.Error(exit)
				}
			case <-time.After(patience):
				t.Error("the window does not close while time stands still")
			}
		})
	}
}

func wantPicture(p player) {
	reply, err := p.Send(p.t.Context(), "game_screenshot 512")
	if err != nil || len(reply.Images) != 1 {
		p.t.Fatalf("got %+v, %v", reply, err)
	}
	img, err := png.Decode(bytes.NewReader(reply.Images[0].Data))
	if err != nil {
		p.t.Fatal(err)
	}
	// The sample draws in the top left corner only.
	size := img.Bounds().Size()
	drawn := func(top int) (pixels int) {
		for y := top; y < top+30; y++ {
			for x := range 80 {
				if img.At(x, y) != img.At(size.X-1, size.Y/2) {
					pixels++
				}
			}
		}
		return pixels
	}
	if size.X != 512 || drawn(0) == 0 || drawn(size.Y-30) != 0 {
		p.t.Errorf("a picture of %v, with %d pixels drawn at the top and %d at the bottom", size, drawn(0), drawn(size.Y-30))
	}
}

// windowManager returns a function that asks every window to close. The engine
// heeds that only if the request had a name when it started.
func windowManager(t *testing.T, display string) func() {
	x, err := xgb.NewConnDisplay(display)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(x.Close)
	atom := func(name string) xproto.Atom {
		reply, err := xproto.InternAtom(x, false, uint16(len(name)), name).Reply()
		if err != nil {
			t.Fatal(err)
		}
		return reply.Atom
	}
	request := xproto.ClientMessageEvent{
		Format: 32, Type: atom("WM_PROTOCOLS"), Data: xproto.ClientMessageDataUnionData32New([]uint32{uint32(atom("WM_DELETE_WINDOW")), 0, 0, 0, 0}),
	}
	return func() {
		tree, err := xproto.QueryTree(x, xproto.Setup(x).DefaultScreen(x).Root).Reply()
		if err != nil {
			t.Fatal(err)
		}
		for _, request.Window = range tree.Children {
			_ = xproto.SendEventChecked(x, false, request.Window, 0, string(request.Bytes())).Check() // one may have closed with another
		}
	}
}
