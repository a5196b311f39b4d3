package client

import "time"

// Stats describes a client and its present connection.
type Stats struct {
	_ [0]func() // Not comparable, so that it can gain any field.

	// RoundTrip is the smoothed round-trip time, and Loss the recent share of
	// this client's packets that were lost, from 0 to 1.
	RoundTrip time.Duration
	Loss      float64
	// BytesSent and BytesReceived count Troupe's packets, without the transport's framing.
	BytesSent, BytesReceived uint64
	// ServerTick is the newest tick that the server has been heard at, Tick the last
	// that the client has run, and ViewTick the moment at which others are shown.
	ServerTick, Tick uint64
	ViewTick         float64
	// PredictedTicks counts the steps that had input, and Corrections the server's
	// states that differed from the prediction, apart from teleports.
	PredictedTicks, Corrections uint64
	// Reconnecting says that the client has lost its connection, and is not yet back.
	Reconnecting bool
	// Settled says that the server has acknowledged every reliable call and
	// answered every prediction, and that Update has nothing to handle.
	Settled bool
}

// Stats describes the client.
func (c *Client) Stats() Stats {
	c.wire.mu.Lock()
	defer c.wire.mu.Unlock()
	core := c.wire.core
	s := core.Stats()
	heard, _, _ := core.Heard()
	return Stats{
		RoundTrip: s.RoundTrip, Loss: s.Loss, BytesSent: s.BytesSent, BytesReceived: s.BytesReceived,
		ServerTick: heard, Tick: c.tick - 1, ViewTick: c.clock.view.minus(moment{}),
		PredictedTicks: c.predictedTicks, Corrections: c.corrections,
		Reconnecting: c.err == nil && c.admitted && c.level.epoch == 0,
		Settled:      c.err != nil || core.Settled() && len(c.mail)+len(c.delayed) == 0 && !c.unconfirmed(),
	}
}
