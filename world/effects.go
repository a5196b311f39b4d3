package world

import (
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/report"
)

// apply carries out one effect of an actor's turn. The caller holds mu.
func (w *World) apply(e *entity, effect any) {
	switch x := effect.(type) {
	case cell.Post:
		if input, ok := x.Header.(*mailpb.Input); ok {
			w.takeInput(input)
		} else {
			w.deliver(x)
		}
	case cell.Emit:
		w.emits = append(w.emits, emit{e, x})
	case cell.Spawn:
		if child := w.spawn(x.Instance); child != nil {
			w.requestOwner(child, x.Owner)
			w.attach(child)
			child.World = child.whereabouts()
		}
	case cell.Destroy:
		w.doom(w.entities[x.Actor], reasons.Destroyed)
	case cell.SetOwner:
		w.requestOwner(e, x.Owner)
	case cell.Possess:
		w.possess(x)
	case cell.TearOff:
		e.tornOff = true
		w.touch(e)
	case cell.Watch:
		if target := w.living(x.Actor); target != nil {
			k := target.more()
			k.watchers = cell.AddWatcher(k.watchers, e.ID, func(id uint64) bool { return w.living(id) == nil })
		} else {
			w.deliver(cell.Post{To: e.ID, Header: &mailpb.Ended{Actor: x.Actor, Reason: string(reasons.NoActor)}})
		}
	case cell.Go:
		w.workers.Start(e.ID, e.Class.Name, x)
	case cell.Save:
		w.workers.Save(e.Class.Name, x)
	case cell.SetResult:
		w.desk.setResult(x.Result)
	case cell.SetJoinable:
		w.desk.shut.Store(!x.On)
	case cell.EndMatch:
		w.endMatch(report.Because(reasons.MatchEnded, x.Detail))
	case cell.Travel:
		w.travel(e, x)
	default:
		w.applyToPlayers(e, effect)
	}
}

func (w *World) applyToPlayers(e *entity, effect any) {
	switch x := effect.(type) {
	case cell.Decide:
		w.decided = append(w.decided, x)
	case cell.AddBot:
		bot := newPlayer(x.Player, x.Name, x.Data)
		w.players[bot.id], w.bots = bot, append(w.bots, bot)
	case cell.Carry:
		if w.players[x.Player] == nil && w.carryIn(x) {
			break
		}
		if p := w.playerFor(x.Player, e, "Carry"); p != nil {
			p.carry(x.Data)
		}
	case cell.Kick:
		if p := w.playerFor(x.Player, e, "Kick"); p != nil {
			w.expel(p, x.Why)
		}
	case cell.SetSpectator:
		if p := w.playerFor(x.Player, e, "SetSpectator"); p != nil {
			w.setSpectator(p, x.On)
		}
	case cell.SetViewPoint:
		if p := w.playerFor(x.Player, e, "SetViewPoint"); p != nil {
			p.fixed, p.target, w.stirred = x.Point, x.Target, true
		}
	case cell.SetGroups:
		if p := w.playerFor(x.Player, e, "SetGroups"); p != nil {
			if p.groups, p.regrouped, w.stirred = x.Groups, true, true; p.peer != nil {
				p.peer.narrowed = true // An actor that ends in this tick is no longer among the global ones.
				p.peer.regroup()
			}
		}
	}
}

func (w *World) playerFor(id uint64, by *entity, member string) *player {
	p := w.players[id]
	if p == nil {
		w.env.Report.Report(report.Error{Reason: reasons.Disconnected, Class: by.Class.Name, Member: member, Detail: "the player is not in the match"})
	}
	return p
}

// living returns an actor that has not ended, or nil.
func (w *World) living(id uint64) *entity {
	if e := w.entities[id]; e != nil && !e.ended {
		return e
	}
	return nil
}

// deliver puts mail in an actor's inbox, or tells its sender why not.
func (w *World) deliver(post cell.Post) {
	switch e := w.entities[post.To]; {
	case e == nil || e.ending:
		w.bounce(e, post, reasons.NoActor)
	case len(e.inbox) >= w.config.Limits.Mailbox && !post.Vital():
		w.bounce(e, post, reasons.MailboxFull)
	default:
		w.enqueue(e, mail{header: post.Header, payload: post.Payload})
	}
}

// bounce returns mail for an actor, which may be nil.
func (w *World) bounce(e *entity, post cell.Post, reason reasons.Reason) {
	class := ""
	if e != nil {
		class = e.Class.Name
	}
	switch x := w.env.Bounce(post, class, reason).(type) {
	case cell.Post:
		w.deliver(x)
	case cell.Emit:
		if e != nil {
			w.emits = append(w.emits, emit{e, x})
		}
	}
}
