package atomicfile

import (
	"errors"
	"time"

	"golang.org/x/sys/windows"
)

// busyWait is how long a file may be in another's hands.
const busyWait = 2 * time.Second

// whenFree repeats an operation that Windows refuses while the file is being
// moved, or is open in a reader or a virus scanner.
func whenFree(do func() error) error {
	deadline := time.Now().Add(busyWait)
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		err := do()
		busy := errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED)
		if !busy || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}
