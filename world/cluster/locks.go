package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"go.etcd.io/etcd/client/v3/concurrency"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/fleet"
)

// gates lets one request of a node at a time go on under each name.
type gates struct {
	mu   sync.Mutex
	open map[string]*gate
}

type gate struct {
	held chan struct{}
	// users counts the holder and those who wait. A gate with none is removed.
	users int
}

func errQueued(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fleet.Errorf(reasons.Overloaded, "the request waited too long behind others for the same player or pool; try again")
	}
	return err
}

func (g *gates) enter(ctx context.Context, name string) (leave func(), err error) {
	g.mu.Lock()
	if g.open[name] == nil {
		g.open[name] = &gate{held: make(chan struct{}, 1)}
	}
	one := g.open[name]
	one.users++
	g.mu.Unlock()
	forget := func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if one.users--; one.users == 0 {
			delete(g.open, name)
		}
	}
	select {
	case one.held <- struct{}{}:
		return func() { <-one.held; forget() }, nil
	case <-ctx.Done():
		forget()
		return nil, errQueued(ctx.Err())
	}
}

// lock takes a lock of the whole cluster, which lasts no longer than the node's lease.
// Unlocking does not wait for etcd.
func (c *core) lock(ctx context.Context, name string) (unlock func(), err error) {
	session, err := c.directory.held()
	if err != nil {
		return nil, err
	}
	prefix := c.directory.root + "/locks/" + name
	leave, err := c.gates.enter(ctx, prefix) // etcd's mutex lets in all who share a session.
	if err != nil {
		return nil, err
	}
	unlock = func() {
		go func() {
			defer leave()
			// The key would keep out the other nodes for as long as this one lives.
			for key := fmt.Sprintf("%s/%x", prefix, session.Lease()); !ended(session); {
				if _, err := c.directory.client.Delete(c.ctx, key); err == nil || !pause(c.ctx) {
					return
				}
			}
		}()
	}
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(session.Ctx(), cancel)()
	if err = concurrency.NewMutex(session, prefix).Lock(waiting); err == nil {
		return unlock, nil
	}
	unlock() // The key may have been written all the same.
	if ctx.Err() != nil {
		return nil, errQueued(ctx.Err())
	} else if waiting.Err() != nil {
		err = concurrency.ErrSessionExpired
	}
	return nil, unavailable(err)
}
