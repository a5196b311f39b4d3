package limits

import (
	"github.com/stretchr/testify/assert"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// An abuse prepares a rogue, and returns what it does in each tick.
type abuse func(r *rogue) (each func())

// floodPackets sends so many empty packets a tick.
func floodPackets(packets int) abuse {
	return func(r *rogue) func() {
		return func() {
			for range packets {
				r.transmit(&wirepb.Packet{})
			}
		}
	}
}

// floodCalls sends so many packets a tick, each with so many calls.
func floodCalls(packets, calls int, reliable bool, args *delivery.Note) abuse {
	return func(r *rogue) func() {
		body, order := r.call("Up", args), uint64(0)
		if reliable {
			body = r.call("UpReliable", args)
		}
		return func() {
			for range packets {
				items := make([]*wirepb.Item, calls)
				for i := range items {
					order++
					if items[i] = (&wirepb.Item{Order: order, Body: body}); reliable {
						items[i].Seq = order
					}
				}
				r.send(r.channels[r.pawn], items...)
			}
		}
	}
}

// ignoreCalls acknowledges nothing, while the game makes so many reliable calls a tick.
func ignoreCalls(calls int, args *delivery.Note) abuse {
	return func(r *rogue) func() {
		r.deaf = true
		return func() {
			r.stage.on(r.pawn, func(ctx *actors.Context, p *thing) {
				for range calls {
					assert.NoError(r.stage.t, p.DownReliable(ctx, args))
				}
			})
		}
	}
}

// hoard describes reliable items that the server can never release.
type hoard struct {
	// item returns the nth, from 0.
	item func(n uint64) *wirepb.Item
	// perPacket of them share a packet.
	perPacket int
	// spread deals the packets among all of the rogue's channels, the handshake's too.
	spread bool
}

// unfinished returns all but the first piece of one message after another.
func unfinished(pieces uint64, size int) func(uint64) *wirepb.Item {
	body := make([]byte, size)
	return func(n uint64) *wirepb.Item {
		return &wirepb.Item{Seq: 3 + n/(pieces-1), Piece: uint32(1 + n%(pieces-1)), Pieces: uint32(pieces), Body: body}
	}
}

// early returns whole calls from the second on.
func early(body []byte) func(uint64) *wirepb.Item {
	return func(n uint64) *wirepb.Item { return &wirepb.Item{Seq: 2 + n, Order: 2 + n, Body: body} }
}

// sender returns a function that sends the next n items.
func (h hoard) sender(r *rogue) func(n int) {
	channels := []uint64{r.channels[r.pawn]}
	if h.spread {
		channels = []uint64{0}
		for _, c := range r.channels {
			channels = append(channels, c)
		}
	}
	var sent, packets uint64
	return func(n int) {
		for ; n > 0; n -= h.perPacket {
			items := make([]*wirepb.Item, min(n, h.perPacket))
			for i := range items {
				items[i] = h.item(sent)
				sent++
			}
			packets++
			r.send(channels[packets%uint64(len(channels))], items...)
		}
	}
}

// at returns the abuse that sends so many items a tick.
func (h hoard) at(items int) abuse {
	return func(r *rogue) func() {
		send := h.sender(r)
		return func() { send(items) }
	}
}
