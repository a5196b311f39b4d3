package world

import (
	"cmp"
	"slices"

	"github.com/asynkron/protoactor-go/actor"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/sched"
)

// connectionMailbox is ample for an actor that has one message at a time.
const connectionMailbox = 4

// stage is how far a connection is on its way into the level.
type stage int

const (
	greeting stage = iota
	// queued waits for its turn with the game mode, and asked for that one's answer.
	queued
	asked
	// From loading on, it has players.
	loading
	present
	// parted has lost them, and closes with the tick.
	parted
)

// peer is one connection.
type peer struct {
	link    *connection.Actor
	pid     *actor.PID
	mailbox sched.Mailbox
	feed    *frame.Feed

	stage stage
	// seeing says that its set of actors exists, and narrowed that a player has left it.
	seeing, narrowed, closed bool
	// leaving is why it closes with this tick.
	leaving *report.Error
	// deadline is the tick at which its login or its loading times out, or 0.
	deadline uint64
	players  []*player
	// carried holds what the game has given its players before they were admitted.
	carried []cell.Carry

	// slots holds the actors that its client has, and free the gaps among them.
	slots []*entity
	free  []int32

	arrival
}

func (p *peer) leave(why *report.Error) {
	if p.leaving == nil {
		p.leaving = why
	}
}

// open gives an actor a slot, and tells the connection.
func (p *peer) open(e *entity) int32 {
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

func (p *peer) deliver(slot int32, m *frame.Message) {
	p.feed.Calls = append(p.feed.Calls, frame.Delivery{Slot: slot, Message: m})
}

// freeSlots lets later ticks reuse the slots that close in this one.
func (p *peer) freeSlots() {
	for _, c := range p.feed.Closes {
		p.slots[c.Slot], p.free = nil, append(p.free, c.Slot)
	}
}

// regroup gives the connection the groups of all its players.
func (p *peer) regroup() {
	var groups []uint64
	for _, player := range p.players {
		groups = append(groups, player.groups...)
	}
	p.feed.Viewer.Groups, p.feed.Regrouped = groups, true
}

// connect gives a new connection its actor.
func (w *World) connect(a arrival) {
	p := &peer{arrival: a, link: connection.NewActor(&w.links, a.conn, a.id, slices.Clone(a.ids), (*shell)(w))}
	p.feed, p.pid = p.link.Feed(), w.spawnActor(p.link, w.laneOf(len(w.connected)), p.mailbox.Init(&w.peerMail, p.link))
	w.connected = append(w.connected, p)
	w.watch.connected(p)
}

// takeBatches gives the clients' calls and input to their actors.
func (w *World) takeBatches() {
	slices.SortFunc(w.batches, func(a, b *mailpb.Batch) int { return cmp.Compare(w.shuffle(a.Link), w.shuffle(b.Link)) })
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
		w.env.Report.Miss(reasons.NoActor, "", "input")
	case e.overrun || e.starved:
		w.env.Report.Drop(reasons.Overrun, e.Class.Name, "input")
	case e.player == nil || e.player.gone || e.player.id != in.Player || e != e.player.controller && e.possessor() == nil:
		w.env.Report.Miss(reasons.NotOwner, e.Class.Name, "input")
	case in.Link == 0: // A bot's is not reused by its sender.
		w.enqueue(e, mail{header: in})
	default:
		if e.more().input == nil {
			e.kin.input = &mailpb.Input{Actor: e.ID}
		}
		own := e.kin.input
		own.Player, own.Link, own.View, own.Data = in.Player, in.Link, in.View, append(own.Data[:0], in.Data...)
		w.enqueue(e, mail{header: own})
	}
}

// tendPeers moves each connection on that has finished a stage, or has failed.
func (w *World) tendPeers() {
	for _, p := range w.connected {
		switch why := p.link.Failure(); {
		case why != nil:
			w.hangUp(p, why)
		case p.stage == present || w.ending.why != nil:
		case p.stage == greeting && p.link.Joined():
			p.stage, p.deadline, w.queue = queued, w.after(w.config.Limits.Reply), append(w.queue, p)
		case p.stage == loading && p.link.Loaded() == w.level.epoch && !w.travelling():
			w.enter(p)
		case p.deadline == 0 || w.tick < p.deadline:
		case p.stage == loading:
			w.hangUp(p, report.Because(reasons.Timeout, "the client did not load the level within the limit Load"))
		default:
			w.hangUp(p, report.Because(reasons.Timeout, "the game mode did not answer the login within the limit Reply"))
		}
	}
}

// hangUp takes its players from a connection, which closes with the tick.
func (w *World) hangUp(p *peer, why *report.Error) {
	if p.leave(why); p.stage == parted {
		return
	}
	if p.stage < loading {
		w.turnAway(p)
	}
	p.stage, p.deadline = parted, 0
	for len(p.players) > 0 {
		w.lose(p.players[0], p.leaving)
	}
}

// disconnectLeavers ends the stays and closes the connections that end with this tick.
func (w *World) disconnectLeavers() {
	w.partLeavers()
	w.connected = slices.DeleteFunc(w.connected, func(p *peer) bool {
		if p.leave(p.link.Failure()); p.leaving != nil {
			w.disconnect(p)
		}
		return p.closed
	})
}

func (w *World) disconnect(p *peer) {
	p.link.Close(p.leaving)
	w.watch.disconnected(p)
	w.runtime.System.Root.Stop(p.pid)
	w.desk.forget(p.id)
	for _, e := range p.slots {
		if e != nil {
			e.dropSight(e.sightOf(p.id))
		}
	}
	p.closed, p.slots = true, nil
	w.logClose(p)
	w.hangUp(p, p.leaving)
}

func (w *World) logClose(p *peer) {
	why, level := p.leaving, zap.WarnLevel
	switch why.Reason {
	case reasons.Left, reasons.Kicked, reasons.MatchEnded, reasons.MatchEmpty, reasons.HostStopped, reasons.Replaced:
		level = zap.DebugLevel
	case reasons.MatchFull:
		level = zap.InfoLevel
	case reasons.Timeout, reasons.Disconnected, reasons.Refused:
		level = zap.InfoLevel
		w.env.Report.Count(why.Reason)
	case reasons.ReliableOverflow, reasons.RateLimited, reasons.ProtocolViolation, reasons.Incompatible, reasons.LoadFailed:
		w.env.Report.Count(why.Reason) // The other faults were counted where they happened.
	}
	if entry := w.env.Report.Log().Check(level, "a connection ended"); entry != nil {
		entry.Write(zap.Uint64("player", p.ids[0]), zap.String("name", p.names[0]), zap.String("reason", string(why.Reason)), zap.String("detail", why.Error()))
	}
	if hook := w.runtime.OnClose; hook != nil {
		hook(p.conn, why)
	}
}
