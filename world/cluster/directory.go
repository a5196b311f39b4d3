package cluster

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"google.golang.org/protobuf/proto"

	pb "github.com/troupe-net/troupe/internal/clusterpb"
	"github.com/troupe-net/troupe/internal/fleet"
)

// directory is the cluster's matches in etcd. Each node writes only its own:
//
//	nodes/NODE         the instance that has the address, under the node's lease
//	matches/CURSOR     an Entry, under the node's lease, in order of age
//	ids/ID             the same, under a lease that outlasts the node
//	pools/POOL/NODE    that the node has matches of a game type and pool
//	locks/NAME/LEASE   a lock of join-or-create
//
// Invariant: a match with its key in ids and none in matches was lost with its node,
// because a node deletes both at once.
type directory struct {
	client *clientv3.Client
	root   string
	// session is nil until the node's matches are listed under its lease.
	session atomic.Pointer[concurrency.Session]
}

var (
	matchID    = regexp.MustCompile(`^[0-9a-f]{32}$`)
	cursorText = regexp.MustCompile(`^[0-9a-f]{48}$`)
)

// cursor orders matches by age.
func cursor(e *pb.Entry) string { return fmt.Sprintf("%016x%s", e.StartedNs, e.Id) }

// digest makes one segment of a key out of anybody's texts.
func digest(texts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", texts))
	return fmt.Sprintf("%x", sum[:16])
}

func (d *directory) matchKey(cursor string) string { return d.root + "/matches/" + cursor }
func (d *directory) nodeKey(node string) string    { return d.root + "/nodes/" + node }
func (d *directory) idKey(id string) string        { return d.root + "/ids/" + id }
func (d *directory) lockKey(name string) string    { return d.root + "/locks/" + name }
func (d *directory) poolKey(game, pool, node string) string {
	return d.root + "/pools/" + digest(game, pool) + "/" + node
}

// held returns the node's session, or at once why there is none.
func (d *directory) held() (*concurrency.Session, error) {
	if s := d.session.Load(); s != nil {
		return s, nil
	}
	return nil, unavailable(errors.New("this node has lost its lease there"))
}

func (d *directory) get(ctx context.Context, key string, options ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	if _, err := d.held(); err != nil {
		return nil, err
	}
	response, err := d.client.Get(ctx, key, options...)
	return response, unavailable(err)
}

// ping returns why the directory cannot be used, or nil.
func (d *directory) ping(ctx context.Context) error {
	_, err := d.get(ctx, d.root)
	return err
}

func errNoMatch() error {
	return fleet.Errorf(NoMatch, "the match has ended, or never ran in this cluster; list those that run with GET /v1/matches")
}

func errLost(e *pb.Entry) error {
	return fleet.Errorf(MatchLost, "the match was lost with its node %s, and comes back only if that is paused or cut off; start another", e.Node)
}

func parseEntry(key, value []byte) (*pb.Entry, error) {
	e := &pb.Entry{}
	if err := proto.Unmarshal(value, e); err != nil || !matchID.MatchString(e.Id) {
		return nil, fleet.Errorf(DirectoryUnavailable, "etcd's key %.200q holds no match; delete it, and let nothing else write there", key)
	}
	return e, nil
}

// find returns a match's entry, or NoMatch or MatchLost.
func (d *directory) find(ctx context.Context, id string) (*pb.Entry, error) {
	if !matchID.MatchString(id) {
		return nil, errNoMatch()
	}
	known, err := d.get(ctx, d.idKey(id))
	if err != nil {
		return nil, err
	} else if len(known.Kvs) == 0 {
		return nil, errNoMatch()
	}
	e, err := parseEntry(known.Kvs[0].Key, known.Kvs[0].Value)
	if err != nil {
		return nil, err
	}
	// At any later revision a match that has just ended would look lost.
	listed, err := d.get(ctx, d.matchKey(cursor(e)), clientv3.WithRev(known.Header.Revision), clientv3.WithKeysOnly())
	if err != nil {
		return nil, err
	} else if len(listed.Kvs) == 0 {
		return nil, errLost(e)
	}
	return e, nil
}

// page returns the first entries after a cursor, of one game type or of all, and whether there are more.
func (d *directory) page(ctx context.Context, game, after string, limit int) (entries []*pb.Entry, more bool, err error) {
	if after != "" && !cursorText.MatchString(after) {
		return nil, false, fmt.Errorf("the parameter after is %.60q; make it the next of an earlier page", after)
	}
	end, size := clientv3.GetPrefixRangeEnd(d.matchKey("")), limit+1
	if game != "" {
		size = largestPage
	}
	for last := d.matchKey(after); ; {
		read, err := d.get(ctx, last+"\x00", clientv3.WithRange(end), clientv3.WithLimit(int64(size)))
		if err != nil {
			return nil, false, err
		}
		for _, kv := range read.Kvs {
			e, err := parseEntry(kv.Key, kv.Value)
			if err != nil {
				return nil, false, err
			}
			if last = string(kv.Key); game != "" && e.Game != game {
				continue
			}
			if len(entries) == limit {
				return entries, true, nil
			}
			entries = append(entries, e)
		}
		if !read.More {
			return entries, false, nil
		}
	}
}

// nodesOf returns the nodes that have matches of a game type and pool.
func (d *directory) nodesOf(ctx context.Context, game, pool string) (nodes []string, err error) {
	prefix := d.poolKey(game, pool, "")
	read, err := d.get(ctx, prefix, clientv3.WithPrefix(), clientv3.WithKeysOnly())
	if err != nil {
		return nil, err
	}
	for _, kv := range read.Kvs {
		nodes = append(nodes, strings.TrimPrefix(string(kv.Key), prefix))
	}
	return nodes, nil
}
