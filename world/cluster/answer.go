package cluster

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/clusterpb"
	"github.com/troupe-net/troupe/internal/fleet"
)

// status gives no headroom while the node could not list a match.
func (c *core) status() *pb.Status {
	load := c.host.Load()
	if _, err := c.directory.held(); err != nil {
		load.Headroom = 0
	}
	return &pb.Status{Instance: c.instance, Headroom: load.Headroom, Matches: uint32(load.Matches), Young: uint32(load.Young), Games: c.host.Games()}
}

// answer does what a node, this or another, asks of this one's host.
func (c *core) answer(ctx context.Context, call *pb.Call) (r *pb.Reply) {
	r = &pb.Reply{}
	var err error
	defer func() {
		if value := recover(); value != nil { // Such as a game's CheckParams. An HTTP server would survive it too.
			c.log.Error("a request panicked", zap.String("panic", fmt.Sprint(value)), zap.ByteString("stack", debug.Stack()))
			err = fmt.Errorf("the request panicked on the node %s, whose log has the stack", c.link.address)
		}
		if err != nil {
			r = &pb.Reply{Failure: failure(err)}
		}
		r.Status = c.status()
	}()
	switch q := call.Request.(type) {
	case *pb.Call_Create:
		err = c.start(ctx, q.Create, r)
	case *pb.Call_Search:
		r.Offer, err = c.offer(q.Search)
	case *pb.Call_Admit:
		r.Ticket, err = c.ticket(q.Admit.Id, q.Admit.Party)
	case *pb.Call_Describe:
		r.Matches = c.describe(q.Describe.Ids...)
	case *pb.Call_Forward:
		response := c.host.Serve(ctx, fleet.Request{Method: q.Forward.Method, URI: q.Forward.Uri, Body: q.Forward.Body})
		r.Response = &pb.Response{Status: int32(response.Status), Body: response.Body}
	default:
		if !call.Probe {
			err = errors.New("the match's node does not know this request; bring all nodes to the same release")
		}
	}
	return r
}

// start answers only once the match is listed, so that every node finds it from then on.
// A party gets no ticket, and no error, if others have taken the seats first.
func (c *core) start(ctx context.Context, q *pb.Create, r *pb.Reply) error {
	options, err := unpackOptions(q)
	if err != nil {
		return err
	}
	if _, err := c.directory.held(); err != nil {
		return err
	}
	id, err := c.host.Create(q.Game, options)
	if err != nil {
		return err
	}
	var tickets uint64
	if q.Party != nil {
		if r.Ticket, err = c.ticket(id, q.Party); err == nil {
			tickets = 1
		}
	}
	if r.Matches = c.describe(id); err == nil {
		err = c.lister.flush(ctx)
	}
	if err != nil && c.host.Discard(id, tickets) && errors.Is(err, reasons.MatchFull) {
		return nil
	}
	return err
}

func (c *core) offer(q *pb.Search) (*pb.Offer, error) {
	party, err := unpackParty(q.Party)
	if err != nil {
		return nil, err
	}
	if m, own, found := c.host.Search(q.Game, q.Pool, party); found {
		return &pb.Offer{Id: m.ID, StartedNs: m.Started.UnixNano(), Own: own}, nil
	}
	return nil, nil
}

func (c *core) ticket(id string, packed *pb.Party) ([]byte, error) {
	party, err := unpackParty(packed)
	if err != nil {
		return nil, err
	}
	return c.host.Ticket(id, party)
}

func (c *core) describe(ids ...string) map[string][]byte {
	matches := map[string][]byte{}
	for _, id := range ids {
		if match := c.host.Describe(id); match != nil {
			matches[id] = match
		}
	}
	return matches
}
