package capture

import (
	"fmt"
	"image"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"
)

func monitorAt(name string, x, y, width, height int, scale float64) monitor {
	return monitor{name: name, logical: image.Rect(x, y, x+width, y+height), mode: image.Pt(int(float64(width)*scale), int(float64(height)*scale))}
}

func TestMonitorsNeverShareAPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		list, plain := []monitor{}, random.IntN(4) == 0
		var all []image.Rectangle
	next:
		for range 6 {
			scale := 1 + float64(random.IntN(4))/2
			if plain {
				scale = 1
			}
			m := monitorAt("", 100*random.IntN(9)-400, 100*random.IntN(9)-400, 100+100*random.IntN(3), 100+100*random.IntN(3), scale)
			for _, r := range all {
				if r.Overlaps(m.logical) {
					continue next
				}
			}
			list, all = append(list, m), append(all, m.logical)
		}
		arrange(list)
		for i, m := range list {
			if m.place.Size() != m.mode || plain && m.place != m.logical {
				t.Fatalf("monitor %d of %v", i, list)
			}
			for _, o := range list[:i] {
				if o.place.Overlaps(m.place) {
					t.Fatalf("monitor %d overlaps another: %v", i, list)
				}
			}
		}
	}
}

func TestAScreenshotOfAnotherLayoutIsRefused(t *testing.T) {
	list := []monitor{monitorAt("a", 0, 0, 100, 50, 1), monitorAt("b", 100, 0, 100, 50, 2)}
	arrange(list)
	if _, err := list[0].cut(image.NewRGBA(image.Rect(0, 0, 100, 50)), list); err == nil {
		t.Error("a picture of one monitor was taken for both")
	}
}

func TestAMaskHoldsOnlyOnItsFirstLayout(t *testing.T) {
	laptop, beside := monitorAt("laptop", 0, 0, 800, 600, 1), monitorAt("beside", 800, 0, 640, 360, 2)
	w := newWayland(Options{Fixed: []image.Rectangle{image.Rect(400, 300, 600, 400)}})
	for i, step := range []struct {
		monitors []monitor
		refused  string
	}{
		{[]monitor{laptop}, ""},
		{[]monitor{laptop, beside}, ""},
		{[]monitor{monitorAt("laptop", 0, 0, 400, 300, 2), beside}, "laptop"},
		{[]monitor{monitorAt("beside", 0, 0, 640, 360, 2)}, "beside"}, // the lid is shut
		{[]monitor{monitorAt("dock", 0, 0, 800, 600, 2)}, "dock"},
		{[]monitor{monitorAt("twin", 0, 0, 800, 600, 1)}, ""},
		{[]monitor{laptop, beside}, ""},
	} {
		arrange(step.monitors)
		for _, m := range step.monitors {
			if err := w.checkFixed(m, step.monitors); (err != nil) != (m.name == step.refused) {
				t.Errorf("step %d, %s: got %v", i, m.name, err)
			}
		}
	}
}

func TestStreamsAreMatchedBeyondDoubt(t *testing.T) {
	twins := []monitor{monitorAt("a", 0, 0, 800, 600, 1), monitorAt("b", 800, 0, 800, 600, 1)}
	unlike := []monitor{twins[0], monitorAt("b", 800, 0, 640, 360, 2)}
	at := func(node uint32, x, width, height int32, name string) stream {
		return stream{node, variants{
			"position": dbus.MakeVariant([]any{x, int32(0)}), "size": dbus.MakeVariant([]any{width, height}), "mapping_id": dbus.MakeVariant(name),
		}}
	}
	for i, tc := range []struct {
		streams  []stream
		monitors []monitor
		want     string
	}{
		{[]stream{at(1, 800, 800, 600, ""), at(2, 0, 800, 600, "")}, twins, "map[a:2 b:1]"},
		{[]stream{at(1, 800, 800, 600, "opaque")}, twins, "map[b:1]"},
		{[]stream{at(1, 0, 800, 600, "")}, twins, "map[]"},
		{[]stream{at(1, 0, 800, 600, "b")}, twins, "map[b:1]"},
		{[]stream{at(1, 0, 1280, 720, "")}, unlike, "map[b:1]"},
		{[]stream{{Node: 1}}, twins[:1], "map[a:1]"},
		{[]stream{{Node: 1}}, unlike, "map[]"},
	} {
		if got := fmt.Sprint(matchStreams(tc.streams, tc.monitors)); got != tc.want {
			t.Errorf("case %d: got %s, want %s", i, got, tc.want)
		}
	}
}

func TestConsentFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "consent.json")
	for version := 1; version <= 2; version++ {
		stored := `{"version":` + strconv.Itoa(version) + `,"restore_tokens":{"a":"old","b":"old"}}`
		if err := os.WriteFile(path, []byte(stored), 0o600); err != nil {
			t.Fatal(err)
		}
		err := (&consent{path: path}).save("new", []string{"b"})
		again := consent{path: path}
		if version == 1 && (err != nil || again.load() != nil || fmt.Sprint(again.tokens) != "map[a:old b:new]") {
			t.Errorf("got %v, %v", again.tokens, err)
		}
		if now, _ := os.ReadFile(path); version == 2 && (err == nil || !strings.Contains(err.Error(), "version 2") || string(now) != stored) {
			t.Errorf("a later format became %s, with %v", now, err)
		}
	}
}
