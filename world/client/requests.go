package client

import (
	"slices"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// requests is the calls that await the server's reply.
type requests struct {
	lastRequest uint64
	pending     []pending // Oldest first.
}

type pending struct {
	number, expires uint64
	channel         *link.Channel
	asker           cell.Request
}

// takeReply gives the asker its answer at once, so that it keeps its place among the channel's calls.
func (c *Client) takeReply(m *wirepb.Reply) {
	i := slices.IndexFunc(c.pending, func(p pending) bool { return p.number == m.Request })
	if i < 0 {
		c.env.Report.Drop(reasons.AlreadyAnswered, "", "Reply")
		return
	}
	asker := c.pending[i].asker
	c.pending = slices.Delete(c.pending, i, i+1)
	answer := asker.Failure(reasons.Reason(report.Clip(m.Reason)), report.Clip(m.Detail))
	if m.Reason == "" {
		answer = asker.Failure(reasons.BadValue, "the reply does not parse")
		if reply, err := c.env.Game.DecodeReply(asker.Call, m.Result); err == nil {
			answer = asker.Success(reply)
		}
	}
	c.answer(answer)
}

func (c *Client) answer(answer cell.Post) {
	if a := c.actors[answer.To]; a != nil {
		c.take(a, answer)
	} else {
		c.bounce(answer, "", reasons.NoActor)
	}
}

// failRequests answers the calls on a channel that has ended, or with nil on all.
func (c *Client) failRequests(ch *link.Channel, reason reasons.Reason) {
	var failed []cell.Request
	c.pending = slices.DeleteFunc(c.pending, func(p pending) bool {
		if ch != nil && p.channel != ch {
			return false
		}
		failed = append(failed, p.asker)
		return true
	})
	for _, asker := range failed {
		c.answer(asker.Failure(reason, ""))
	}
}

// expireRequests forgets the calls whose askers have given up.
func (c *Client) expireRequests() {
	for len(c.pending) > 0 && c.pending[0].expires < c.tick {
		c.pending = c.pending[1:]
	}
}
