package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/clusterpb"
	"github.com/troupe-net/troupe/internal/fleet"
)

// placer chooses the nodes for new matches.
type placer struct {
	mu sync.Mutex
	// underway counts the matches that each node has been asked for, and has yet to answer about.
	underway map[string]int
}

// choose returns the node with the most headroom for a game type, or nothing if none has
// any. A node's load shows seconds after a match has started, so each young match
// is charged for, which spreads a burst. Call done once the node has answered.
func (p *placer) choose(nodes []string, statusOf func(string) *pb.Status, game string) (best string, done func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var most float64
	for _, node := range nodes {
		s := statusOf(node)
		if !(s.GetHeadroom() > 0) || !slices.Contains(s.Games, game) {
			continue
		}
		if left := s.Headroom - youngCost*float64(int(s.Young)+p.underway[node]); best == "" || left > most {
			best, most = node, left
		}
	}
	p.underway[best]++
	return best, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.underway[best]--; p.underway[best] == 0 {
			delete(p.underway, best)
		}
	}
}

// statusOf returns nil for a node that is unreachable.
func (c *core) statusOf(node string) *pb.Status {
	if node == c.link.address {
		return c.status()
	}
	return c.link.statusOf(node)
}

// place has a match started by the best node that will.
func (c *core) place(ctx context.Context, create *pb.Create) (*pb.Reply, error) {
	for nodes := slices.Clone(c.members.list()); ; {
		node, done := c.placer.choose(nodes, c.statusOf, create.Game)
		last := node == ""
		if last { // This one knows best why not, and one with no MaxLoad starts it anyway.
			node = c.link.address
		}
		r, err := c.link.call(ctx, node, &pb.Call{Request: &pb.Call_Create{Create: create}})
		done()
		reason, _ := errors.AsType[reasons.Reason](err)
		switch {
		case !fleet.Unavailable(reason) || ctx.Err() != nil:
			return r, err
		case last:
			return nil, fleet.Errorf(reason, "no node of the cluster starts a match now, and this one says: %v", err)
		}
		nodes = slices.DeleteFunc(nodes, func(other string) bool { return other == node })
	}
}

// Create implements [fleet.Cluster].
func (c *core) Create(ctx context.Context, game string, options fleet.Options) (json.RawMessage, error) {
	game, _, err := c.host.Check(game, options, nil)
	if err != nil {
		return nil, err
	}
	create, err := packCreate(game, options)
	if err != nil {
		return nil, err
	}
	return within(ctx, c, func(ctx context.Context) (json.RawMessage, error) {
		if err := c.directory.ping(ctx); err != nil { // Or each node in turn would wait for it.
			return nil, err
		}
		r, err := c.place(ctx, create)
		if err != nil {
			return nil, err
		}
		for _, match := range r.Matches {
			return match, nil
		}
		return nil, fleet.Errorf(reasons.MatchEnded, "the match ended as soon as it had started; see the log of its node")
	})
}
