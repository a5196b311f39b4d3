package world

import (
	"cmp"
	"slices"

	"github.com/asynkron/protoactor-go/actor"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/cell"
	"github.com/troupe-net/troupe/connection"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/geom"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/sched"
	"github.com/troupe-net/troupe/proto/mailpb"
)

// connectionMailbox is ample for an actor that has one message at a time.
const connectionMailbox = 4

// player is one connection, and the player behind it.
type player struct {
	// was is the view point of the last tick, and point that of this one.
	was, point geom.Vec3
	// fixed is the view point that the game has set, or nil.
	fixed *geom.Vec3

	id      uint64
	name    string
	conn    *connection.Actor
	pid     *actor.PID
	mailbox sched.Mailbox
	feed    *frame.Feed

	controller *entity
	// joined says that it has a controller, seeing that its set of actors
	// exists, embodied that it has had a pawn, and closed that its connection has ended.
	joined, seeing, embodied, closed bool
	// leaving is why its connection ends with this tick.
	leaving *report.Error

	// slots holds the actors that its client has, and free the gaps among them.
	slots []*entity
	free  []int32
}

func (p *player) describe() cell.Player {
	d := cell.Player{ID: p.id, Name: p.name}
	if c := p.controller; c != nil {
		d.Controller, d.Pawn = c.ID, c.pawn.id()
	}
	return d
}

func (p *player) public() actors.Player {
	d := p.describe()
	return actors.Player{ID: actors.PlayerID(d.ID), Name: d.Name, Controller: actors.Ref(d.Controller), Pawn: actors.Ref(d.Pawn)}
}

func (p *player) leave(why *report.Error) {
	if p.leaving == nil {
		p.leaving = why
	}
}

// open gives an actor a slot, and tells the connection.
func (p *player) open(e *entity) int32 {
	slot := int32(len(p.slots))
	if n := len(p.free); n > 0 {
		slot, p.free = p.free[n-1], p.free[:n-1]
	} else {
		p.slots = append(p.slots, nil)
	}
	p.slots[slot] = e
	p.feed.Opens = append(p.feed.Opens, frame.Opening{Slot: slot, Actor: &e.Actor})
	return slot
}

// freeSlots lets later ticks reuse the slots that close in this one.
func (p *player) freeSlots() {
	for _, c := range p.feed.Closes {
		p.slots[c.Slot], p.free = nil, append(p.free, c.Slot)
	}
}

// connect gives a new connection its actor.
func (w *World) connect(a arrival) {
	p := &player{id: a.id, name: a.name, conn: connection.NewActor(&w.links, a.conn, a.id, (*shell)(w))}
	p.feed, p.pid = p.conn.Feed(), w.spawnActor(p.conn, w.laneOf(len(w.connected)), p.mailbox.Init(connectionMailbox, w.overflow))
	w.connected = append(w.connected, p)
}

// takeBatches gives the clients' calls and input to their actors.
func (w *World) takeBatches() {
	slices.SortFunc(w.batches, func(a, b *mailpb.Batch) int { return cmp.Compare(w.shuffle(a.Player), w.shuffle(b.Player)) })
	for _, b := range w.batches {
		for _, call := range b.Calls {
			w.deliver(cell.Post{To: call.Actor, Header: call})
		}
		for _, in := range b.Inputs {
			w.takeInput(in)
		}
	}
	w.batches = empty(w.batches)
}

func (w *World) takeInput(in *mailpb.Input) {
	switch e := w.entities[in.Actor]; {
	case e == nil || e.ending:
		w.env.Report.Miss(report.NoActor, "", "input")
	case e.overrun:
		w.env.Report.Drop(report.Overrun, e.Class.Name, "input")
	case e.player == nil || e.player.id != in.Player || e != e.player.controller && e.possessor == nil:
		w.env.Report.Miss(report.NotOwner, e.Class.Name, "input")
	default:
		if e.input == nil {
			e.input = &mailpb.Input{Actor: e.ID}
		}
		e.input.Player, e.input.Data = in.Player, append(e.input.Data[:0], in.Data...)
		w.enqueue(e, mail{header: e.input})
	}
}

// greetAndPart spawns a controller for each client that has finished its
// handshake, and ends that of each whose connection has failed.
func (w *World) greetAndPart() {
	for _, p := range w.connected {
		if why := p.conn.Failure(); why != nil {
			p.leave(why)
			w.doom(p.controller, why.Reason)
		} else if !p.joined && p.conn.Joined() && w.ending.why == nil {
			w.join(p)
		}
	}
}

func (w *World) join(p *player) {
	if w.population >= w.config.Limits.Actors {
		w.env.Report.Drop(report.TooManyActors, w.env.Game.Controller().Name, "Spawn")
		p.leave(report.Because(report.MatchFull, "it has as many actors as the limit Actors"))
		return
	}
	if !w.seat(p) {
		p.leave(report.Because(report.ActorPanicked, "the player's controller could not be constructed"))
		return
	}
	w.viewers = append(w.viewers, p)
	if hook := w.config.OnJoin; hook != nil {
		hook(p.public())
	}
}

func (w *World) seat(p *player) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if p.controller = w.create(w.env.Game.Controller(), nil); p.controller != nil {
		p.joined, p.controller.player, w.players[p.id] = true, p, p
	}
	return p.joined
}

// disconnectLeavers closes the connections that end with this tick.
func (w *World) disconnectLeavers() {
	w.connected = slices.DeleteFunc(w.connected, func(p *player) bool {
		if p.leave(p.conn.Failure()); p.leaving != nil {
			w.disconnect(p)
		}
		return p.closed
	})
}

func (w *World) disconnect(p *player) {
	why := p.leaving
	p.conn.Close(why)
	w.runtime.System.Root.Stop(p.pid)
	w.desk.forget(p.id)
	for _, e := range p.slots {
		if e != nil {
			e.dropSight(e.sightOf(p))
		}
	}
	for _, e := range w.judges {
		delete(e.kin.verdicts, p.id)
	}
	w.viewers = slices.DeleteFunc(w.viewers, func(q *player) bool { return q == p })
	w.doom(p.controller, why.Reason)
	w.mu.Lock()
	p.closed, p.slots, p.conn = true, nil, nil
	w.retirePlayer(p)
	w.mu.Unlock()
	w.logLeave(p, why)
	w.tellLeave(p, why)
}

// tellLeave contains the hook's panic, because it also runs while a panic ends the match.
func (w *World) tellLeave(p *player, why *report.Error) {
	if hook := w.config.OnLeave; hook != nil {
		w.env.Protect("(OnLeave)", func() { hook(p.public(), why) })
	}
}

func (w *World) logLeave(p *player, why *report.Error) {
	level := zap.WarnLevel
	switch why.Reason {
	case report.Left, report.Kicked, report.MatchEnded, report.HostStopped:
		level = zap.DebugLevel
	case report.Timeout, report.Disconnected:
		level = zap.InfoLevel
		w.env.Report.Count(why.Reason)
	case report.ReliableOverflow, report.RateLimited, report.ProtocolViolation, report.Incompatible:
		w.env.Report.Count(why.Reason) // The other faults were counted where they happened.
	}
	if entry := w.env.Report.Log().Check(level, "a connection ended"); entry != nil {
		entry.Write(zap.Uint64("player", p.id), zap.String("name", p.name), zap.String("reason", string(why.Reason)), zap.String("detail", why.Error()))
	}
}

// retirePlayer forgets a player once both connection and controller have
// ended, so that the controller's EndPlay can still ask who it was. The caller holds mu.
func (w *World) retirePlayer(p *player) {
	if p.closed && (p.controller == nil || p.controller.ended) {
		delete(w.players, p.id)
	}
}
