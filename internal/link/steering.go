package link

import (
	"math"
	"slices"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/report"
)

// takeInput holds a client's new frames of input until their ticks.
func (s *Server) takeInput(in *input) *report.Error {
	c := s.upstream.steered
	if c == nil || c.number != in.channel || c.closed {
		c = s.byNumber[in.channel]
		s.upstream.steered = c
	}
	if c == nil {
		s.report.Miss(reasons.NoActor, "", "input")
		return nil
	}
	if c.actor.Class.Input == nil || len(in.frames) > inputRepeats || uint64(len(in.frames)) > in.tick {
		return violation("a client sent input that its class does not take")
	}
	u, piloted := &s.upstream, s.feed.Viewer.Has(c.actor.Pilot)
	if in.check && piloted && c.actor.Class.Predicted {
		s.check(c, in.tick)
	}
	for i, data := range in.frames {
		due := in.tick - uint64(i)
		switch {
		case len(data) > limits.InputBytes:
			return violation("an input is too large")
		case !c.more().firstSight(due):
		case due < s.tick:
			s.report.Drop(reasons.InputLate, c.actor.Class.Name, "input")
		case !piloted:
			s.report.Miss(reasons.NotOwner, c.actor.Class.Name, "input")
		default:
			if len(u.spare) == 0 {
				u.spare = append(u.spare, &mailpb.Input{})
			}
			mail := u.spare[len(u.spare)-1]
			mail.Actor, mail.Player, mail.Data = c.actor.ID, c.actor.Pilot, append(mail.Data[:0], data...)
			if mail.Link, mail.View = s.id, 0; i < len(in.views) {
				mail.View = uint32(min(in.views[i], math.MaxUint32))
			}
			u.spare, u.inputs = u.spare[:len(u.spare)-1], append(u.inputs, heldInput{due, mail})
		}
	}
	return nil
}

// firstSight reports whether the input of a tick is new. Packets repeat it.
func (r *rare) firstSight(tick uint64) bool {
	if tick > r.newestInput {
		r.seenInputs <<= tick - r.newestInput
		r.newestInput = tick
	}
	bit := uint64(1) << (r.newestInput - tick)
	first := r.seenInputs&bit == 0 && bit != 0
	r.seenInputs |= bit
	return first
}

// check notes that a client has predicted a change up to a tick. It must hear
// from the server even if that has none, or it would never be corrected.
func (s *Server) check(c *channel, tick uint64) {
	r := c.more()
	if r.checkUntil == 0 {
		s.checked = append(s.checked, c)
	}
	r.checkUntil = max(r.checkUntil, tick, s.tick)
}

func (s *Server) answerChecks() {
	s.checked = slices.DeleteFunc(s.checked, func(c *channel) bool {
		s.markDirty(c)
		if c.urgent = true; c.closed || c.rare.checkUntil <= s.tick {
			c.rare.checkUntil = 0
		}
		return c.rare.checkUntil == 0
	})
}
