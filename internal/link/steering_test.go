package link

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// runners returns a rig with the guest's runner on channel 1, a stranger's on 2, and a walker on 3.
func runners(t *testing.T) *rig {
	r := newRig(t, rigConfig{})
	r.run(1, func() {
		r.spawnOf(r.runner, rigGuest).Interval = 10
		r.spawnOf(r.runner, 99)
		r.spawn()
	})
	return r.populate(0)
}

func checking(tick, channel uint64, times int) *wirepb.Packet {
	return &wirepb.Packet{Tick: tick, Inputs: slices.Repeat([]*wirepb.Input{{Channel: channel, Check: true}}, times)}
}

// blockTicks returns the ticks of the blocks that the client has been given.
func (r *rig) blockTicks() (ticks []uint64) {
	for _, e := range r.events {
		if e.Kind == wirepb.Kind_STATE {
			ticks = append(ticks, e.State.Tick)
		}
	}
	return ticks
}

func consecutive(first, last uint64) (all []uint64) {
	for n := first; n <= last; n++ {
		all = append(all, n)
	}
	return all
}

func TestT5_ACheckBringsABlockInEachTickUpToItsOwn(t *testing.T) {
	r := runners(t)
	from, through := r.tick+2, r.client.Stamped()
	r.client.Check(r.channels[1])
	r.settle()
	r.run(rigRate, nil)
	assert.Equal(t, consecutive(from, through), r.blockTicks(), "although nothing has changed, and the class updates less often")
}

func TestT5_ALateCheckBringsOneBlock(t *testing.T) {
	r := runners(t)
	want := []uint64{r.tick + 1}
	r.toServer(checking(1, 1, 1))
	r.run(rigRate, nil)
	assert.Equal(t, want, r.blockTicks())
}

func TestAFloodOfChecksCostsABlockATickUntilTheLead(t *testing.T) {
	r := runners(t)
	want := consecutive(r.tick+1, r.tick+rigRate)
	for range 100 {
		r.toServer(checking(r.tick+rigRate, 1, 150))
	}
	require.Len(t, r.server.checked, 1)
	r.run(3*rigRate, nil)
	r.requireAlive()
	assert.Equal(t, want, r.blockTicks())
	assert.Empty(t, r.server.checked)
}

func TestServerRefusesACheckPastTheLead(t *testing.T) {
	r := runners(t)
	r.toServer(checking(r.tick+rigRate+1, 1, 1))
	requireFailure(t, reasons.ProtocolViolation, r.server.Failure())
	assert.Contains(t, r.server.Failure().Detail, "Lead")
	assert.Empty(t, r.server.checked)
}

func TestOnlyThePilotOfAPredictedPawnMayCheck(t *testing.T) {
	r := runners(t)
	for channel := uint64(2); channel <= 4; channel++ {
		r.toServer(checking(r.tick+5, channel, 1))
	}
	r.run(10, nil)
	r.requireAlive()
	assert.Empty(t, r.blockTicks())
}

func TestACheckEndsWithItsChannel(t *testing.T) {
	r := runners(t)
	r.toServer(checking(r.tick+rigRate, 1, 1))
	r.run(1, func() { r.server.Feed().Closes = []frame.Closing{{Slot: 0}} })
	r.toServer(checking(r.tick+rigRate, 1, 1))
	r.run(3, nil)
	r.requireAlive()
	assert.Equal(t, wirepb.Kind_CLOSE, r.events[len(r.events)-1].Kind)
	assert.True(t, r.server.Settled())
}

func TestT7_EachFrameKeepsItsViewThroughLoss(t *testing.T) {
	r, want := runners(t), []uint32{40, 0, 300, math.MaxUint32, 41}
	r.up.cut()
	for i, view := range want {
		if i%2 == 1 || i == len(want)-1 {
			r.up.mend()
		}
		require.NoError(t, r.client.Input(r.channels[1], []byte{1}, view))
		r.run(1, nil)
		r.up.cut()
	}
	r.run(5, nil)
	assert.Equal(t, want, r.views)
}

func TestViewsMayBeTooFewTooManyOrTooLarge(t *testing.T) {
	for name, c := range map[string]struct {
		sent []uint64
		want []uint32
	}{
		"too few":   {[]uint64{5}, []uint32{0, 5}},
		"too many":  {consecutive(1, 500), []uint32{2, 1}},
		"too large": {[]uint64{maxCounter - 1, 1 << 32}, []uint32{math.MaxUint32, math.MaxUint32}},
	} {
		r := runners(t)
		var views []byte
		for _, view := range c.sent {
			views = protowire.AppendVarint(views, view)
		}
		in := appendBytes(marshal(&wirepb.Input{Channel: 1, Frames: [][]byte{{1}, {2}}}), inputViews, views)
		r.client.seq++
		r.server.Receive(appendBytes(marshal(&wirepb.Packet{Seq: r.client.seq, Tick: r.tick + 2}), packetInputs, in), r.now, r.tick)
		r.run(3, nil)
		r.requireAlive()
		assert.Equal(t, c.want, r.views, name)
	}
}

func TestT8_OnlyTheClientThatControlledThePawnLearnsAnOrigin(t *testing.T) {
	r, origin := newRig(t, rigConfig{}), frame.Origin{Pawn: 5, Tick: 3, Number: 2}
	r.run(1, func() {
		r.spawn().Provenance = &frame.Provenance{Origin: origin, Player: rigGuest}
		r.spawn().Provenance = &frame.Provenance{Origin: origin, Player: 99}
		r.spawn().Provenance = &frame.Provenance{Key: "door"}
	})
	require.Len(t, r.events, 3)
	for i, want := range []frame.Provenance{{Origin: origin}, {}, {Key: "door"}} {
		assert.Equal(t, want, r.events[i].Detail.Provenance)
	}
}
