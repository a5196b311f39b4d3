package link

import (
	"slices"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// takeFeed turns what the world has published into messages and work, in the
// order in which each channel is to deliver it.
func (s *Server) takeFeed() {
	f := &s.feed
	for _, o := range f.Opens {
		s.addChannel(o)
	}
	for _, closing := range f.Closes {
		s.slots[closing.Slot].more().barred = closing.Cause == wirepb.Close_IRRELEVANT
	}
	if f.Regrouped {
		for _, c := range s.slots {
			if c != nil && !c.barred() {
				s.refresh(c)
			}
		}
	}
	s.warm(f.Changes)
	// After the regrouping, so that no channel is refreshed twice.
	for _, slot := range f.Changes {
		s.change(s.slots[slot])
	}
	s.openFirst(f.First)
	s.takeCalls(false)
	for _, c := range s.demoted {
		s.demote(c)
	}
	clear(s.demoted)
	s.demoted = s.demoted[:0]
	for _, closing := range f.Closes {
		s.finishState(s.slots[closing.Slot], closing.Cause)
	}
	s.takeCalls(true)
	for _, closing := range f.Closes {
		s.closeChannel(s.slots[closing.Slot], closing.Cause)
		s.slots[closing.Slot] = nil
	}
}

func (s *Server) addChannel(o frame.Opening) {
	a := o.Actor
	c := &channel{actor: a, view: a.View(&s.feed.Viewer), epoch: a.Epoch}
	c.setStanding(a.Standing(&s.feed.Viewer))
	if old := s.closing[a.ID]; old != nil {
		old.rare.successor, c.blocked = c, true
	}
	for int(o.Slot) >= len(s.slots) {
		s.slots = append(s.slots, nil)
	}
	s.slots[o.Slot] = c
	s.markDirty(c)
}

func (s *Server) markDirty(c *channel) {
	if c.closed {
		return
	}
	if c.dirtySince == 0 {
		c.dirtySince = s.tick
	}
	if !c.listed {
		c.listed = true
		s.work = append(s.work, c)
	}
}

func (s *Server) markChanged(c *channel) {
	if s.markDirty(c); c.owedSince == 0 {
		c.owedSince = s.tick
	}
}

// change takes an actor that was published anew. What the client cannot see
// causes no block, so that not even its timing shows.
func (s *Server) change(c *channel) {
	a := c.actor
	if c.epoch != a.Epoch {
		s.refresh(c)
	}
	if a.Changed.Meets(c.view.Root.Mask) {
		s.markChanged(c)
	}
	if a.Forced == s.tick && c.dirtySince != 0 {
		c.urgent = true
	}
}

// refresh works out anew what the client sees. What it gains comes before the
// tick's calls, and what it loses after the immediate ones.
func (s *Server) refresh(c *channel) {
	old, standing := c.view, c.actor.Standing(&s.feed.Viewer)
	c.view, c.epoch = c.actor.View(&s.feed.Viewer), c.actor.Epoch
	if c.number == 0 {
		c.setStanding(standing)
		return
	}
	if !c.view.Equal(old) {
		s.markChanged(c)
	}
	var removed []uint64
	for _, p := range old.Components {
		if c.view.Component(p.ID) == nil {
			removed = append(removed, p.ID)
		}
	}
	added := len(c.view.Components) > len(old.Components)-len(removed)
	loses := c.standing().Owned && !standing.Owned
	if !loses && c.standing() != standing {
		s.amend(c, standing, old, nil)
	} else if added {
		s.amend(c, c.standing(), old, nil)
	}
	if loses || len(removed) > 0 {
		r := c.more()
		r.removed, r.before = removed, old
		s.demoted = append(s.demoted, c)
	}
}

// demote sends the amendment that follows the tick's immediate calls.
func (s *Server) demote(c *channel) {
	s.amend(c, c.actor.Standing(&s.feed.Viewer), c.rare.before, c.rare.removed)
	c.rare.before, c.rare.removed = nil, nil
}

// amend puts a change of standing or of components in the reliable order, with
// the fields that the client sees now and did not in the view before.
func (s *Server) amend(c *channel, standing frame.Standing, before *frame.Body, removed []uint64) {
	revealed := &frame.Body{Root: c.view.Root}
	revealed.Root.Mask = revealed.Root.Mask.Minus(before.Root.Mask)
	for _, p := range c.view.Components {
		if old := before.Component(p.ID); old != nil {
			p.Mask = p.Mask.Minus(old.Mask)
		} else if rival := before.Find(p.Class, p.Key); rival != nil && !slices.Contains(removed, rival.ID) {
			continue // It must not arrive before the one whose key it takes has gone.
		} else {
			p.Mask = p.Mask.Union(p.OnArrival())
		}
		if !p.Mask.Empty() || before.Component(p.ID) == nil {
			revealed.Components = append(revealed.Components, p)
		}
	}
	m := &message{head: head{kind: wirepb.Kind_AMEND}}
	amendment := &wirepb.Amend{Standing: standingToWire(standing), Removed: removed}
	if !revealed.Root.Mask.Empty() || len(revealed.Components) > 0 {
		amendment.Revealed = s.encode(m, c, revealed, frame.State{})
	}
	m.body = marshal(amendment)
	c.setStanding(standing)
	s.enqueue(c.messages(), m, true)
	s.markDirty(c) // The client ignores blocks from before an amendment.
}

// encode returns a stream of one block, for a message.
func (s *Server) encode(m *message, c *channel, body *frame.Body, base frame.State) []byte {
	return slices.Clone(s.encodeInPlace(m, c, body, base))
}

// encodeInPlace is encode, with a result that lasts until the next block.
func (s *Server) encodeInPlace(m *message, c *channel, body *frame.Body, base frame.State) []byte {
	cur := frame.State{Tick: s.tick, Nums: c.actor.History.Latest(), Body: body}
	if c.barred() {
		cur.Nums = c.actor.History.At(s.tick-1, nil) // Those that go with its view.
	}
	s.blocks.Reset(s.tick)
	s.blocks.Block(c.actor.Serial, &cur, &base, &frame.State{})
	if s.probe != nil {
		m.cargo = properties(m.cargo, c.actor.ID, &cur, &base)
	}
	return s.blocks.Bytes()
}

// replace brings a component ahead of a call on it, if it takes the key of
// another. The tick's other removals still follow its immediate calls.
func (s *Server) replace(c *channel, id uint64) {
	r := c.rare
	if r == nil || r.before == nil || id == 0 || c.view.Component(id) == nil {
		return
	}
	p := c.view.Component(id)
	if rival := r.before.Find(p.Class, p.Key); rival != nil {
		if i := slices.Index(r.removed, rival.ID); i >= 0 {
			r.removed = slices.Delete(r.removed, i, i+1)
			s.amend(c, c.standing(), r.before, []uint64{rival.ID})
		}
	}
}

func (s *Server) takeCalls(queued bool) {
	for _, d := range s.feed.Calls {
		c, call := s.slots[d.Slot], d.Message.Call
		if (call.Queued && d.Message.Kind == wirepb.Kind_CALL) != queued {
			continue
		}
		if c.number == 0 && !call.Reliable && c.dirtySince != s.tick {
			s.report.Miss(reasons.NoActor, call.Class.Name, call.Name)
			continue
		}
		if c.number == 0 {
			s.enqueueOpening(c)
		}
		s.replace(c, d.Message.Component)
		c.urgent = c.urgent || queued && c.dirtySince != 0
		if queued && call.Reliable && !c.arrived && c.owedSince != 0 && (!s.due(c) || c.opening().pieces > 1) {
			// No block can go ahead of it yet, and none would once the actor has ended.
			m := &message{head: head{kind: wirepb.Kind_STATE}}
			m.body = s.encode(m, c, c.view, frame.State{})
			c.sent(s.tick)
			s.enqueue(c.messages(), m, true)
		}
		s.enqueueCall(c.messages(), d.Message.Kind, call, d.Message.Body, d.Message.Size)
	}
}

// finishState sends, in the reliable order, the last state of an actor that ends.
func (s *Server) finishState(c *channel, cause wirepb.Close_Cause) {
	switch {
	case cause == wirepb.Close_IRRELEVANT:
	case c.number == 0:
		// An actor that waited for the budget need not arrive just to go.
		if c.dirtySince == s.tick || cause == wirepb.Close_TORN_OFF {
			s.enqueueOpening(c)
		}
	case c.dirtySince != 0 || c.sentTick > c.baseTick:
		m := &message{head: head{kind: wirepb.Kind_STATE}}
		m.body = s.encode(m, c, c.view, c.state(c.base(), maxUnacked+2, nil))
		s.enqueue(c.messages(), m, true)
	}
}

func (s *Server) closeChannel(c *channel, cause wirepb.Close_Cause) {
	c.closed, c.dirtySince = true, 0
	if c.number == 0 {
		return
	}
	if c.more().cause = cause; !c.arrived {
		s.backlog.arriving -= c.opening().cost
	}
	s.closing[c.actor.ID] = c
	m := c.newMessage(wirepb.Kind_CLOSE)
	m.body = appendUint(nil, closeCause, uint64(cause))
	s.enqueue(c.stream, m, true)
	c.letGo()
}

// retire forgets a channel that the client has closed, and lets its successor open.
func (s *Server) retire(c *channel) {
	s.abandon(c.stream, c.actor.Class.Name)
	delete(s.byNumber, c.number)
	if s.closing[c.actor.ID] == c {
		delete(s.closing, c.actor.ID)
	}
	if next := c.rare.successor; next != nil {
		next.blocked = false
	}
}

func standingToWire(s frame.Standing) *wirepb.Standing {
	if s == (frame.Standing{}) {
		return nil
	}
	return &wirepb.Standing{Owner: s.Owner, Owned: s.Owned, Autonomous: s.Autonomous, Seat: s.Seat}
}

func standingFromWire(w *wirepb.Standing) frame.Standing {
	return frame.Standing{Owner: w.GetOwner(), Owned: w.GetOwned(), Autonomous: w.GetAutonomous(), Seat: w.GetSeat()}
}
