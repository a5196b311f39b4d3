package world

import (
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// audience is the world's players, and what decides which actors they have.
type audience struct {
	// connected holds the open connections, oldest first, and viewers the players
	// of those that are present.
	connected []*peer
	viewers   []*player
	// stirred says that a player's view point, groups or connection were changed.
	stirred bool

	// global holds the actors that a newcomer may have wherever it stands.
	global []*entity
	judges []*entity
	// restated is to be tested against every viewer.
	restated  []*entity
	lingering agenda
}

// sight is a channel, as the world knows it.
type sight struct {
	peer *peer
	// link is the peer's id.
	link uint64
	slot int32
	// leaveAt is the tick at which it closes, if the actor is out of range.
	leaveAt uint64
}

// sightOf returns the index of the actor's channel on a connection, or -1.
func (e *entity) sightOf(link uint64) int {
	for i := range e.sights {
		if e.sights[i].link == link {
			return i
		}
	}
	return -1
}

// recheck opens or closes a connection's channel for an actor, and for those that
// share its relevancy.
func (w *World) recheck(e *entity, p *peer, depth int) {
	v, by, _ := e.testAll(p)
	switch i := e.sightOf(p.id); {
	case i < 0:
		if v.relevant() && w.ending.why == nil {
			e.sights = append(e.sights, sight{peer: p, link: p.id, slot: p.open(e)})
		}
	case v.relevant() || v >= outOfRange && by.settings.Dormant:
		e.sights[i].leaveAt = 0
	case v < outOfRange || by.settings.Linger == 0:
		w.close(e, i, wirepb.Close_IRRELEVANT)
	case e.sights[i].leaveAt == 0:
		e.sights[i].leaveAt = w.tick + limits.TicksIn(by.settings.Linger, w.config.TickRate)
		w.lingering.add(appointment{e.sights[i].leaveAt, e.ID, p.id})
	}
	if e.kin == nil || depth == 2*limits.Chain {
		return
	}
	for _, list := range [...][]*entity{e.kin.owned, e.kin.children} {
		for _, follower := range list {
			// One that is both owned and attached is reached by way of its owner.
			if follower.source() == e && (follower.owner != e || &list[0] == &e.kin.owned[0]) {
				w.recheck(follower, p, depth+1)
			}
		}
	}
}

func (w *World) close(e *entity, i int, cause wirepb.Close_Cause) {
	s := e.sights[i]
	s.peer.feed.Closes = append(s.peer.feed.Closes, frame.Closing{Slot: s.slot, Cause: cause})
	e.dropSight(i)
}

func (e *entity) dropSight(i int) {
	last := len(e.sights) - 1
	e.sights[i], e.sights[last] = e.sights[last], sight{}
	e.sights = e.sights[:last]
}

func (w *World) closeAll(e *entity, cause wirepb.Close_Cause) {
	for len(e.sights) > 0 {
		w.close(e, len(e.sights)-1, cause)
	}
}

// relevancy brings each player's set of actors up to date. It looks only at
// the pairs of which something has changed.
func (w *World) relevancy() {
	w.moveViewers()
	for _, p := range w.viewers {
		recheck := func(e *entity) { w.recheck(e, p.peer, 0) }
		if p.seeing {
			w.space.Look(&p.eye, p.point, recheck)
		} else {
			w.introduce(p, recheck)
		}
		if p.regrouped && p.seeing {
			for _, e := range w.global {
				recheck(e)
			}
		}
		p.was, p.seeing, p.regrouped = p.point, true, false
	}
	for _, e := range w.restated {
		for _, p := range w.connected {
			if p.stage == present {
				w.recheck(e, p, 0)
			}
		}
		e.restated = false
	}
	if w.stirred {
		w.reviewPeers()
	}
	for w.lingering.next() <= w.tick {
		a := w.lingering.take()
		if e := w.entities[a.actor]; e != nil {
			if i := e.sightOf(a.link); i >= 0 && e.sights[i].leaveAt == a.tick {
				w.close(e, i, wirepb.Close_IRRELEVANT)
			}
		}
	}
	w.space.EndRound()
	w.restated, w.stirred = empty(w.restated), false
}

// reviewPeers names the actors that are to begin first on each connection that
// has just entered, and takes from each other what only a departed player saw.
func (w *World) reviewPeers() {
	for _, p := range w.connected {
		if p.stage != present {
			continue
		}
		if !p.seeing {
			first := []*entity{w.level.state}
			for _, player := range p.players {
				first = append(first, player.state, player.controller)
			}
			for _, e := range first {
				if e != nil && e.sightOf(p.id) >= 0 {
					p.feed.First = append(p.feed.First, e.sights[e.sightOf(p.id)].slot)
				}
			}
		}
		for i := 0; p.narrowed && i < len(p.slots); i++ {
			if e := p.slots[i]; e != nil && e.sightOf(p.id) >= 0 {
				w.recheck(e, p, 0)
			}
		}
		p.seeing, p.narrowed = true, false
	}
}

// moveViewers finds each player's view point for this tick.
func (w *World) moveViewers() {
	for _, p := range w.connected {
		p.feed.Points = p.feed.Points[:0]
	}
	for _, p := range w.viewers {
		switch c := p.controller; {
		case p.fixed != nil:
			p.point = *p.fixed
		case p.target != 0:
			if e := w.entities[p.target]; e != nil {
				p.point = e.World.Position
			}
		case c.pawn() != nil:
			p.point, p.embodied = c.pawn().World.Position, true
		case !p.embodied:
			p.point = c.World.Position
		}
		p.peer.feed.Points = append(p.peer.feed.Points, p.point)
	}
}

// introduce visits every actor that a newcomer may have, apart from those that
// share the relevancy of another.
func (w *World) introduce(p *player, visit func(*entity)) {
	var own func(*entity)
	own = func(e *entity) {
		if visit(e); e.kin != nil {
			for _, owned := range e.kin.owned {
				own(owned)
			}
		}
	}
	own(p.controller)
	for _, e := range w.global {
		visit(e)
	}
	w.space.Seen(p.point, visit)
	w.space.Open(&p.eye, p.point)
}
