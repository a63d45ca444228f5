//go:build !windows && !darwin

package capture

import (
	"bytes"
	"image"
	"math/rand/v2"
	"slices"
	"testing"
)

// Real X servers are in internal/e2e. These are the cases that they do not produce.

func TestTruncatedSetupIsAnError(t *testing.T) {
	head, format, screen, depth, visual := make([]byte, 32), []byte{24, 32, 32, 7: 0}, make([]byte, 40), []byte{24, 0, 1, 7: 0}, make([]byte, 24)
	head[20], head[21] = 1, 1                                   // screens, formats
	screen[0], screen[32], screen[38], screen[39] = 7, 9, 24, 1 // root, its visual, its depth, depths
	visual[0], visual[10] = 9, 0xff                             // ID, red mask
	setup := slices.Concat(head, format, screen, depth, visual)
	var x xConn
	if err := x.readSetup(setup, 0); err != nil || x.root != 7 {
		t.Fatalf("root %d, %v", x.root, err)
	}
	for n := range len(setup) - 13 { // the rest of a visual is not used
		if x.readSetup(setup[:n], 0) == nil {
			t.Errorf("%d bytes were accepted", n)
		}
	}
}

func TestFromBGRXInPlace(t *testing.T) {
	pix := []byte{1, 2, 3, 0, 4, 5, 6, 9, 7, 8, 9, 0}
	got := fromBGRX(pix, pix, image.Rect(0, 0, 3, 1)).Pix
	if want := []byte{3, 2, 1, 255, 6, 5, 4, 255, 9, 8, 7, 255}; !bytes.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWithoutLeavesExactlyWhatIsOutside(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func() image.Rectangle {
		return image.Rect(random.IntN(8), random.IntN(8), random.IntN(8), random.IntN(8))
	}
	for range 500 {
		whole, hole := some(), some()
		parts := without([]image.Rectangle{whole}, hole)
		for i := range 64 {
			if p := image.Pt(i%8, i/8); slices.ContainsFunc(parts, p.In) != (p.In(whole) && !p.In(hole)) {
				t.Fatalf("%v without %v is %v", whole, hole, parts)
			}
		}
	}
}

func TestCompoundText(t *testing.T) {
	for in, want := range map[string]string{
		"caf\xe9":                              "café",
		"a \x1b%G–\x1b%@ \xe9":                 "a – é",
		"a \x1b$(A99\x1b$(B7z\x1b(B b":         "a \ufffd b",
		"\x1b-L\xbc\xd8\xe0 ok \x1b-A\xe9\x1b": "\ufffd ok é\x1b",
	} {
		if got := compoundText([]byte(in)); got != want {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
}
