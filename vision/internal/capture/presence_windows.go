package capture

import (
	"context"
	"errors"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	getLastInputInfo = user32.NewProc("GetLastInputInfo")
	getTickCount     = windows.NewLazySystemDLL("kernel32.dll").NewProc("GetTickCount")
	querySession     = windows.NewLazySystemDLL("wtsapi32.dll").NewProc("WTSQuerySessionInformationW")
)

// Idle returns the time since the user's last input.
func (*Desktop) Idle(context.Context) (time.Duration, error) {
	info := struct{ size, tick uint32 }{size: 8}
	if ok, _, err := getLastInputInfo.Call(uintptr(unsafe.Pointer(&info))); ok == 0 {
		return 0, err
	}
	now, _, _ := getTickCount.Call()
	// Both counts wrap, and the input's may be a little ahead.
	return time.Duration(max(0, int32(uint32(now)-info.tick))) * time.Millisecond, nil
}

// Locked reports whether the screen is locked.
func (*Desktop) Locked(context.Context) (bool, error) {
	const thisSession, infoEx, stateLock = 0xffffffff, 25, 0 // WTS_CURRENT_SESSION, WTSSessionInfoEx, WTS_SESSIONSTATE_LOCK
	var info *struct{ level, _, id, state, flags uint32 }    // the start of WTSINFOEXW
	var size uint32
	if ok, _, _ := querySession.Call(0, thisSession, infoEx, uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size))); ok == 0 || info == nil {
		return false, errors.ErrUnsupported
	}
	defer windows.WTSFreeMemory(uintptr(unsafe.Pointer(info)))
	return uintptr(size) >= unsafe.Sizeof(*info) && info.level == 1 && info.flags == stateLock, nil
}
