package upstream

import (
	"context"
	"errors"
	"io"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/wire"
)

// lines is the transport of one JSON message a line, over any pair of streams.
type lines struct {
	session *session
	out     chan outgoing // unbuffered: what the writer has not taken was not sent
	stop    func()        // releases the streams, which ends both goroutines
	why     func() error  // explains why the other end has gone
}

type outgoing struct {
	line wire.Encoding
	x    *exchange
}

func openPipe(ctx context.Context, s *session) error {
	conn, err := s.server.cfg.Dial(ctx)
	if err != nil {
		return err
	}
	startPipe(s, conn)
	return nil
}

func startPipe(s *session, conn io.ReadWriteCloser) {
	startLines(s, conn, conn, func() { _ = conn.Close() }, func() error { return errors.New("the server closed the connection") })
}

func startLines(s *session, r io.Reader, w io.Writer, stop func(), why func() error) {
	t := &lines{session: s, out: make(chan outgoing), stop: stop, why: why}
	s.transport = t
	s.tasks.Go(func() { t.read(r) })
	s.tasks.Go(func() { t.write(w) })
}

func (t *lines) read(r io.Reader) {
	reader := t.session.newReader(t.session.ctx, r, nil)
	var block []byte // of lines that may be an indented answer
	for {
		line, err := reader.Line()
		if t.session.skipped(err, nil) {
			continue
		}
		if err != nil {
			t.session.lose(t.why())
			return
		}
		if !t.session.receiveData(line, nil, reader.Claim()) && len(line) > 0 {
			block = t.gather(block, line)
			_, _ = wire.Encoding{line, []byte("\n")}.WriteTo(&t.session.server.output) // never fails
		}
	}
}

// gather adds a line that is no message to those since a lone "{", and looks for an answer in them at a lone "}".
func (t *lines) gather(block, line []byte) []byte {
	switch {
	case string(line) == "{":
		return line
	case block == nil || len(block)+len(line) > crowdedFrom:
		return nil
	case string(line) != "}":
		return append(block, line...)
	}
	responses, _ := wire.Salvage(append(block, line...))
	for _, m := range responses {
		t.session.receive(m, nil, nil)
	}
	return nil
}

func (t *lines) write(w io.Writer) {
	for {
		select {
		case o := <-t.out:
			if n, err := o.line.WriteTo(w); err != nil {
				if n == 0 && o.x != nil {
					t.session.unregister(o.x) // or it would be failed as if it might have run
				}
				t.session.end(t.why())
				if n == 0 && o.x != nil {
					o.x.finish(sessionLost(context.Cause(t.session.ctx)))
				}
				return
			}
		case <-t.session.ctx.Done():
			return
		}
	}
}

func (t *lines) enqueue(ctx context.Context, m wire.Message, x *exchange) error {
	select {
	case t.out <- outgoing{m.Encode("", "\n"), x}:
		return nil
	case <-ctx.Done():
		return failure{rpc.NotSent, context.Cause(ctx)}
	case <-t.session.ctx.Done():
		return sessionLost(context.Cause(t.session.ctx))
	}
}

func (t *lines) send(ctx context.Context, m wire.Message) error { return t.enqueue(ctx, m, nil) }

func (t *lines) start(ctx context.Context, m wire.Message, x *exchange) {
	if err := t.enqueue(ctx, m, x); err != nil {
		x.finish(err)
	}
}

func (t *lines) close() { t.stop() }
