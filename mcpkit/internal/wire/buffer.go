package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/budget"
)

// bulky is the size past which a message of unknown length claims all that it may
// need, if it can. Otherwise a few could each get halfway, and wait for each other.
const bulky = 4 << 20

// Limits bound the reading of one message.
type Limits struct {
	Size int
	// Claim grows with the message, which may wait for Wait to find room. It may be nil.
	Claim *budget.Claim
	Wait  time.Duration
}

// A TooLargeError is the limit that a message has passed.
type TooLargeError int

func (e TooLargeError) Error() string {
	return fmt.Sprintf("the message is larger than the limit of %d MiB", int(e)>>20)
}

// A SkippedError reports a message that was read but not kept. Reading can go on.
type SkippedError struct {
	Cause error // a [TooLargeError], or the budget's
	Outline
}

func (e *SkippedError) Error() string { return e.Cause.Error() }
func (e *SkippedError) Unwrap() error { return e.Cause }

// A buffer collects one message. Once that has passed a limit, it keeps only an outline.
type buffer struct {
	Limits
	data    []byte
	claimed int
	spare   *[]byte // where data goes back to, if it was borrowed
	skipped *outliner
	cause   error
}

// spares are buffers that have grown already. Growing anew for each long line would cost several copies.
var spares = sync.Pool{New: func() any { return new([]byte) }}

// borrow starts with a spare buffer, if there is room for it.
func (b *buffer) borrow(ctx context.Context) {
	b.spare = spares.Get().(*[]byte)
	if cap(*b.spare) <= b.Size && b.claim(ctx, cap(*b.spare), 0) == nil {
		b.data = *b.spare
	}
}

// reserve makes room for n more bytes, which are exact if no others will follow.
func (b *buffer) reserve(ctx context.Context, n int, exact bool) {
	need := len(b.data) + n
	if b.skipped != nil || need <= cap(b.data) {
		return
	}
	size := need
	if !exact {
		size = min(max(need, 2*cap(b.data)), b.Size)
	}
	if need > b.Size {
		b.cause = TooLargeError(b.Size)
	} else if exact || size <= bulky {
		b.cause = b.claim(ctx, size, b.Wait)
	} else if all := max(size, min(b.Size, b.Claim.Largest())); b.claim(ctx, all, 0) != nil && b.claim(ctx, size, 0) != nil {
		b.cause = b.claim(ctx, all, b.Wait)
	}
	if b.cause == nil {
		b.data = append(make([]byte, 0, size), b.data...)
		return
	}
	b.skipped = new(outliner)
	b.skipped.add(b.data)
	b.Claim.Shrink(b.claimed)
	b.data, b.claimed = nil, 0
}

// claim grows the message's part of the claim to size.
func (b *buffer) claim(ctx context.Context, size int, wait time.Duration) (err error) {
	if size > b.claimed {
		if err = b.Claim.Grow(ctx, size-b.claimed, wait); err == nil {
			b.claimed = size
		}
	}
	return err
}

func (b *buffer) write(ctx context.Context, chunk []byte) {
	if b.reserve(ctx, len(chunk), false); b.skipped != nil {
		b.skipped.add(chunk)
	} else {
		b.data = append(b.data, chunk...)
	}
}

// finish returns the message, and leaves as much of the claim as that takes.
func (b *buffer) finish() ([]byte, error) {
	if b.skipped != nil {
		return nil, &SkippedError{b.cause, b.skipped.outline()}
	}
	data := b.data
	if b.spare != nil && cap(data) <= bulky {
		data, *b.spare = bytes.Clone(data), data[:0]
		spares.Put(b.spare)
	}
	b.Claim.Shrink(b.claimed - cap(data))
	return data, nil
}

// ReadAll reads a message that is all of r, and has size bytes unless that is negative.
func ReadAll(ctx context.Context, r io.Reader, size int64, limits Limits) ([]byte, error) {
	if size > int64(limits.Size) {
		return nil, TooLargeError(limits.Size)
	}
	b := buffer{Limits: limits}
	if size > 0 {
		if b.reserve(ctx, int(size), true); b.skipped == nil {
			_, err := io.ReadFull(r, b.data[:size])
			if err == nil {
				_, _ = r.Read(b.data[:0]) // so that r sees its end, where a body's deadline is lifted
			}
			return b.data[:size], err
		}
	}
	chunk := make([]byte, 4<<10)
	for total := 0; ; {
		n, err := r.Read(chunk)
		if total += n; total > limits.Size { // r may never end
			return nil, TooLargeError(limits.Size)
		}
		if b.write(ctx, chunk[:n]); errors.Is(err, io.EOF) {
			return b.finish()
		} else if err != nil {
			return nil, err
		}
	}
}
