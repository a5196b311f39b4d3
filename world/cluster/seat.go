package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/clusterpb"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/fleet"
)

// seeker is one request to join or create.
//
// Only a match's own node gives its seats, so nothing here can overfill one. The
// player's lock keeps two requests from seating one player in two matches. The pool's
// keeps two from each starting a match where one would do, and is taken only for that.
type seeker struct {
	*core
	create *pb.Create
	// tooMany is nil if a new match would have seats for the party.
	tooMany error
}

// JoinOrCreate implements [fleet.Cluster].
func (c *core) JoinOrCreate(ctx context.Context, game string, options fleet.Options, party drive.Party) (json.RawMessage, error) {
	game, seats, err := c.host.Check(game, options, &party)
	if err != nil {
		return nil, err
	}
	s := seeker{core: c}
	if s.create, err = packCreate(game, options); err != nil {
		return nil, err
	}
	if s.create.Party, err = packParty(party); err != nil {
		return nil, err
	}
	if seats > 0 && !party.Spectator && len(party.Names) > seats {
		s.tooMany = fleet.Errorf(reasons.MatchFull, "the party has %d players, and a match takes %d", len(party.Names), seats)
	}
	return within(ctx, c, s.seek)
}

func (s seeker) seek(ctx context.Context) (json.RawMessage, error) {
	unlock, err := s.lock(ctx, digest(s.create.Game, s.create.Pool, s.create.Party.Names[0]))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if ticket, _, err := s.join(ctx); ticket != nil || err != nil {
		return ticket, err
	}
	// Those who found no seat go on one at a time, as the first may start a match for all.
	pool := digest(s.create.Game, s.create.Pool)
	leave, err := s.gates.enter(ctx, pool)
	if err != nil {
		return nil, err
	}
	defer leave()
	if ticket, err := s.joinAny(ctx); ticket != nil || err != nil {
		return ticket, err
	} else if s.tooMany != nil {
		return nil, s.tooMany
	}
	unlockPool, err := s.lock(ctx, pool)
	if err != nil {
		return nil, err
	}
	defer unlockPool()
	for {
		if ticket, err := s.joinAny(ctx); ticket != nil || err != nil {
			return ticket, err
		}
		if r, err := s.place(ctx, s.create); r.GetTicket() != nil || err != nil {
			return r.GetTicket(), err
		}
	}
}

// joinAny returns no ticket only if no match has room.
func (s seeker) joinAny(ctx context.Context) (json.RawMessage, error) {
	for {
		if ticket, offered, err := s.join(ctx); ticket != nil || err != nil || !offered {
			return ticket, err
		}
	}
}

// join tries the best match once. With no ticket, offered says that it has just filled or gone.
func (s seeker) join(ctx context.Context) (ticket json.RawMessage, offered bool, err error) {
	node, offer, err := s.search(ctx)
	if offer == nil {
		return nil, false, err
	}
	r, err := s.link.call(ctx, node, &pb.Call{Request: &pb.Call_Admit{Admit: &pb.Admit{Id: offer.Id, Party: s.create.Party}}})
	if reason, ok := errors.AsType[reasons.Reason](err); ok && reason != reasons.Overloaded && reason != reasons.TooLarge && reason != reasons.Refused {
		return nil, true, errQueued(ctx.Err())
	}
	return r.GetTicket(), true, err
}

// search asks the nodes that have matches of the pool, and passes over those that are unreachable.
func (s seeker) search(ctx context.Context) (node string, best *pb.Offer, err error) {
	nodes, err := s.directory.nodesOf(ctx, s.create.Game, s.create.Pool)
	if err != nil {
		return "", nil, err
	}
	search := &pb.Call_Search{Search: &pb.Search{Game: s.create.Game, Pool: s.create.Pool, Party: s.create.Party}}
	replies, failures := make([]*pb.Reply, len(nodes)), make([]error, len(nodes))
	var asking sync.WaitGroup
	for i, node := range nodes {
		asking.Go(func() { replies[i], failures[i] = s.link.call(ctx, node, &pb.Call{Request: search}) })
	}
	asking.Wait()
	for i, r := range replies {
		if err := failures[i]; err != nil && (ctx.Err() != nil || !errors.Is(err, NodeUnreachable)) {
			return "", nil, err
		}
		if offer := r.GetOffer(); better(offer, best) {
			node, best = nodes[i], offer
		}
	}
	return node, best, nil
}

// better puts the player's own match first, and then the oldest. Either may be nil.
func better(a, b *pb.Offer) bool {
	if a == nil || b == nil {
		return a != nil
	}
	if a.Own != b.Own {
		return a.Own
	}
	return a.StartedNs < b.StartedNs
}
