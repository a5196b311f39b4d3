package cluster

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

// membership keeps a node's roster true to etcd.
//
// The provider reads the members once, and then watches from the present and not from
// what it has read. So it misses changes while it starts, after a compaction, and for
// good once etcd has lost its data. A roster that has missed any is replaced.
type membership struct {
	config  Config
	address string
	log     *zap.Logger
	// changed is nudged when the members may have.
	changed chan struct{}
	roster  atomic.Pointer[roster]
}

// list returns the members' addresses, sorted. It always has this node.
func (m *membership) list() []string {
	if r := m.roster.Load(); r != nil {
		return r.view.Load().addresses
	}
	return []string{m.address} // Its metrics are read while it joins.
}

// enter starts a roster, and only then closes any last one, so the node stays a member.
func (m *membership) enter() error {
	r, err := enrol(m.config, m.address, m.log, func() { nudge(m.changed) })
	if err != nil {
		return err
	}
	if last := m.roster.Swap(r); last != nil {
		last.close()
	}
	return nil
}

func (m *membership) leave() { m.roster.Load().close() }

// audit runs until the context ends. A roster may be a moment behind, so it is
// replaced only if it differs twice running, and has heard nothing in between.
func (m *membership) audit(ctx context.Context, client *clientv3.Client) {
	var suspect *view
	for pause(ctx, auditInterval) {
		r := m.roster.Load()
		ids, err := m.registered(ctx, client)
		switch v := r.view.Load(); {
		case err != nil || slices.Equal(v.ids, slices.DeleteFunc(ids, func(id string) bool { return id == r.id })):
			suspect = nil
		case v != suspect:
			suspect = v
		default:
			m.log.Info("the list of members has missed a change, and is read again")
			_ = m.enter() // The next audit tries again.
		}
	}
}

// registered returns the ids of the members in etcd, sorted.
func (m *membership) registered(ctx context.Context, client *clientv3.Client) (ids []string, err error) {
	prefix := m.config.root() + "/" + membersName + "/"
	read, err := client.Get(ctx, prefix, clientv3.WithPrefix(), clientv3.WithKeysOnly())
	if err != nil {
		return nil, err
	}
	for _, kv := range read.Kvs {
		ids = append(ids, strings.TrimPrefix(string(kv.Key), prefix))
	}
	return ids, nil
}
