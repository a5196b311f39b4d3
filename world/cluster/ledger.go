package cluster

import (
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/protobuf/proto"

	pb "github.com/troupe-net/troupe/internal/clusterpb"
	"github.com/troupe-net/troupe/internal/fleet"
)

// ledger works out what a node must write. It does no I/O.
//
// Invariant: every key of the node's that may be in etcd belongs to one of its
// records. So a record is made before its put is tried, and removed only after its
// delete has succeeded.
type ledger struct {
	node, instance string
	// records holds the matches by id, and the pools by key.
	records map[string]*record
}

// record is keys that are written together.
type record struct {
	name string
	// key has the node's lease, and lasting, which only a match has, the long one.
	key, lasting, value string
	pool                string
	// wanted says that the keys should be there, and written that they surely are.
	wanted, written bool
}

// batch fits one transaction.
type batch []*record

// plan returns the records that must be put or deleted for some matches to be those listed.
func (l *ledger) plan(d *directory, running []fleet.Listing) []batch {
	for _, r := range l.records {
		r.wanted = false
	}
	for _, m := range running {
		if l.records[m.ID] == nil {
			e := &pb.Entry{Id: m.ID, Node: l.node, Instance: l.instance, Game: m.Game, Pool: validText(m.Pool), StartedNs: m.Started.UnixNano()}
			value, _ := proto.Marshal(e) // Its texts are UTF-8.
			l.records[m.ID] = &record{name: m.ID, key: d.matchKey(cursor(e)), lasting: d.idKey(m.ID), value: string(value), pool: d.poolKey(m.Game, m.Pool, l.node)}
		}
		r := l.records[m.ID]
		if l.records[r.pool] == nil {
			l.records[r.pool] = &record{name: r.pool, key: r.pool}
		}
		r.wanted, l.records[r.pool].wanted = true, true
	}
	var due batch
	for _, r := range l.records {
		if !r.wanted || !r.written {
			r.written = false // A delete may take effect and still fail.
			due = append(due, r)
		}
	}
	return slices.Collect(slices.Chunk(due, maxTxn/2))
}

func (l *ledger) confirm(b batch) {
	for _, r := range b {
		if r.written = true; !r.wanted {
			delete(l.records, r.name)
		}
	}
}

// doubt has everything written again.
func (l *ledger) doubt() {
	for _, r := range l.records {
		r.written = false
	}
}

func (b batch) operations(short, long clientv3.LeaseID) (operations []clientv3.Op) {
	for _, r := range b {
		add := func(key string, lease clientv3.LeaseID) {
			if r.wanted {
				operations = append(operations, clientv3.OpPut(key, r.value, clientv3.WithLease(lease)))
			} else {
				operations = append(operations, clientv3.OpDelete(key))
			}
		}
		if add(r.key, short); r.lasting != "" {
			add(r.lasting, long)
		}
	}
	return operations
}
