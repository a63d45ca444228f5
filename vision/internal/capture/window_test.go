package capture

import (
	"context"
	"image"
	"maps"
	"slices"
	"testing"
	"time"
)

func TestWhatGoesWithAnExcludedApp(t *testing.T) {
	trail := Trail{
		Now: []Window{
			{ID: 1, App: "pinentry", Owner: 30, Parent: 2}, // a dialog of a dialog
			{ID: 2, App: "portal", Owner: 20, Parent: 9},
			{ID: 3, App: "Menu", Owner: 10},
			{ID: 4, App: "portal", Owner: 20},
			{ID: 5, Unknown: true},
			{ID: 6, App: "XTerm", Alias: "my-vault"},
			{ID: 7, App: "XTerm", Title: "vault"},
			{ID: 8, App: "panel", Mirror: true},
		},
		Past: []Window{{ID: 9, App: "Vault", Owner: 10, Hidden: true}},
	}
	if got, want := slices.Sorted(maps.Keys(trail.Excluded([]string{"VAULT"}))), []uint64{1, 2, 3, 5, 6, 8, 9}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if trail.Excluded([]string{"absent"})[8] {
		t.Error("the taskbar is excluded though it has nothing to show")
	}
	if got := trail.Excluded(nil); len(got) > 0 {
		t.Errorf("with no app excluded: %v", got)
	}
}

func TestSpellingsOfAnApp(t *testing.T) {
	for part, want := range map[string]bool{"Proton Pass": true, "ProtonPass.exe": true, "PASS": true, "protons": false, "-": false} {
		if got := (Window{App: "proton-pass"}).IsOf(part); got != want {
			t.Errorf("%q: got %v", part, got)
		}
	}
}

func TestPollSeesAWindowLeaveAndComeBack(t *testing.T) {
	lefts, tick := []int{0, 50, 0}, make(chan time.Time)
	trail, err := Poll(t.Context(), func(context.Context) ([]Window, error) {
		x := lefts[0]
		lefts = lefts[1:]
		return []Window{{ID: 1, Rect: image.Rect(x, 0, x+10, 10)}}, nil
	}, tick, func() error { tick <- time.Time{}; return nil })
	if got := trail.Places(map[uint64]bool{1: true}); err != nil || !slices.Equal(got, []image.Rectangle{image.Rect(0, 0, 60, 10)}) {
		t.Errorf("got %v, %v", got, err)
	}
}
