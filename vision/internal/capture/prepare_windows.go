package capture

import "runtime"

var setThreadDPIAwareness = user32.NewProc("SetThreadDpiAwarenessContext")

// prepare makes this thread see physical pixels. Otherwise a scaled display is
// cropped, and masks miss their place. The host's own windows are not affected.
func prepare() (done func(), err error) {
	const perMonitorAware = ^uintptr(2) // DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE, -3
	if err := setThreadDPIAwareness.Find(); err != nil {
		return nil, err
	}
	runtime.LockOSThread()
	old, _, _ := setThreadDPIAwareness.Call(perMonitorAware)
	return func() {
		_, _, _ = setThreadDPIAwareness.Call(old)
		runtime.UnlockOSThread()
	}, nil
}
