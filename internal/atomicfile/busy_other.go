//go:build !windows

package atomicfile

func whenFree(do func() error) error { return do() }
