package rpc

import "errors"

// Errors that a request's error may wrap.
var (
	ErrClosed        = errors.New("the hub is closed")
	ErrUnknownServer = errors.New("unknown server")
	ErrUnknownTool   = errors.New("unknown tool")
)
