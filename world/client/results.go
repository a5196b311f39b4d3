package client

import (
	"sync"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
)

// results holds what slow work has returned, until the next Update.
type results struct {
	mu   sync.Mutex
	list []result
}

type result struct {
	actor uint64
	then  func(*cell.Instance)
}

func (r *results) add(actor uint64, then func(*cell.Instance)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.list = append(r.list, result{actor, then})
}

func (r *results) take() (list []result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	list, r.list = r.list, nil
	return list
}

func (c *Client) deliverResult(r result) {
	if a := c.actors[r.actor]; a != nil {
		c.run(a, r.then)
	} else {
		c.env.Report.Drop(reasons.NoActor, "", "Go")
	}
}
