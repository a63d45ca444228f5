package homeassistant

import (
	"testing"
	"time"
)

func TestHealthFollowsAnOutage(t *testing.T) {
	setup{}.both(t, func(r *rig) {
		for _, step := range []struct {
			do     func()
			faulty bool
		}{{func() {}, false}, {r.ha.Stop, true}, {r.ha.Start, false}} {
			step.do()
			time.Sleep(10 * time.Minute)
			if summary, fault := r.home.Health(); (fault != nil) != step.faulty || (summary == "") != step.faulty {
				r.Errorf("got %q, %v; want a fault: %v", summary, fault, step.faulty)
			}
		}
	})
}
