package link

import (
	"cmp"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// entry is what a client knows of its way into the present level.
type entry struct {
	// epoch is that of the last level that the game was told of, or 0 before the login is accepted.
	epoch uint64
	// coming is a level whose destroyed keys have not all come, and gone those that have.
	coming *wirepb.Enter
	gone   []string
	// keys counts those of the present level.
	keys int
	// first is the last of the channels that begin before all others. Every
	// channel up to opened has opened.
	first, opened uint64
	// movedAt is when the client last waited for none of these, or got further.
	movedAt time.Time
}

// Admitted reports whether the server has accepted the client's login.
func (c *Client) Admitted() bool { return c.entry.epoch != 0 }

// Loaded tells the server that the game has loaded a level.
func (c *Client) Loaded(epoch uint64) {
	c.say(wirepb.Kind_LOADED, marshal(&wirepb.Loaded{Epoch: epoch}))
}

// takeNews takes a message of channel 0 that follows the handshake.
func (c *Client) takeNews(h *head, body []byte) *report.Error {
	e := &c.entry
	var enter wirepb.Enter
	var gone wirepb.Gone
	switch {
	case h.kind == wirepb.Kind_ENTER && proto.Unmarshal(body, &enter) == nil && enter.Epoch > max(e.epoch, e.coming.GetEpoch()):
		if e.epoch != 0 && len(c.bySerial) > 0 {
			return violation("a level begins before the last one's channels have closed")
		}
		e.coming, e.gone, e.keys = &enter, nil, 0
	case h.kind == wirepb.Kind_GONE && proto.Unmarshal(body, &gone) == nil && (e.coming != nil || e.epoch != 0):
		e.gone, e.keys = append(e.gone, gone.Keys...), e.keys+len(gone.Keys)
	default:
		return violation("the news of a level is out of order")
	}
	long := func(key string) bool { return len(key) > limits.KeyBytes }
	if max(uint64(e.keys), enter.Gone) > uint64(c.limits.Actors) || long(enter.Level) || slices.ContainsFunc(gone.Keys, long) {
		return violation("a level has too many keys, or too long a key or name")
	}
	e.movedAt = c.now
	event := Event{Kind: wirepb.Kind_GONE, Detail: &Detail{Gone: e.gone, Level: e.coming}}
	if e.coming != nil {
		if uint64(len(e.gone)) < e.coming.Gone {
			return nil
		}
		event.Kind, e.epoch = wirepb.Kind_ENTER, e.coming.Epoch
		c.queue.bytes, c.queue.keyBytes = c.queue.bytes+c.queue.keyBytes, 0
		for _, key := range e.gone {
			c.queue.keyBytes += len(key)
		}
	}
	e.coming, e.gone = nil, nil
	c.pushReliable(event, len(body))
	return nil
}

// awaitsFirst reports whether a channel that begins first has yet to open, or its level to come.
func (c *Client) awaitsFirst() bool {
	e := &c.entry
	for ; e.opened < e.first; e.opened, e.movedAt = e.opened+1, c.now {
		if ch := c.byNumber[e.opened+1]; (ch == nil || ch.Class == nil) && !c.closed.has(e.opened+1) {
			return true
		}
	}
	return e.first != 0 && !c.Admitted()
}

// overdue returns a timeout if the server has announced something and not sent it.
func (c *Client) overdue(now time.Time) *report.Error {
	if e := &c.entry; e.coming == nil && !c.awaitsFirst() {
		e.movedAt = now
	} else if now.Sub(e.movedAt) > c.limits.Load {
		return report.Because(reasons.Timeout, "the server has not sent the level, its keys or its first actors")
	}
	return nil
}

// gated reports whether the events wait for the channels that begin first. Once
// those have opened, it puts their openings ahead.
func (c *Client) gated() bool {
	e := &c.entry
	if e.first == 0 {
		return false
	}
	if c.awaitsFirst() {
		return true
	}
	// Nothing of an earlier level is in the queue, as the game has loaded this one since.
	rank := func(event Event) uint64 {
		switch {
		case event.Kind == wirepb.Kind_ENTER && !event.Detail.Level.Load:
			return 0
		case event.Kind == wirepb.Kind_OPEN && event.Channel.stream.number <= e.first:
			return event.Channel.stream.number
		}
		return math.MaxUint64
	}
	slices.SortStableFunc(c.queue.events, func(a, b Event) int { return cmp.Compare(rank(a), rank(b)) })
	e.first = 0
	return false
}
