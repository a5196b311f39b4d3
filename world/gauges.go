package world

import "github.com/troupe-net/troupe/internal/drive"

func (v *driver) Gauges() drive.Gauges {
	v.desk.mu.Lock()
	defer v.desk.mu.Unlock()
	return v.desk.gauges
}

// measure sets the gauges once a second, and before the match sleeps.
func (w *World) measure() {
	if pulse := w.watch.pulse.Held(); pulse != nil {
		w.takePulse(pulse)
	}
	if w.measuredAt != 0 && w.tick < w.measuredAt+uint64(w.config.TickRate) && len(w.ticking) > 0 {
		return
	}
	g := drive.Gauges{Actors: w.population, Connections: len(w.connected), Overrunning: len(w.overrun) + len(w.starved)}
	for _, list := range [...][]*entity{w.woken, w.overrun, w.starved} {
		for _, e := range list {
			g.Mail += len(e.inbox)
		}
	}
	for _, p := range w.connected {
		bytes, updates := p.link.Queued()
		g.ReliableBytes, g.WaitingUpdates = g.ReliableBytes+bytes, g.WaitingUpdates+updates
		g.Loss += p.link.Stats().Loss / float64(len(w.connected))
	}
	w.measuredAt = w.tick
	w.desk.mu.Lock()
	defer w.desk.mu.Unlock()
	w.desk.gauges = g
}
