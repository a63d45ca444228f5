package capture

import (
	"context"
	"fmt"
	"image"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	user32        = windows.NewLazySystemDLL("user32.dll")
	getWindow     = user32.NewProc("GetWindow")
	getWindowLong = user32.NewProc("GetWindowLongW")
	getWindowRect = user32.NewProc("GetWindowRect")
	getWindowText = user32.NewProc("InternalGetWindowText") // which sends no message, so a hung window cannot block it
	isIconic      = user32.NewProc("IsIconic")
)

// pollInterval is a frame at 60 Hz, or less. Events would need a message loop.
const pollInterval = 10 * time.Millisecond

// mirrors are the classes of the taskbars, their previews and the task view.
var mirrors = []string{"Shell_TrayWnd", "Shell_SecondaryTrayWnd", "TaskListThumbnailWnd", "MultitaskingViewFrame"}

// Windows returns every window, the frontmost first.
func (d *Desktop) Windows(context.Context) ([]Window, error) { return call(d, listWindows) }

// Follow calls shoot, and returns wherever its picture may show each window.
func (d *Desktop) Follow(ctx context.Context, shoot func() error) (Trail, error) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	return Poll(ctx, d.Windows, ticker.C, func() error {
		if err := sleep(ctx, animationTime); err != nil {
			return err
		}
		return shoot()
	})
}

// A process can make only so many callbacks, so one collects every list of handles.
var (
	collecting sync.Mutex
	collected  []windows.HWND
	collector  = sync.OnceValue(func() uintptr {
		return windows.NewCallback(func(h windows.HWND, _ uintptr) uintptr {
			collected = append(collected, h)
			return 1
		})
	})
)

// children returns the windows within parent, or the top-level ones for 0.
func children(parent windows.HWND) (_ []windows.HWND, err error) {
	collecting.Lock()
	defer collecting.Unlock()
	collected = nil
	if parent == 0 {
		err = windows.EnumWindows(collector(), nil)
	} else {
		windows.EnumChildWindows(parent, collector(), nil)
	}
	return collected, err
}

func listWindows() ([]Window, error) {
	handles, err := children(0)
	if err != nil {
		return nil, fmt.Errorf("listing the windows: %w", err)
	}
	var list []Window
	apps, active := map[uint32]string{}, windows.GetForegroundWindow()
	for _, h := range handles {
		if !windows.IsWindowVisible(h) {
			continue
		}
		const owner, exStyle, toolWindow = 4, ^uintptr(19), 0x80 // GW_OWNER, GWL_EXSTYLE (-20), WS_EX_TOOLWINDOW
		class := className(h)
		pid := processOf(h, class)
		if _, named := apps[pid]; !named {
			apps[pid] = programName(pid)
		}
		parent, _, _ := getWindow.Call(uintptr(h), owner)
		style, _, _ := getWindowLong.Call(uintptr(h), exStyle)
		minimised, _, _ := isIconic.Call(uintptr(h))
		var cloaked uint32 // on another virtual desktop, or suspended
		_ = windows.DwmGetWindowAttribute(h, windows.DWMWA_CLOAKED, unsafe.Pointer(&cloaked), 4)
		w := Window{
			ID: uint64(h), App: strings.TrimSuffix(apps[pid], filepath.Ext(apps[pid])), Title: title(h),
			Rect: place(h), Owner: uint64(pid), Parent: uint64(parent), Active: h == active, Hidden: minimised != 0 || cloaked != 0,
			Mirror:  slices.Contains(mirrors, class),
			Unknown: apps[pid] == "" || class == "Ghost", // the system's copy of a window that hangs
		}
		w.Popup = style&toolWindow != 0 || w.Title == ""
		if !w.Rect.Empty() {
			list = append(list, w)
		}
	}
	return list, nil
}

// processOf returns the process whose content h shows. A Store app's frame is another's.
func processOf(h windows.HWND, class string) (pid uint32) {
	_, _ = windows.GetWindowThreadProcessId(h, &pid) // a window that has gone has no name
	if class == "ApplicationFrameWindow" {
		within, _ := children(h) // it reports no error
		for _, child := range within {
			if inner := processOf(child, ""); inner != pid {
				return inner
			}
		}
		return 0 // the content is detached while it starts or is minimised
	}
	return pid
}

// programName returns a name such as "notepad.exe", or "".
func programName(pid uint32) string {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, pid)
	if err != nil {
		return listedName(pid)
	}
	defer windows.CloseHandle(process) //nolint:errcheck // it was just opened
	var path [1024]uint16
	size := uint32(len(path))
	if windows.QueryFullProcessImageName(process, 0, &path[0], &size) != nil {
		return listedName(pid)
	}
	return filepath.Base(windows.UTF16ToString(path[:size]))
}

// listedName is the slow way, for a process that lets nobody open it, as password managers do.
func listedName(pid uint32) string {
	if pid == 0 {
		return ""
	}
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return ""
	}
	defer windows.CloseHandle(snapshot) //nolint:errcheck // it was just opened
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err := windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		if entry.ProcessID == pid {
			return windows.UTF16ToString(entry.ExeFile[:])
		}
	}
	return ""
}

func className(h windows.HWND) string {
	var name [64]uint16
	n, _ := windows.GetClassName(h, &name[0], int32(len(name)))
	return windows.UTF16ToString(name[:n])
}

func title(h windows.HWND) string {
	var text [512]uint16
	_, _, _ = getWindowText.Call(uintptr(h), uintptr(unsafe.Pointer(&text[0])), uintptr(len(text)))
	return windows.UTF16ToString(text[:])
}

// place returns h's frame, without the invisible border by which it is resized.
func place(h windows.HWND) image.Rectangle {
	var r windows.Rect
	if windows.DwmGetWindowAttribute(h, windows.DWMWA_EXTENDED_FRAME_BOUNDS, unsafe.Pointer(&r), uint32(unsafe.Sizeof(r))) != nil {
		_, _, _ = getWindowRect.Call(uintptr(h), uintptr(unsafe.Pointer(&r))) // it stays empty for a window that has gone
	}
	return image.Rect(int(r.Left), int(r.Top), int(r.Right), int(r.Bottom))
}
