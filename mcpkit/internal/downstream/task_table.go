package downstream

import (
	"context"
	"slices"
	"sync"
)

const (
	maxTasks  = 1024 // running or kept
	keptShare = 4    // the results that tasks keep may take a quarter as much as the budget
)

// A taskTable holds the tasks that clients have been given. Those that have
// ended make room when it is full, those whose end has been seen first.
type taskTable struct {
	mu    sync.Mutex
	byID  map[string]*hostedTask
	ended []keptTask // the oldest first
	bytes int64
}

type keptTask struct {
	*hostedTask
	size int64
}

// add reports whether there was room.
func (tt *taskTable) add(t *hostedTask) bool {
	tt.mu.Lock()
	defer tt.mu.Unlock()
	if len(tt.byID) >= maxTasks && !tt.evict(nil) {
		return false
	}
	if tt.byID == nil {
		tt.byID = map[string]*hostedTask{}
	}
	tt.byID[t.id] = t
	context.AfterFunc(t.life, func() {
		tt.mu.Lock()
		defer tt.mu.Unlock()
		tt.remove(t)
	})
	return true
}

// keep notes that a task has ended with a result of the given size.
func (tt *taskTable) keep(t *hostedTask, size int, limit int64) {
	tt.mu.Lock()
	defer tt.mu.Unlock()
	if tt.byID[t.id] == nil {
		return
	}
	tt.ended, tt.bytes = append(tt.ended, keptTask{t, int64(size)}), tt.bytes+int64(size)
	for tt.bytes > limit && len(tt.ended) > 1 {
		tt.evict(t)
	}
}

func (tt *taskTable) evict(except *hostedTask) bool {
	i := max(slices.IndexFunc(tt.ended, func(k keptTask) bool { return k.hostedTask != except && k.fetched.Load() }), 0)
	if len(tt.ended) == 0 || tt.ended[i].hostedTask == except {
		return false
	}
	t := tt.ended[i].hostedTask
	tt.remove(t)
	t.forget()
	return true
}

func (tt *taskTable) remove(t *hostedTask) {
	delete(tt.byID, t.id)
	if i := slices.IndexFunc(tt.ended, func(k keptTask) bool { return k.hostedTask == t }); i >= 0 {
		tt.bytes -= tt.ended[i].size
		tt.ended = slices.Delete(tt.ended, i, i+1)
	}
}

// find returns nil for another's task, as for one that does not exist.
func (tt *taskTable) find(id string, owner taskOwner) *hostedTask {
	tt.mu.Lock()
	defer tt.mu.Unlock()
	if t := tt.byID[id]; t != nil && t.owner == owner {
		return t
	}
	return nil
}
