package homeassistant

const watchBacklog = 256

// watch delivers the new versions of some entities, and nil for a removal.
func (c *cache) watch(ids []string) (changes <-chan *record, stop func()) {
	ch := make(chan *record, watchBacklog)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, id := range ids {
		if c.watchers[id] == nil {
			c.watchers[id] = map[chan *record]bool{}
		}
		c.watchers[id][ch] = true
	}
	return ch, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, id := range ids {
			if delete(c.watchers[id], ch); len(c.watchers[id]) == 0 {
				delete(c.watchers, id)
			}
		}
	}
}

func (c *cache) notify(id string, r *record) {
	for ch := range c.watchers[id] {
		select {
		case ch <- r:
		default: // the watcher reads the latest record when it has caught up
		}
	}
}
