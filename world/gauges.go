package world

// Gauges is how much a match held at the end of a recent tick.
type Gauges struct {
	Actors, Connections int
	// Mail counts what waits for actors beyond the tick, and Overrunning the actors
	// that take no turns because a callback is past its deadline.
	Mail, Overrunning int
	// ReliableBytes counts what clients have yet to acknowledge, and WaitingUpdates
	// the actors whose state waits for a client's byte budget or for its next update.
	ReliableBytes, WaitingUpdates int
	// Loss is the mean share of packets to clients that were recently lost.
	Loss float64
}

// Gauges returns how much the match holds. It does not wait for the match.
func (w *World) Gauges() Gauges {
	w.desk.mu.Lock()
	defer w.desk.mu.Unlock()
	return w.desk.gauges
}

// measure sets the gauges once a second, and before the match sleeps.
func (w *World) measure() {
	if w.measuredAt != 0 && w.tick < w.measuredAt+uint64(w.config.TickRate) && len(w.ticking) > 0 {
		return
	}
	g := Gauges{Actors: w.population, Connections: len(w.connected), Overrunning: len(w.overrun) + len(w.starved)}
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
