package link

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/codec"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// tight returns the least memory that a connection can be given.
func tight() rigConfig {
	return rigConfig{limits: limits.Limits{HeldBytes: 64 << 10, StateBytes: 32 << 10, CallBytes: 32 << 10}}
}

// block returns a blank walker as an absolute block of the present tick.
func (r *rig) block(serial uint64) []byte {
	var w codec.Writer
	w.Reset(r.tick)
	w.Block(serial, &frame.State{Nums: make([]int64, r.walker.Nums), Body: r.body("")}, &frame.State{}, &frame.State{})
	return w.Bytes()
}

func TestServerRefuses(t *testing.T) {
	r := newRig(t, rigConfig{})
	order, wave := r.callBody("Order", nil), r.callBody("Wave", nil)
	input := func(frames ...[]byte) *wirepb.Packet {
		return &wirepb.Packet{Tick: 20, Inputs: []*wirepb.Input{{Channel: 1, Frames: frames}}}
	}
	for name, p := range map[string]*wirepb.Packet{
		"an ack of what was never sent": {Ack: 1000},
		"a stamp past the lead":         {Tick: 1000},
		"blocks":                        {Blocks: []byte{1}},
		"a second hello":                carrying(0, &wirepb.Item{Kind: wirepb.Kind_HELLO, Seq: 3}),
		"a channel never given":         carrying(2, &wirepb.Item{Seq: 1, Order: 1, Body: order}),
		"a close":                       carrying(1, &wirepb.Item{Kind: wirepb.Kind_CLOSE, Seq: 1}),
		"the bulk lane":                 carrying(1, &wirepb.Item{Seq: 1, Bulk: true, Order: 1, Body: order}),
		"a call to clients":             carrying(1, &wirepb.Item{Seq: 1, Order: 1, Body: r.callBody("Say", nil)}),
		"a call with no such index":     carrying(1, &wirepb.Item{Seq: 1, Order: 1, Body: marshal(&wirepb.Call{Index: 99})}),
		"a call that does not parse":    carrying(1, &wirepb.Item{Seq: 1, Order: 1, Body: []byte{0xff}}),
		"a reliable call with no seq":   carrying(1, &wirepb.Item{Order: 1, Body: order}),
		"an unreliable call with a seq": carrying(1, &wirepb.Item{Seq: 1, Order: 1, Body: wave}),
		"a question with no request":    carrying(1, &wirepb.Item{Seq: 1, Order: 1, Body: r.callBody("Echo", nil)}),
		"an unreliable piece":           carrying(1, &wirepb.Item{Order: 1, Pieces: 2, Body: wave}),
		"a piece of a whole call":       carrying(1, &wirepb.Item{Order: 1, Piece: 1, Body: wave}),
		"a piece past the last":         carrying(1, &wirepb.Item{Seq: 1, Piece: 2, Pieces: 2}),
		"too many pieces":               carrying(1, &wirepb.Item{Seq: 1, Pieces: 67}),
		"too large a piece":             carrying(1, &wirepb.Item{Seq: 1, Pieces: 2, Body: filled(limits.PieceBytes + 1)}),
		"pieces that disagree":          carrying(1, &wirepb.Item{Seq: 1, Pieces: 2}, &wirepb.Item{Seq: 1, Piece: 1, Pieces: 3}),
		"too large an input":            input(filled(limits.InputBytes + 1)),
		"too many inputs":               input(make([][]byte, inputRepeats+1)...),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, rigConfig{}).populate(1)
			r.toServer(p)
			requireFailure(t, reasons.ProtocolViolation, r.server.Failure())
			r.server.Close(nil)
			r.run(2, nil)
			requireFailure(t, reasons.ProtocolViolation, r.client.Failure())
			assert.Empty(t, r.calls)
		})
	}
}

func TestClientRefuses(t *testing.T) {
	block := newRig(t, rigConfig{}).populate(1).block(1)
	for name, p := range map[string]*wirepb.Packet{
		"an ack of what was never sent": {Ack: 1000},
		"a block with no shape":         {Blocks: []byte{0xff}},
		"a second welcome":              carrying(0, &wirepb.Item{Kind: wirepb.Kind_WELCOME, Seq: 2}),
		"a call in place of an opening": carrying(2, &wirepb.Item{Seq: 1, Order: 1}),
		"a second opening":              carrying(1, &wirepb.Item{Kind: wirepb.Kind_OPEN, Seq: 2}),
		"an opening with no state":      carrying(2, &wirepb.Item{Kind: wirepb.Kind_OPEN, Seq: 1, Body: marshal(&wirepb.Open{Actor: 2})}),
		"a serial that is in use":       carrying(2, &wirepb.Item{Kind: wirepb.Kind_OPEN, Seq: 1, Body: marshal(&wirepb.Open{Actor: 2, State: block})}),
		"a call in the bulk lane":       carrying(1, &wirepb.Item{Seq: 1, Bulk: true}),
		"an unreliable close":           carrying(1, &wirepb.Item{Kind: wirepb.Kind_CLOSE}),
		"an unknown kind":               carrying(1, &wirepb.Item{Kind: 99, Seq: 2}),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, rigConfig{}).populate(1)
			r.toClient(p)
			requireFailure(t, reasons.ProtocolViolation, r.client.Failure())
		})
	}
}

func TestServerClosesAClientThatDoesNotPace(t *testing.T) {
	for limit, next := range map[string]func(r *rig, i uint64) *wirepb.Packet{
		"UpPacketsPerSecond": func(*rig, uint64) *wirepb.Packet { return &wirepb.Packet{} },
		"UpBytesPerSecond": func(r *rig, i uint64) *wirepb.Packet {
			return carrying(1, &wirepb.Item{Order: 1 + i, Body: r.callBody("Wave", filled(1000))})
		},
		"UpCallsPerSecond": func(r *rig, i uint64) *wirepb.Packet {
			var items []*wirepb.Item
			for j := range uint64(10) {
				items = append(items, &wirepb.Item{Order: 1 + 10*i + j, Body: r.callBody("Wave", nil)})
			}
			return carrying(1, items...)
		},
	} {
		t.Run(limit, func(t *testing.T) {
			r := newRig(t, rigConfig{}).populate(1)
			for i := range uint64(310) {
				if r.toServer(next(r, i)); i < 95 {
					r.requireAlive()
				}
			}
			requireFailure(t, reasons.RateLimited, r.server.Failure())
			assert.Contains(t, r.server.Failure().Detail, limit)
		})
	}
}

func TestClientPacesItsCalls(t *testing.T) {
	for _, size := range []int{0, 600} {
		r := newRig(t, rigConfig{}).populate(1)
		count := 3000 - 4*size
		for range count {
			r.callUp(0, "Order", filled(size))
		}
		r.settle()
		assert.Len(t, r.calls, count)
	}
}

func TestClientPacesItsAcknowledgements(t *testing.T) {
	r := newRig(t, rigConfig{limits: limits.Limits{UpPacketsPerSecond: 20}}).populate(1)
	r.run(10*rigRate, func() { r.move(0, int64(r.tick*r.tick), 0) })
	r.settle()
}

// O11.
func TestAPeerThatNeverAcknowledgesOverflows(t *testing.T) {
	r := newRig(t, rigConfig{limits: limits.Limits{ReliableCalls: 100}}).populate(1)
	r.up.cut()
	r.run(100, func() { r.callDown(0, "Say", nil) })
	r.requireAlive()
	r.run(1, func() { r.callDown(0, "Say", nil) })
	requireFailure(t, reasons.ReliableOverflow, r.server.Failure())
	assert.Equal(t, "Say", r.server.Failure().Member)
}

func TestStateForAPeerThatNeverAcknowledgesIsBounded(t *testing.T) {
	r := newRig(t, rigConfig{}).populate(5)
	r.up.cut()
	r.run(60*rigRate, func() {
		for slot := range r.actors {
			r.move(slot, int64(r.tick), 0)
		}
		assert.LessOrEqual(t, len(r.server.ledger.records), 6*rigRate)
	})
	r.requireAlive()
	assert.Equal(t, int64(r.tick), r.events[len(r.events)-1].State.Nums[0], "absolute blocks still arrive")
}

// O10.
func TestSenderKeepsWithinTheWindow(t *testing.T) {
	r := newRig(t, tight()).populate(1)
	r.down.cut()
	r.run(1, func() { r.callDown(0, "Say", []byte("first")) })
	r.run(1, func() {
		for range 200 {
			r.callDown(0, "Say", filled(1000))
		}
	})
	most := 0
	for range 4 * rigRate {
		sent := len(r.down.sent)
		r.run(1, nil)
		for _, data := range r.down.sent[sent:] {
			var p packet
			if require.True(t, p.parse(data)); !slices.ContainsFunc(p.before, func(it item) bool { return it.seq == 2 }) {
				r.client.Receive(data, r.now)
			}
		}
		most = max(most, r.client.hold.bytes)
	}
	r.requireAlive()
	assert.Empty(t, r.heard())
	assert.Greater(t, most, 48<<10)
	r.down.mend()
	r.settle()
	assert.Len(t, r.heard(), 201)
}

// pause stalls the game and makes reliable calls, until the server waits with some of them.
func pause(t *testing.T) (r *rig, want []string) {
	r = newRig(t, tight()).populate(1)
	r.stalled = true
	r.run(60, func() {
		want = append(want, fmt.Sprintf("%1000d", r.tick))
		r.callDown(0, "Say", []byte(want[len(want)-1]))
	})
	require.True(t, r.server.peerPaused)
	require.Less(t, len(r.client.queue.events), 40)
	return r, want
}

func TestPauseHoldsReliableCallsBack(t *testing.T) {
	r, want := pause(t)
	r.run(5*rigRate, nil)
	assert.Less(t, len(r.client.queue.events), 40)
	r.stalled = false
	r.settle()
	assert.Equal(t, want, r.heard())
}

func TestPauseEndsThroughAnOutage(t *testing.T) {
	r, want := pause(t)
	r.stalled = false
	r.up.cut()
	r.run(rigRate, nil)
	r.up.mend()
	r.settle()
	assert.Equal(t, want, r.heard())
}

func TestStalledGameGetsTheNewestStateOnly(t *testing.T) {
	r := newRig(t, rigConfig{}).populate(1)
	r.stalled = true
	r.run(10*rigRate, func() {
		r.move(0, int64(r.tick), 0)
		r.callDown(0, "Spark", nil)
	})
	last := int64(r.tick)
	r.stalled = false
	r.settle()
	assert.Less(t, len(r.events), 20)
	assert.Equal(t, last, r.events[len(r.events)-1].State.Nums[0])
	assert.EqualValues(t, 10*rigRate-len(r.heard()), r.client.report.Counts()[reasons.ClientStalled])
}

func TestClientBoundsAServerThatIgnoresThePause(t *testing.T) {
	for _, kind := range []wirepb.Kind{wirepb.Kind_CALL, wirepb.Kind_STATE} {
		t.Run(kind.String(), func(t *testing.T) {
			r := newRig(t, tight()).populate(1)
			for i := range uint64(3000) {
				r.tick++
				it := &wirepb.Item{Kind: kind, Seq: 2 + i}
				if kind == wirepb.Kind_STATE {
					it.Body = r.block(1)
				}
				r.toClient(carrying(1, it))
			}
			assert.LessOrEqual(t, len(r.client.queue.events)*eventOverhead, 3*r.client.limits.HeldBytes)
			assert.False(t, r.client.received.seen(r.server.seq), "what is not kept is not acknowledged")
		})
	}
}
