package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	pb "github.com/troupe-net/troupe/internal/clusterpb"
	"github.com/troupe-net/troupe/internal/fleet"
)

// ask makes a call to the node of a match. This node's own need no directory.
func (c *core) ask(ctx context.Context, id string, call *pb.Call) (*pb.Reply, error) {
	return within(ctx, c, func(ctx context.Context) (*pb.Reply, error) {
		if c.host.Describe(id) != nil {
			return c.link.call(ctx, c.link.address, call)
		}
		e, err := c.directory.find(ctx, strings.ToLower(id))
		if err != nil {
			return nil, err
		}
		r, err := c.link.call(ctx, e.Node, call)
		if s := r.GetStatus(); s != nil && s.Instance != e.Instance { // The node was restarted within its lease.
			return nil, errLost(e)
		}
		return r, err
	})
}

// Forward implements [fleet.Cluster].
func (c *core) Forward(ctx context.Context, id string, q fleet.Request) (fleet.Response, error) {
	if err := checkText("the URL", q.URI); err != nil {
		return fleet.Response{}, err
	}
	r, err := c.ask(ctx, id, &pb.Call{Request: &pb.Call_Forward{Forward: &pb.Forward{Method: q.Method, Uri: q.URI, Body: q.Body}}})
	return fleet.Response{Status: int(r.GetResponse().GetStatus()), Body: r.GetResponse().GetBody()}, err
}

// List implements [fleet.Cluster]. The directory gives the order, and each node the figures.
func (c *core) List(ctx context.Context, game, after string, limit int) (fleet.Page, error) {
	return within(ctx, c, func(ctx context.Context) (fleet.Page, error) {
		page := fleet.Page{Matches: []json.RawMessage{}}
		entries, more, err := c.directory.page(ctx, game, after, limit)
		if err != nil {
			return page, err
		}
		if more {
			page.Next = cursor(entries[len(entries)-1])
		}
		described := c.describeAll(ctx, entries)
		for _, e := range entries {
			if r := described[e.Node]; r == nil {
				page.Matches = append(page.Matches, outline(e))
			} else if match := r.Matches[e.Id]; match != nil {
				page.Matches = append(page.Matches, match)
			}
		}
		if errors.Is(ctx.Err(), context.Canceled) {
			return page, ctx.Err()
		}
		return page, nil
	})
}

// describeAll returns the replies of the nodes that answer.
func (c *core) describeAll(ctx context.Context, entries []*pb.Entry) map[string]*pb.Reply {
	ids, replies := map[string][]string{}, map[string]*pb.Reply{}
	for _, e := range entries {
		ids[e.Node] = append(ids[e.Node], e.Id)
	}
	var mu sync.Mutex
	var asking sync.WaitGroup
	for node, ids := range ids {
		asking.Go(func() {
			if r, err := c.link.call(ctx, node, &pb.Call{Request: &pb.Call_Describe{Describe: &pb.Describe{Ids: ids}}}); err == nil {
				mu.Lock()
				defer mu.Unlock()
				replies[node] = r
			}
		})
	}
	asking.Wait()
	return replies
}

// outline is what the directory alone knows of a match.
func outline(e *pb.Entry) json.RawMessage {
	text, _ := json.Marshal(Match{ID: e.Id, Node: e.Node, Game: e.Game, Pool: e.Pool, Started: time.Unix(0, e.StartedNs).UTC(), Unreachable: true}) // Its year has four digits.
	return text
}

// Nodes implements [fleet.Cluster].
func (c *core) Nodes() (nodes []fleet.Node) {
	for _, node := range c.members.list() {
		s := c.statusOf(node)
		nodes = append(nodes, fleet.Node{Node: node, Reachable: s != nil, Headroom: s.GetHeadroom(), Matches: int(s.GetMatches())})
	}
	return nodes
}
