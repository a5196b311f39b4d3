package client

import (
	"maps"
	"slices"
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// level is what the client knows of the present level.
type level struct {
	name string
	// visit counts the levels that the client was told of, on any connection, so
	// that a slow load cannot answer for a later one. epoch is the server's count.
	visit, epoch uint64
	// loading says that the server awaits the client's word.
	loading bool
	// state is the game state, or 0.
	state uint64
	// placed holds the actors that the client has by their key, and gone the keys
	// that are destroyed. untold holds those that the game has yet to hear of.
	placed map[string]uint64
	gone   map[string]bool
	untold []string
}

// begin starts what lasts as long as the client: its game instance, and an actor
// for each service that steps.
func (c *Client) begin() {
	c.begun = true
	if class := c.env.Game.Instance(); class != nil {
		var in *cell.Instance
		if !c.env.Protect(class.Name, func() { in = cell.New(&c.env, class, c.newID(), nil) }) {
			c.abort(&report.Error{Reason: reasons.ActorPanicked, Class: class.Name})
			return
		}
		c.instance = c.add(in)
		c.instance.lasting, c.instance.vital = true, true
		c.take(c.instance, cell.Post{Header: &mailpb.Begin{}})
	}
	for _, s := range c.env.Services {
		if s.Step != nil {
			a := c.addDirector()
			a.vital, c.steppers = true, append(c.steppers, stepper{a, s.Step})
		}
	}
}

// stepper is the actor in which a service steps.
type stepper struct {
	actor *actor
	step  func(*cell.Instance)
}

func (c *Client) addDirector() *actor {
	a := c.add(cell.New(&c.env, c.env.Game.Director(), c.newID(), nil))
	a.lasting = true
	return a
}

// abort ends the connection for a fault on this side. The update then ends the client.
func (c *Client) abort(why *report.Error) {
	c.wire.mu.Lock()
	defer c.wire.mu.Unlock()
	c.wire.core.Close(why)
}

// enter leaves the last level, if there was one, and loads the next.
func (c *Client) enter(m *wirepb.Enter, gone []string) {
	if c.level.epoch != 0 {
		c.clear(reasons.Travelled)
	}
	c.giveUpAt, c.admitted = time.Time{}, true
	c.level = level{name: m.Level, visit: c.level.visit + 1, epoch: m.Epoch, loading: m.Load, placed: map[string]uint64{}, gone: map[string]bool{}}
	c.noteGone(gone)
	switch {
	case !m.Load:
	case c.instance != nil && !c.instance.ended && c.instance.Class().Code().LoadLevel != nil:
		c.run(c.instance, func(in *cell.Instance) { in.LoadLevel(c.level.visit, m.Level) })
	default:
		c.loaded(cell.Loaded{Visit: c.level.visit})
	}
}

// loaded tells the server how the load went, unless the match has moved on since.
func (c *Client) loaded(result cell.Loaded) {
	if result.Visit != c.level.visit || !c.level.loading {
		return
	}
	if result.Err != nil {
		c.abort(report.Because(reasons.LoadFailed, result.Err.Error()))
		return
	}
	c.level.loading = false
	c.wire.mu.Lock()
	defer c.wire.mu.Unlock()
	c.wire.core.Loaded(c.level.epoch)
}

func (c *Client) noteGone(keys []string) {
	for _, key := range keys {
		c.level.gone[key] = true
	}
	c.level.untold = append(c.level.untold, keys...)
}

// tellGone tells the game instance of destroyed actors, once it has their level.
func (c *Client) tellGone() {
	if c.level.loading {
		return
	}
	keys := c.level.untold
	c.level.untold = nil
	for _, key := range keys {
		if a := c.instance; a != nil && !a.ended && a.Class().Code().PlacedDestroyed != nil {
			c.run(a, func(in *cell.Instance) { in.Class().Code().PlacedDestroyed(in.Behaviour(), in, key) })
		}
	}
}

// clear ends every actor but those that outlast levels. Each caller gets its answer first.
func (c *Client) clear(why reasons.Reason) {
	c.failRequests(nil, reasons.Disconnected)
	c.settle()
	clear(c.referrers)
	c.clearing, c.foreseen = why, nil
	for _, id := range slices.Sorted(maps.Keys(c.actors)) {
		if a := c.actors[id]; a != nil && !a.lasting {
			c.endNow(id, why)
		}
	}
	c.clearing = ""
}

// endNow ends an actor, if it is still there, ahead of its mail.
func (c *Client) endNow(id uint64, why reasons.Reason) {
	if a := c.actors[id]; a != nil {
		c.take(a, cell.Post{Header: &mailpb.End{Reason: string(why)}})
	}
}
