package world

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/convert"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/grid"
	"github.com/troupe-net/troupe/internal/report"
)

// player is one person's or bot's stay in the match. Actors read its identity,
// its actors, peer, away and gone, so the world holds mu to write those.
type player struct {
	// peer is nil for a bot, and while the player has no connection.
	peer *peer
	presence

	id   uint64
	name string
	// data holds the Args for its actors, one of each type.
	data []proto.Message
	// joined says that it has entered a level, and gone that its stay has ended.
	spectator, joined, away, gone bool
	// leaving is why its stay ends with this tick, and lost why it does at the tick
	// expires, unless that is 0.
	leaving, lost *report.Error
	expires       uint64
}

// presence is what a player has in one level.
type presence struct {
	// was is the view point of the last tick, and point that of this one.
	was, point geom.Vec3
	eye        grid.Eye[*entity]
	// fixed is the view point that the game has set, and target the actor that it follows.
	fixed  *geom.Vec3
	target uint64
	groups []uint64
	// regrouped says that they have changed in this tick.
	regrouped bool

	controller, state *entity
	// orphan is the pawn that its controller had when that ended.
	orphan uint64
	// seeing says that its client has what it sees, and embodied that it has had a pawn.
	seeing, embodied bool
}

func newPlayer(id uint64, name string, data proto.Message) *player {
	p := &player{id: id, name: name}
	if data != nil {
		p.carry(data)
	}
	return p
}

func (p *player) carry(data proto.Message) {
	p.data = append(slices.DeleteFunc(p.data, func(m proto.Message) bool { return proto.MessageName(m) == proto.MessageName(data) }), data)
}

func (p *player) describe() cell.Player {
	d := cell.Player{ID: p.id, Name: p.name, State: p.state.id(), Bot: cell.IsBot(p.id), Spectator: p.spectator, Away: p.away}
	if c := p.controller; c != nil {
		d.Controller, d.Pawn = c.ID, c.pawn().id()
	}
	return d
}

// player returns a player whose stay has not ended, or nil.
func (w *World) player(id uint64) *player {
	if p := w.players[id]; p != nil && !p.gone {
		return p
	}
	return nil
}

// roll returns all players, by id.
func (w *World) roll() []*player {
	return slices.SortedFunc(maps.Values(w.players), func(a, b *player) int { return cmp.Compare(a.id, b.id) })
}

// seat spawns a player's controller and state, and reports whether it could.
func (w *World) seat(p *player) bool {
	if why := w.spawnFor(p); why != nil {
		w.expel(p, why)
		return false
	}
	described := p.describe()
	if mode := w.level.mode; mode != nil && mode.code().PostLogin != nil {
		w.tell(mode, func(in *cell.Instance) { in.Class().Code().PostLogin(in.Behaviour(), in, described) })
	}
	if hook := w.runtime.OnJoin; hook != nil && !p.joined {
		hook(convert.Player(described))
	}
	p.joined = true
	return true
}

func (w *World) spawnFor(p *player) *report.Error {
	l, needed := w.level.Level, 1
	if l.PlayerState != nil {
		needed++
	}
	if w.population+needed > w.config.Limits.Actors {
		w.env.Report.Drop(reasons.TooManyActors, l.Controller.Name, "Spawn")
		return report.Because(reasons.MatchFull, "it has as many actors as the limit Actors")
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if p.controller = w.create(l.Controller, p.data...); p.controller == nil {
		return report.Because(reasons.ActorPanicked, "the player's controller could not be constructed")
	}
	if p.controller.player, p.controller.more().standsFor = p, p; l.PlayerState == nil {
		return nil
	}
	if p.state = w.create(l.PlayerState, p.data...); p.state == nil {
		return report.Because(reasons.ActorPanicked, "the player's state could not be constructed")
	}
	p.state.more().standsFor = p
	w.setOwner(p.state, p.controller)
	return nil
}

// expel ends a player's stay with this tick. What is not to be trusted again
// takes the whole connection along.
func (w *World) expel(p *player, why *report.Error) {
	all := []*player{p}
	if p.peer != nil && (why.Reason == reasons.ValidationFailed || why.Reason == reasons.ProtocolViolation) {
		p.peer.leave(why)
		all = p.peer.players
	}
	for _, p := range all {
		if p.leaving == nil {
			p.leaving, w.leavers = why, append(w.leavers, p)
		}
	}
}

// partLeavers ends the stays of those who were expelled, and the connections
// that have nobody else.
func (w *World) partLeavers() {
	for _, p := range w.leavers {
		if peer := p.peer; peer != nil && len(peer.players) == 1 {
			peer.leave(p.leaving)
		}
		w.part(p, p.leaving)
	}
	w.leavers = empty(w.leavers)
}

// lose takes its connection from a player, who may come back if it was by accident.
func (w *World) lose(p *player, why *report.Error) {
	grace := w.config.Limits.ReconnectGrace
	if !report.Accidental(why.Reason) && why.Reason != reasons.Replaced || grace < 0 || p.name == "" || p.leaving != nil || w.ending.why != nil {
		w.part(p, cmp.Or(p.leaving, why))
		return
	}
	w.detach(p)
	w.setAway(p, true)
	if p.lost, p.expires = why, w.after(grace); !slices.Contains(w.away, p) {
		w.away = append(w.away, p)
	}
}

// expire ends the stays of those who have not come back in time.
func (w *World) expire() {
	w.away = slices.DeleteFunc(w.away, func(p *player) bool {
		if p.expires != 0 && p.expires <= w.tick {
			w.part(p, p.lost)
		}
		return p.gone || p.expires == 0
	})
}

// detach takes a player from its connection, if it has one.
func (w *World) detach(p *player) {
	peer := p.peer
	if peer == nil {
		return
	}
	others := func(q *player) bool { return q == p }
	w.viewers, peer.players = slices.DeleteFunc(w.viewers, others), slices.DeleteFunc(peer.players, others)
	for _, e := range w.judges {
		delete(e.kin.verdicts, p.id)
	}
	if peer.leaving == nil {
		seats := peer.feed.Viewer.Players
		seats[slices.Index(seats, p.id)], peer.narrowed, w.stirred = frame.Vacant, true, true
		peer.regroup()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	p.peer = nil
}

// setAway tells the game when a player loses its connection, or has one again.
func (w *World) setAway(p *player, away bool) {
	if p.away == away {
		return
	}
	w.mu.Lock()
	p.away = away
	w.mu.Unlock()
	w.tellOf(p, func(c *cell.Code) cell.PlayerHook { return c.ConnectionChanged })
}

// setSpectator tells the game when a player starts or stops watching. The caller holds mu.
func (w *World) setSpectator(p *player, on bool) {
	if p.spectator == on || p.gone {
		return
	}
	if p.spectator = on; !on && !cell.IsBot(p.id) {
		w.desk.promote(p.name)
	}
	w.tellOf(p, func(c *cell.Code) cell.PlayerHook { return c.SpectatorChanged })
}

// tellOf runs a hook in a player's controller and state, and in the game mode.
func (w *World) tellOf(p *player, hookOf func(*cell.Code) cell.PlayerHook) {
	described := p.describe()
	for _, e := range [...]*entity{p.controller, p.state, w.level.mode} {
		if e != nil && !e.ending && (hookOf(e.code()) != nil || len(e.body.Components) > 0) {
			w.tell(e, func(in *cell.Instance) { in.TellOf(described, hookOf) })
		}
	}
}

// part ends a player's stay.
func (w *World) part(p *player, why *report.Error) {
	if p.gone {
		return
	}
	w.detach(p)
	described := p.describe()
	described.Pawn = cmp.Or(described.Pawn, p.orphan)
	w.logOut(logout{described, why.Reason})
	w.doom(p.controller, why.Reason)
	w.doom(p.state, why.Reason)
	if !described.Bot {
		w.desk.letGo(p.name)
	}
	w.mu.Lock()
	p.gone = true
	w.retire(p)
	w.mu.Unlock()
	w.tellLeave(described, why)
}

type logout struct {
	player cell.Player
	why    reasons.Reason
}

// logOut tells the game mode, or between levels the next one.
func (w *World) logOut(l logout) {
	switch mode := w.level.mode; {
	case w.level.ending:
		l.player.Controller, l.player.State, l.player.Pawn = 0, 0, 0
		w.level.logouts = append(w.level.logouts, l)
	case mode != nil && !mode.ending && mode.code().Logout != nil:
		w.tell(mode, func(in *cell.Instance) { in.Class().Code().Logout(in.Behaviour(), in, l.player, l.why) })
	}
}

// tellLeave contains the hook's panic, because it also runs while a panic ends the match.
func (w *World) tellLeave(p cell.Player, why *report.Error) {
	if hook := w.runtime.OnLeave; hook != nil {
		w.env.Protect("(OnLeave)", func() { hook(convert.Player(p), why) })
	}
}

// retire forgets a player once its stay and its actors have ended, so that
// their EndPlay can still ask who it was. The caller holds mu.
func (w *World) retire(p *player) {
	if p.gone && w.players[p.id] == p && (p.controller == nil || p.controller.ended) && (p.state == nil || p.state.ended) {
		delete(w.players, p.id)
	}
}

// clientOf returns the connection of a player who is in the level, or why there is none.
func (w *World) clientOf(id actors.PlayerID) (*peer, *report.Error) {
	switch p := w.player(id); {
	case p == nil:
		return nil, absent(id)
	case p.peer == nil:
		return nil, report.Because(reasons.Disconnected, fmt.Sprintf("player %d is a bot, or has lost its connection", id))
	case p.peer.stage != present || p.controller == nil:
		return nil, report.Because(reasons.NotRelevant, fmt.Sprintf("player %d is loading the level", id))
	default:
		return p.peer, nil
	}
}

func absent(id actors.PlayerID) *report.Error {
	return report.Because(reasons.Disconnected, fmt.Sprintf("player %d has not joined, or has left", id))
}
