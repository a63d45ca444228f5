// Package chans has what the standard library lacks for channels.
package chans

// IsClosed reports whether a channel on which nothing is sent has been closed. A nil one has not.
func IsClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
