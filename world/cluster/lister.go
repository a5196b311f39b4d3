package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/internal/fleet"
)

// lister keeps the directory equal to what the host runs. One goroutine does all the
// writing, so a burst of matches shares its transactions, and the repair after an
// outage is the same as any other write.
type lister struct {
	*directory
	log     *zap.Logger
	running func() []fleet.Listing
	ledger  ledger
	wake    chan struct{}
	// short is the session of the node's lease, and long that of the keys which outlast it.
	short, long *concurrency.Session

	mu sync.Mutex
	// next is the first write that has yet to look at the host.
	next *write
}

type write struct {
	done chan struct{}
	err  error
}

// changed asks for a write. It does not block.
func (l *lister) changed() { nudge(l.wake) }

// flush returns once the matches that run now are listed.
func (l *lister) flush(ctx context.Context) error {
	l.mu.Lock()
	if l.next == nil {
		l.next = &write{done: make(chan struct{})}
	}
	w := l.next
	l.mu.Unlock()
	l.changed()
	select {
	case <-w.done:
		return unavailable(w.err)
	case <-ctx.Done():
		return unavailable(ctx.Err())
	}
}

// run writes until the context ends. The first write has succeeded.
func (l *lister) run(ctx context.Context) {
	for failing := false; ; {
		if !failing {
			select {
			case <-l.wake:
			case <-l.short.Done():
			case <-l.long.Done():
			case <-ctx.Done():
			}
		}
		err := l.write(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			l.log.Warn("the directory cannot be written; matches play on, and are listed once it can", zap.Error(err))
		case err == nil && failing:
			l.log.Info("the directory is up to date again")
		}
		if failing = err != nil; failing && !pause(ctx, retryPause) {
			return
		}
	}
}

func (l *lister) write(ctx context.Context) (err error) {
	l.mu.Lock()
	w := l.next
	l.next = nil
	l.mu.Unlock()
	if w != nil {
		defer func() {
			w.err = err
			close(w.done)
		}()
	}
	if err := l.renew(ctx); err != nil {
		return err
	}
	if l.session.Load() == nil {
		if err := l.claim(ctx); err != nil {
			return err
		}
	}
	for _, batch := range l.ledger.plan(l.directory, l.running()) {
		if _, err := l.commit(l.client.Txn(ctx).Then(batch.operations(l.short.Lease(), l.long.Lease())...)); err != nil {
			return err
		}
		l.ledger.confirm(batch)
	}
	l.session.Store(l.short)
	return nil
}

func (l *lister) commit(txn clientv3.Txn) (*clientv3.TxnResponse, error) {
	response, err := txn.Commit()
	if errors.Is(err, rpctypes.ErrLeaseNotFound) {
		l.short.Orphan()
	}
	return response, err
}

var errTaken = errors.New("another node of the cluster advertises the same address")

// claim puts the node's address under its present lease, unless another process has it.
// Two of one name would get each other's calls, and delete each other's pools.
func (l *lister) claim(ctx context.Context) error {
	key := l.nodeKey(l.ledger.node)
	put := clientv3.OpPut(key, l.ledger.instance, clientv3.WithLease(l.short.Lease()))
	for _, free := range []clientv3.Cmp{
		clientv3.Compare(clientv3.Value(key), "=", l.ledger.instance), // Its last lease may run out before the next test.
		clientv3.Compare(clientv3.CreateRevision(key), "=", 0),
	} {
		if response, err := l.commit(l.client.Txn(ctx).If(free).Then(put)); err != nil || response.Succeeded {
			return err
		}
	}
	return errTaken
}

// begin makes the first write. A node that was killed keeps its address until its lease runs out.
func (l *lister) begin(ctx context.Context) error {
	for deadline := time.Now().Add(claimPatience); ; {
		if err := l.write(ctx); !errors.Is(err, errTaken) || time.Now().After(deadline) {
			return err
		}
		if !pause(ctx, retryPause) {
			return ctx.Err()
		}
	}
}

// renew takes new leases if either has run out, or may have. The old ones are left to
// expire, so that what they still hold stays listed until it is written again.
func (l *lister) renew(ctx context.Context) (err error) {
	if l.short != nil && l.long != nil && !ended(l.short) && !ended(l.long) {
		return nil
	}
	if l.session.Swap(nil) != nil && ctx.Err() == nil {
		l.log.Warn("the node has lost its lease in etcd, and will list its matches again")
	}
	l.orphan()
	l.ledger.doubt()
	if l.long, err = l.grant(ctx, remembered); err == nil {
		l.short, err = l.grant(ctx, lease)
	}
	return err
}

func (l *lister) grant(ctx context.Context, ttl time.Duration) (*concurrency.Session, error) {
	granted, err := l.client.Grant(ctx, int64(ttl.Seconds()))
	if err != nil {
		return nil, err
	}
	return concurrency.NewSession(l.client, concurrency.WithLease(granted.ID))
}

func ended(s *concurrency.Session) bool {
	select {
	case <-s.Done():
		return true
	default:
		return false
	}
}

// orphan stops renewing the leases, and returns them, the long one first.
func (l *lister) orphan() (leases []clientv3.LeaseID) {
	for _, s := range []*concurrency.Session{l.long, l.short} {
		if s != nil {
			s.Orphan()
			leases = append(leases, s.Lease())
		}
	}
	l.short, l.long = nil, nil
	return leases
}

// withdraw unlists the node's matches, once run has returned. They never look lost meanwhile.
func (l *lister) withdraw() error {
	l.session.Store(nil)
	for _, id := range l.orphan() {
		if _, err := l.client.Revoke(context.Background(), id); err != nil && !errors.Is(err, rpctypes.ErrLeaseNotFound) {
			return err
		}
	}
	return nil
}
