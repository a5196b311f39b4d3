package world

import (
	"cmp"
	"slices"

	"github.com/troupe-net/troupe/internal/inspect"
	"github.com/troupe-net/troupe/internal/report"
)

// watch is what the inspector has switched on. While nobody looks, it holds nothing.
type watch struct {
	pulse inspect.Lease[inspect.Pulse]
	taps  inspect.Lease[taps]

	// The rest belongs to the world's actor. meter is that to which the connections are tapped.
	meter *inspect.Meter
	// down and up count the bytes of the connections that have closed.
	down, up uint64
}

// taps is what a close look at a match needs.
type taps struct {
	meter   *inspect.Meter
	journal *report.Journal
}

// inspector is a world as an [inspect.Match].
type inspector World

func (v *driver) Inspect() inspect.Match { return (*inspector)(v) }

func (t *watch) connected(p *peer) {
	if t.meter != nil {
		p.link.SetTap(t.meter.Open(p.id))
	}
}

func (t *watch) disconnected(p *peer) {
	s := p.link.Stats()
	if t.down, t.up = t.down+s.BytesSent, t.up+s.BytesReceived; t.meter != nil {
		p.link.SetTap(nil)
		t.meter.Close(p.id)
	}
}

func (w *World) takePulse(pulse *inspect.Pulse) {
	now, down, up := w.runtime.Now(), w.watch.down, w.watch.up
	for _, p := range w.connected {
		s := p.link.Stats()
		down, up = down+s.BytesSent, up+s.BytesReceived
	}
	pulse.Tick(now, now.Sub(w.began), down, up)
}

func (v *inspector) Pulse() []inspect.Sample {
	now := v.runtime.Now()
	return v.watch.pulse.Renew(func() *inspect.Pulse { return inspect.NewPulse(now) }, nil).Samples(now)
}

// tap connects the reporter now, and the connections before the next request is served.
func (w *World) tap(t taps) {
	w.env.Report.Keep(t.journal)
	w.desk.submit(request{inspect: func() error {
		w.watch.meter = t.meter
		for _, p := range w.connected {
			p.link.SetTap(nil)
			w.watch.connected(p)
		}
		return nil
	}})
}

func (v *inspector) Status(chosen uint64) (inspect.Status, error) {
	w := (*World)(v)
	t := w.watch.taps.Renew(func() *taps {
		t := taps{inspect.NewMeter(w.env.Game.Table().Classes, w.runtime.Now()), report.NewJournal(w.runtime.Now)}
		w.tap(t)
		return &t
	}, func() { w.tap(taps{}) })
	var s inspect.Status
	var connection uint64
	if err := w.between(func() error {
		s = inspect.Status{Tick: w.tick - 1, Players: w.somePlayers(chosen), PlayerCount: len(w.players)}
		if w.level.Level != nil { // It has none before its first tick.
			s.Level = w.level.Name
		}
		if p := w.player(chosen); p != nil && p.peer != nil {
			connection = p.peer.id
		}
		return nil
	}); err != nil {
		return inspect.Status{}, err
	}
	slices.SortFunc(s.Players, func(a, b inspect.Player) int { return cmp.Compare(a.ID, b.ID) })
	s.Players = slices.Compact(s.Players)
	if s.Traffic = t.meter.Read(connection, w.runtime.Now()); chosen != 0 && connection == 0 {
		s.Traffic.Rows = s.Traffic.Rows[:0]
	}
	s.Recent, s.Drops = t.journal.Entries(), w.Drops()
	return s, nil
}

// somePlayers describes the chosen player, those with the oldest connections, and
// if all fit, those with none. The chosen one may come twice.
func (w *World) somePlayers(chosen uint64) []inspect.Player {
	listed := []inspect.Player{}
	add := func(p *player) {
		if p != nil && !p.gone && len(listed) < inspect.MaxPlayers {
			listed = append(listed, p.inspect())
		}
	}
	add(w.player(chosen))
	for _, c := range w.connected[:min(len(w.connected), inspect.MaxPlayers)] {
		for _, p := range c.players {
			add(p)
		}
	}
	if len(w.players) < inspect.MaxPlayers {
		for _, p := range w.players {
			if p.peer == nil {
				add(p)
			}
		}
	}
	return listed
}

func (p *player) inspect() inspect.Player {
	d := p.describe()
	out := inspect.Player{ID: d.ID, Name: report.Clip(d.Name), Pawn: d.Pawn, State: "playing"}
	switch {
	case d.Bot:
		out.State = "bot"
	case p.peer == nil:
		out.State = "away"
	case p.peer.stage != present:
		out.State = "loading"
	case d.Spectator:
		out.State = "spectating"
	}
	if p.peer != nil {
		s := p.peer.link.Stats()
		out.RoundTrip, out.Loss = s.RoundTrip.Seconds()*1000, s.Loss
		out.ReliableBytes, out.WaitingUpdates = p.peer.link.Queued()
	}
	return out
}
