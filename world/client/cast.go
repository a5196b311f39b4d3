package client

import (
	"maps"
	"slices"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/report"
)

// localIDs starts the ids of what a client spawns, above all of the server's.
const localIDs = 3 << 51

// actor is one actor on the client.
type actor struct {
	*cell.Instance
	// channel is nil if the client has authority. owner counts only then.
	channel  *link.Channel
	owner    uint64
	watchers []uint64
	// waiting counts its mail.
	waiting                 int
	active, attached, ended bool
	// lasting says that it outlasts levels, vital that the client ends with it,
	// and foreseen that it has replaced a stand-in.
	lasting, vital, foreseen bool
	motion
}

func (a *actor) wantsTurns() bool {
	out := a.Outcome()
	return !a.ended && (out.Ticks || out.PostTicks || out.NextTimer != 0)
}

// cast is the client's actors, and the mail between them.
type cast struct {
	actors map[uint64]*actor
	// director runs the functions given to Do. It and instance may be nil.
	director, instance *actor
	steppers           []stepper
	lastID             uint64
	seats              []seat
	// clearing is why all actors are ending, if they are.
	clearing reasons.Reason
	// foreseen holds the recent spawns of the pawns' steps, and delayed the events
	// that wait for the interpolated timeline.
	foreseen []*foresight
	delayed  []link.Event
	// switched holds the pawns that this update has begun or ceased to predict, with where each was shown.
	switched map[*actor]pose
	// active holds those that tick or have timers, in the order that they began to.
	active []*actor
	// attached holds those with a parent.
	attached map[uint64]*actor
	// referrers counts, by target and then by holder, the notifying references.
	referrers map[uint64]map[uint64]int
	// mail waits for the next round.
	mail []cell.Post

	workers *cell.Workers
	results results

	firstTurn, laterTurn mailpb.Turn
	postTick             mailpb.PostTick
}

func (c *cast) init() {
	c.actors, c.attached, c.referrers = map[uint64]*actor{}, map[uint64]*actor{}, map[uint64]map[uint64]int{}
	c.switched, c.firstTurn.First = map[*actor]pose{}, true
}

func (c *cast) newID() uint64 {
	c.lastID++
	return localIDs + c.lastID
}

func (c *cast) add(in *cell.Instance) *actor {
	a := &actor{Instance: in}
	c.actors[in.ID()] = a
	return a
}

// run runs fn as a turn of an actor.
func (c *Client) run(a *actor, fn func(*cell.Instance)) {
	a.SetTick(c.tick)
	a.Run(fn)
	c.finishTurn(a, &c.laterTurn)
}

// take handles mail as a turn of an actor.
func (c *Client) take(a *actor, mail cell.Post) {
	a.SetTick(c.tick)
	if a.Handle(mail.Header); mail.Payload != nil {
		a.Handle(mail.Payload)
	}
	c.finishTurn(a, &c.laterTurn)
}

func (c *Client) finishTurn(a *actor, turn *mailpb.Turn) {
	a.Handle(turn)
	out := a.Outcome()
	for _, effect := range out.Effects {
		c.apply(a, effect)
	}
	a.Committed()
	if attached := a.Parent() != 0; attached && !a.attached {
		a.attached, c.attached[a.ID()] = true, a
	} else if !attached && a.attached {
		a.attached = false
		delete(c.attached, a.ID())
	}
	if !a.active && a.wantsTurns() {
		a.active, c.active = true, append(c.active, a)
	}
	if out.Ended != "" && !a.ended {
		c.bury(a, out.Ended)
	}
}

// apply carries out an effect. Those that only the server may have were refused
// when they were made.
func (c *Client) apply(a *actor, effect any) {
	switch x := effect.(type) {
	case cell.Post:
		c.post(x)
	case cell.Spawn:
		c.spawn(x)
	case cell.Loaded:
		c.loaded(x)
	case cell.Destroy:
		c.post(cell.Post{To: x.Actor, Header: &mailpb.End{Reason: string(reasons.Destroyed)}})
	case cell.SetOwner:
		a.owner = x.Owner
	case cell.Watch:
		if target := c.actors[x.Actor]; target != nil {
			target.watchers = cell.AddWatcher(target.watchers, a.ID(), func(id uint64) bool { return c.actors[id] == nil })
		} else {
			c.post(cell.Post{To: a.ID(), Header: &mailpb.Ended{Actor: x.Actor, Reason: string(reasons.NoActor)}})
		}
	case cell.Save:
		c.workers.Save(a.Class().Name, x)
	case cell.Go:
		c.workers.Start(a.ID(), a.Class().Name, x)
	}
}

func (c *Client) spawn(x cell.Spawn) {
	switch in, class := x.Instance, x.Instance.Class(); {
	case c.err != nil:
		c.env.Report.Drop(reasons.Disconnected, class.Name, "Spawn")
	case c.clearing != "":
		c.env.Report.Miss(c.clearing, class.Name, "Spawn")
	case len(c.actors) >= c.env.Limits.Actors:
		c.env.Report.Drop(reasons.TooManyActors, class.Name, "Spawn")
	default:
		c.add(in).owner = x.Owner
		c.post(cell.Post{To: in.ID(), Header: &mailpb.Begin{}})
		if origin := in.Provenance().Origin; origin.Number != 0 {
			c.foreseen = append(c.foreseen, &foresight{Origin: origin, class: class, rank: x.Rank, id: in.ID()})
		}
	}
}

func (c *Client) post(mail cell.Post) {
	switch a := c.actors[mail.To]; {
	case a == nil:
		c.bounce(mail, "", reasons.NoActor)
	case a.waiting >= c.env.Limits.Mailbox && !mail.Vital():
		c.bounce(mail, a.Class().Name, reasons.MailboxFull)
	default:
		a.waiting++
		c.mail = append(c.mail, mail)
	}
}

func (c *Client) bounce(mail cell.Post, class string, reason reasons.Reason) {
	if back, ok := c.env.Bounce(mail, class, reason).(cell.Post); ok {
		c.post(back)
	}
}

// settle delivers the mail between the client's actors, in a bounded number of rounds.
func (c *Client) settle() {
	for round := 0; len(c.mail) > 0 && round < c.env.Limits.Rounds; round++ {
		mail := c.mail
		c.mail = nil
		for _, m := range mail {
			if a := c.actors[m.To]; a != nil {
				a.waiting = max(a.waiting-1, 0)
				c.take(a, m)
			} else {
				c.bounce(m, "", reasons.NoActor)
			}
		}
	}
}

func (c *Client) bury(a *actor, why reasons.Reason) {
	id, at := a.ID(), a.WorldTransform()
	a.ended = true
	c.noteStanding(a, frame.Standing{})
	c.forgetForeseen(a)
	if hold(&c.level.state, id, false); a.Provenance().Key != "" {
		delete(c.level.placed, a.Provenance().Key)
	}
	if a.vital && c.err == nil {
		c.abort(&report.Error{Reason: why, Class: a.Class().Name})
	}
	delete(c.actors, id)
	delete(c.attached, id)
	for _, watcher := range a.watchers {
		c.post(cell.Post{To: watcher, Header: &mailpb.Ended{Actor: id, Reason: string(why)}})
	}
	for _, child := range c.attached {
		if child.Parent() == id {
			child.LoseParent(at)
		}
	}
	c.renotify(id)
}

// renotify runs OnRep for the references to an actor that has arrived or left.
func (c *Client) renotify(target uint64) {
	if len(c.referrers[target]) == 0 {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(c.referrers[target])) {
		if a := c.actors[id]; a != nil && id != target {
			c.run(a, func(in *cell.Instance) { in.Renotify(target) })
		}
	}
}
