package task

import "context"

// Either returns a context with the values of ctx that ends when ctx or other does.
func Either(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return ctx, func() { stop(); cancel(nil) }
}

// WithValues returns a context that ends with ctx, and has the values of from where ctx has none.
// ctx must be one that can be cancelled, or [context.Cause] would find that of from.
func WithValues(ctx, from context.Context) context.Context {
	return &withValues{ctx, from}
}

type withValues struct {
	context.Context
	from context.Context
}

func (c *withValues) Value(key any) any {
	if v := c.Context.Value(key); v != nil {
		return v
	}
	return c.from.Value(key)
}
