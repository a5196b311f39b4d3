package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	clientv3 "go.etcd.io/etcd/client/v3"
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
func (c *core) lock(ctx context.Context, name string) (func(), error) {
	session, err := c.directory.held()
	if err != nil {
		return nil, err
	}
	prefix := c.directory.lockKey(name)
	leave, err := c.gates.enter(ctx, prefix) // etcd's mutex lets in all who share a session.
	if err != nil {
		return nil, err
	}
	unlock := func() {
		go func() {
			defer leave()
			c.release(session, prefix)
		}()
	}
	// The attempt outlasts a caller that gives up, or its write could take effect after the delete.
	var failed error
	tried := make(chan struct{})
	go func() {
		defer close(tried)
		waiting, cancel := context.WithTimeout(clientv3.WithRequireLeader(session.Ctx()), requestPatience) // Or its watch may hear nothing.
		defer cancel()
		failed = concurrency.NewMutex(session, prefix).Lock(waiting)
	}()
	select {
	case <-tried:
	case <-ctx.Done():
		go func() {
			<-tried
			unlock()
		}()
		return nil, errQueued(ctx.Err())
	}
	if failed == nil {
		return unlock, nil
	}
	unlock() // The key may have been written all the same.
	if session.Ctx().Err() != nil {
		failed = concurrency.ErrSessionExpired
	}
	return nil, unavailable(failed)
}

// keySuffix is what etcd's mutex puts after a lock's prefix, for a session's key.
func keySuffix(session *concurrency.Session) string { return fmt.Sprintf("/%x", session.Lease()) }

// release deletes the node's key of a lock, which would keep out the other nodes for as
// long as this one lives. The caller is in the lock's gate.
func (c *core) release(session *concurrency.Session, prefix string) {
	for !ended(session) {
		if _, err := c.directory.client.Delete(c.ctx, prefix+keySuffix(session)); err == nil || !pause(c.ctx, retryPause) {
			return
		}
	}
}

// sweep releases the node's locks that last from one look to the next, until it leaves.
// A write that etcd was too slow to answer can take effect after its delete.
func (c *core) sweep() {
	var lastLook int64
	for pause(c.ctx, auditInterval) {
		session, err := c.directory.held()
		if err != nil {
			continue
		}
		read, err := c.directory.get(c.ctx, c.directory.lockKey(""), clientv3.WithPrefix(), clientv3.WithKeysOnly())
		if err != nil {
			continue
		}
		for _, kv := range read.Kvs {
			prefix, own := strings.CutSuffix(string(kv.Key), keySuffix(session))
			if !own || kv.CreateRevision > lastLook {
				continue
			}
			c.working.Go(func() {
				if leave, err := c.gates.enter(c.ctx, prefix); err == nil { // A request that does hold it finishes first.
					defer leave()
					c.release(session, prefix)
				}
			})
		}
		lastLook = read.Header.Revision
	}
}
