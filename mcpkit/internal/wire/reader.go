package wire

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/budget"
)

// A Reader reads lines or server-sent events within limits. Its claim covers
// what it last returned, until the next read: take the claim over to keep that.
type Reader struct {
	ctx     context.Context
	r       *bufio.Reader
	limits  Limits
	starved bool // the last wait for room was in vain, so the messages behind it do not wait too

	// LastID is the id of the last event that had one, for resuming a stream.
	LastID string
	// Retry is how long the server wants a client to wait before it resumes, if it has said.
	Retry time.Duration
}

// NewReader returns a Reader with a buffer of the given size. ctx ends a wait for room.
func NewReader(ctx context.Context, r io.Reader, buffer int, limits Limits) *Reader {
	return &Reader{ctx: ctx, r: bufio.NewReaderSize(r, buffer), limits: limits}
}

// Claim returns the claim on what was last read.
func (r *Reader) Claim() *budget.Claim { return r.limits.Claim }

// Line returns the next line, without its ending, in memory that the caller owns.
func (r *Reader) Line() ([]byte, error) {
	r.limits.Claim.Reset()
	return r.line()
}

func (r *Reader) line() ([]byte, error) {
	chunk, err := r.r.ReadSlice('\n')
	if len(chunk) == 0 {
		return nil, err
	}
	if !errors.Is(err, bufio.ErrBufferFull) && len(chunk) <= r.limits.Size { // a short line always gets through
		line := bytes.TrimRight(bytes.Clone(chunk), "\r\n")
		r.limits.Claim.Add(cap(line))
		return line, nil
	}
	b := r.newBuffer()
	b.borrow(r.ctx)
	for b.write(r.ctx, chunk); errors.Is(err, bufio.ErrBufferFull); b.write(r.ctx, chunk) {
		chunk, err = r.r.ReadSlice('\n')
	}
	line, err := b.finish()
	if errors.Is(err, budget.ErrExhausted) || len(line) > bulky {
		r.starved = err != nil
	}
	return bytes.TrimRight(line, "\r\n"), err
}

func (r *Reader) newBuffer() *buffer {
	b := &buffer{Limits: r.limits}
	if r.starved {
		b.Wait = 0
	}
	return b
}

// Event returns the next server-sent event that has data.
func (r *Reader) Event() (name string, data []byte, err error) {
	r.limits.Claim.Reset()
	var joined *buffer // once the data has a second line
	for {
		line, err := r.line()
		ended := errors.Is(err, io.EOF)
		if err != nil && !ended {
			return "", nil, err
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case string(field) == "event":
			name = string(value)
		case string(field) == "id":
			r.LastID = string(value)
		case string(field) == "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				r.Retry = time.Duration(max(ms, 1)) * time.Millisecond
			}
		case string(field) == "data" && data == nil:
			data = value
			continue
		case string(field) == "data":
			if joined == nil {
				joined = r.newBuffer()
				joined.write(r.ctx, data)
			}
			joined.write(r.ctx, []byte("\n"))
			joined.write(r.ctx, value)
		case len(line) == 0:
			if joined != nil {
				if data, err = joined.finish(); err != nil {
					return "", nil, err
				}
			}
			if len(data) > 0 && (!ended || rawjson.Check(data) == nil) { // a server may leave out the last blank line
				return name, data, nil
			}
			if r.limits.Claim.Reset(); ended {
				return "", nil, io.EOF
			}
			name, data, joined = "", nil, nil
		}
		r.limits.Claim.Shrink(cap(line))
	}
}
