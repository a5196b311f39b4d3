package link

import (
	"cmp"
	"math"
	"slices"

	"github.com/troupe-net/troupe/internal/frame"
)

const (
	// halfPriority is the distance, in metres, at which an actor's priority halves.
	halfPriority = 50
	// The guesses at the size of an opening beyond its blobs, and of a first block.
	openingBytes, blockBytes = 40, 6
)

// sendState sends the openings and blocks that are due, or if they do not all
// fit the budget, the most pressing ones.
func (s *Server) sendState() {
	if len(s.work) == 0 {
		return
	}
	ready, wanted, sorted, openings := s.takeReady()
	defer clear(ready)
	if wanted > s.budget.left {
		n := s.choose(ready)
		s.relist(ready[n:])
		ready, sorted = ready[:n], false
	}
	if !sorted {
		slices.SortFunc(ready, func(a, b *channel) int { return cmp.Compare(a.actor.Serial, b.actor.Serial) })
	}
	if openings {
		ready = s.sendOpenings(ready)
	}
	if len(ready) > 0 && !s.sendBlocks(ready) {
		s.relist(ready)
	}
}

// takeReady takes out of the work the channels whose state could go now. It is
// one pass, because this runs for every actor that every client sees change.
func (s *Server) takeReady() (ready []*channel, bytes float64, sorted, openings bool) {
	work, last := s.work, uint64(0)
	ready, s.work, sorted = s.ready[:0], work[:0], true
	for _, c := range work {
		if c.listed = c.dirtySince != 0 && !s.due(c); c.listed {
			s.work = append(s.work, c)
		} else if c.dirtySince != 0 {
			ready = append(ready, c)
			bytes += c.estimate()
			sorted, last = sorted && last <= c.actor.Serial, c.actor.Serial
			openings = openings || c.number == 0
		}
	}
	clear(work[len(s.work):])
	s.ready = ready
	return ready, bytes, sorted, openings
}

// relist returns to the work the channels whose state has not gone.
func (s *Server) relist(channels []*channel) {
	for _, c := range channels {
		if c.dirtySince != 0 {
			s.markDirty(c)
		}
	}
}

// due reports whether a channel's state could go now.
func (s *Server) due(c *channel) bool {
	if c.number == 0 {
		// Openings wait, unencoded, while the client is behind with the last ones.
		return !c.blocked && !s.peerPaused && s.backlog.total < s.limits.HeldBytes/2
	}
	if !c.arrived {
		// Behind a split opening, blocks go only when forced, and few: too many
		// would leave no baseline, and the whole state would go again.
		opening := c.opening()
		if opening.sent < opening.pieces || opening.pieces > 1 && (!c.urgent || c.count > maxUnacked/2) {
			return false
		}
	}
	return c.sentTick != s.tick && !c.splitting() && (c.urgent || c.retry || s.tick >= c.sentTick+uint64(c.actor.Interval))
}

// estimate returns about how many bytes the channel's next state takes.
func (c *channel) estimate() float64 {
	switch {
	case c.number == 0:
		return float64(openingBytes + visibleBytes(c.view))
	case c.bits == 0:
		return blockBytes
	}
	return float64(c.bits) / 8
}

func visibleBytes(b *frame.Body) (n int) {
	count := func(p *frame.Part) {
		for i, blob := range p.Blobs {
			if p.Mask.Has(p.Class.Nums + i) {
				n += len(blob)
			}
		}
	}
	count(&b.Root)
	for i := range b.Components {
		count(&b.Components[i])
	}
	return n
}

// choose sorts channels by priority times the time waited, nearer first, and
// returns how many fit the budget. Every score grows while it waits, so none starves.
func (s *Server) choose(ready []*channel) int {
	if s.budget.left <= 0 {
		return 0
	}
	ranks := s.ranks[:0]
	for _, c := range ready {
		ranks = append(ranks, rank{s.score(c), c.actor.Serial, c})
	}
	slices.SortFunc(ranks, func(a, b rank) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Compare(a.serial, b.serial)
	})
	for i, r := range ranks {
		ready[i] = r.channel
	}
	clear(ranks)
	s.ranks = ranks
	left := s.budget.left
	for i, c := range ready {
		if left -= c.estimate(); left <= 0 {
			return i + 1
		}
	}
	return len(ready)
}

// rank is a channel with what orders it.
type rank struct {
	score   float32
	serial  uint64
	channel *channel
}

func (s *Server) score(c *channel) float32 {
	a, standing := c.actor, c.standing()
	if c.number == 0 && standing.Autonomous {
		return math.MaxFloat32 // A player can do nothing without its pawn.
	}
	score := a.Priority * float64(s.tick-c.dirtySince+1)
	if !standing.Owned {
		nearest := math.Inf(1)
		for _, point := range s.feed.Points {
			nearest = min(nearest, a.World.Position.DistanceSquared(point))
		}
		score /= 1 + min(math.Sqrt(nearest)/halfPriority, 7)
	}
	if c.urgent {
		score *= 8
	}
	return float32(score)
}

// sendOpenings sends those of the channels that have had none, and returns the others.
func (s *Server) sendOpenings(ready []*channel) []*channel {
	return slices.DeleteFunc(ready, func(c *channel) bool {
		if c.number != 0 {
			return false
		}
		if !s.due(c) {
			s.markDirty(c)
			return true
		}
		s.enqueueOpening(c)
		// A large one leaves room for blocks, and goes on with the calls.
		during := behind
		if c.stream.lanes[0].waiting[0].pieces > 1 {
			during = beside
		}
		s.drainLane(&c.stream.lanes[0], during)
		return true
	})
}
