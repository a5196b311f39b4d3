package world

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/report"
)

// lobby is who is on the way into the match, or out of it.
type lobby struct {
	// queue holds the connections whose login waits for the game mode. That is
	// asked about one in each round, so that it can count those before.
	queue []*peer
	// asking says that the game mode has yet to take its turn with the last one.
	asking  bool
	decided []cell.Decide
	// bots holds those who wait for a controller.
	bots []*player
	// away holds the players who may reconnect, and leavers those whose stay ends with the tick.
	away, leavers []*player
}

// ushering reports whether usher or partLeavers has anything to do.
func (w *World) ushering() bool {
	return len(w.decided)+len(w.bots)+len(w.leavers) > 0 || len(w.queue) > 0 && !w.asking
}

// usher runs before each round, and lets in whoever can come in.
func (w *World) usher() {
	if !w.ushering() || w.travelling() || w.ending.why != nil {
		return
	}
	for _, d := range w.decided {
		i := slices.IndexFunc(w.connected, func(p *peer) bool { return p.id == d.Link })
		switch {
		case i < 0 || w.connected[i].stage != asked: // It has gone meanwhile.
		case d.Refusal != nil:
			w.refuse(w.connected[i], d.Refusal)
		default:
			w.admit(w.connected[i])
		}
	}
	for _, bot := range w.bots {
		if !bot.gone {
			w.seat(bot)
		}
	}
	w.decided, w.bots = empty(w.decided), empty(w.bots)
	for len(w.queue) > 0 && !w.asking {
		p, mode := w.queue[0], w.level.mode
		if w.queue[0], w.queue = nil, w.queue[1:]; p.stage != queued {
			continue
		}
		switch full := w.room(p); {
		case full != nil:
			w.refuse(p, full)
		case mode == nil || mode.code().PreLogin == nil:
			w.admit(p)
		default:
			login := w.login(p)
			p.stage, w.asking = asked, true
			w.tell(mode, func(in *cell.Instance) { in.PreLogin(login) })
		}
	}
}

func (w *World) refuse(p *peer, why *report.Error) {
	if why.Reason == reasons.MatchFull {
		w.env.Report.Count(reasons.MatchFull)
	}
	w.hangUp(p, why)
}

// seated returns, by the id of everybody who has a seat, whether it is a
// spectator's. A deferred login holds its seats.
func (w *World) seated() map[uint64]bool {
	seats := map[uint64]bool{}
	for _, p := range w.connected {
		if p.stage == asked {
			for _, id := range p.ids {
				seats[id] = p.spectator
			}
		}
	}
	for _, p := range w.players {
		if !p.gone {
			seats[p.id] = p.spectator
		}
	}
	return seats
}

// room returns why a connection's players do not all fit, or nil. Those who are
// in the match keep the seats that they have.
func (w *World) room(p *peer) *report.Error {
	most, who := w.config.MaxPlayers, "players"
	if p.spectator {
		most, who = w.config.MaxSpectators, "spectators"
	}
	newcomers := slices.DeleteFunc(slices.Clone(p.ids), func(id uint64) bool { return w.player(id) != nil })
	if most == 0 || len(newcomers) == 0 {
		return nil
	}
	needed := len(newcomers)
	for id, spectator := range w.seated() {
		if spectator == p.spectator && !cell.IsBot(id) && !slices.Contains(newcomers, id) {
			needed++
		}
	}
	if needed <= most {
		return nil
	}
	return report.Because(reasons.MatchFull, fmt.Sprintf("the match takes %d %s", max(most, 0), who))
}

func (w *World) login(p *peer) cell.Login {
	l := cell.Login{Link: p.id, Player: cell.Player{ID: p.ids[0], Name: p.names[0], Spectator: p.spectator}}
	for seat := 1; seat < len(p.ids); seat++ {
		l.Guests = append(l.Guests, cell.Player{ID: p.ids[seat], Name: p.names[seat], Spectator: p.spectator})
	}
	if p.data != nil {
		l.Data = cell.Clone(p.data)
	}
	l.Reconnecting = w.player(p.ids[0]) != nil
	for _, id := range p.ids {
		if w.player(id) == nil {
			l.Newcomers++
		}
	}
	for id, spectator := range w.seated() {
		switch {
		case slices.Contains(p.ids, id):
		case spectator:
			l.Spectators++
		default:
			l.Players++
		}
	}
	return l
}

// carryIn keeps data for a player whose login the game mode is deciding, and reports whether there is one.
func (w *World) carryIn(x cell.Carry) (found bool) {
	for _, p := range w.connected {
		if p.stage == asked && slices.Contains(p.ids, x.Player) {
			p.carried, found = append(p.carried, x), true
		}
	}
	return found
}

// admit gives an accepted connection its players. It takes those who are in the
// match already from the connections that they had.
func (w *World) admit(p *peer) {
	why := report.Because(reasons.Replaced, "the player has connected again")
	if slices.ContainsFunc(p.ids, func(id uint64) bool {
		player := w.player(id)
		return player != nil && player.peer != nil && player.peer.id > p.id
	}) { // A later login has overtaken this one.
		w.hangUp(p, why)
		return
	}
	var replaced []*peer
	for seat, id := range p.ids {
		player := w.player(id)
		if player == nil {
			player = w.addPlayer(id, p.names[seat], p.spectator, p.data)
			for _, x := range p.carried {
				if x.Player == id {
					player.carry(x.Data)
				}
			}
		} else {
			w.desk.letGo(player.name)
		}
		if player.peer != nil {
			replaced = append(replaced, player.peer)
			player.peer.leave(why)
			w.detach(player)
			w.setAway(player, true)
		}
		w.mu.Lock()
		player.peer, player.expires, p.players = p, 0, append(p.players, player)
		w.mu.Unlock()
	}
	for _, old := range replaced {
		w.hangUp(old, why)
	}
	w.announce(p)
}

func (w *World) addPlayer(id uint64, name string, spectator bool, data proto.Message) *player {
	p := newPlayer(id, name, data)
	w.mu.Lock()
	defer w.mu.Unlock()
	p.spectator, w.players[id] = spectator, p
	return p
}

// turnAway forgets the names of a connection that never logged in.
func (w *World) turnAway(p *peer) {
	w.desk.letGo(p.names...)
	for seat, id := range p.ids {
		if w.player(id) == nil {
			w.tellLeave(cell.Player{ID: id, Name: p.names[seat], Spectator: p.spectator}, p.leaving)
		}
	}
}

// announce tells a connection which level to load. A match that has only ever
// had the one with no name has nothing to load.
func (w *World) announce(p *peer) {
	l := &w.level
	load := l.Name != "" || l.epoch > 1
	p.link.Enter(l.epoch, l.Name, load, l.gone)
	if p.stage, p.deadline = loading, w.after(w.config.Limits.Load); !load {
		w.enter(p)
	}
}

// enter brings a connection's players into the level.
func (w *World) enter(p *peer) {
	p.stage, p.deadline, p.seeing, w.stirred = present, 0, false, true
	p.regroup()
	for _, player := range p.players {
		if w.setAway(player, false); player.controller != nil || w.seat(player) {
			player.seeing, w.viewers = false, append(w.viewers, player)
		}
	}
}
