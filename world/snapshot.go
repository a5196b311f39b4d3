package world

import (
	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/frame"
)

// Snapshot is the replicated actors as one side holds them for one client. Its
// method Len counts them, and server.Diff(client) lists the differences.
type Snapshot = frame.Snapshot

// Snapshot returns what a player's client holds once all that has been
// published has reached it.
func (w *World) Snapshot(id actors.PlayerID) (Snapshot, error) {
	return fetchFor(w, id, func(p *peer) (s Snapshot) {
		for _, e := range p.slots {
			if e != nil {
				frame.Record(&s, e.ID, e.Standing(&p.feed.Viewer), frame.State{Nums: e.History.Latest(), Body: e.View(&p.feed.Viewer)})
			}
		}
		return s
	})
}
