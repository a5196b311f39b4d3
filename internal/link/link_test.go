package link

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// The rig checks the size of every packet.
func TestLargestThingsFitAPacket(t *testing.T) {
	const huge, large = maxCounter - 1<<20, 1 << 42 // Within 1,000 calls a second, large takes a century.
	r := newRig(t, rigConfig{first: huge, limits: limits.Limits{DownBytesPerSecond: 10 << 20}})
	r.server.lastNumber = large
	r.populate(1)
	down, up := r.server.slots[0].messages(), &r.channels[1].stream
	down.order, down.lanes[0].last, up.in.lanes[0].done = large, large, large
	up.order, up.lanes[0].last, down.in.lanes[0].done = large, large, large
	args := filled(limits.PieceBytes)

	// Each end has a long acknowledgement to send, again and again.
	links := []*link{&r.server.link, &r.client.link}
	for _, l := range links {
		var old spans
		for i := range uint64(maxReported - 1) {
			old = append(old, span{low: (2*i + 1) << 56, high: (2*i + 2) << 56})
		}
		l.received.spans = append(old, l.received.spans...)
	}
	for size := 980; size < 1030; size++ {
		for _, l := range links {
			l.received.spans[0].fresh = repeats
		}
		r.callUp(0, "Wave", args)
		r.callUp(0, "Order", filled(size))
		r.run(1, func() {
			r.callDown(0, "Follow", args)
			r.callDown(0, "Say", filled(size+limits.PieceBytes))
			r.write(0, strings.Repeat(string(rune('0'+size-980)), size))
			r.callDown(0, "Spark", args)
		})
	}
	r.settle()
	assert.Len(t, r.heard(), 150)
	assert.Greater(t, r.down.largest, 1085)
	assert.Greater(t, r.up.largest, 1060)

	r.server.Close(&report.Error{Reason: reasons.ValidationFailed, Class: string(args), Detail: string(args)})
	r.run(1, nil)
	requireFailure(t, reasons.ValidationFailed, r.client.Failure())
}

// O1, O2, O10 and P2: whatever the network does, reliable calls run once and in
// order, every version that arrives was published, and the last one arrives.
func TestLinkUnderAnyNetwork(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const actors = 3
		r := newRig(t, rigConfig{first: rapid.Uint64Range(1, maxCounter/2).Draw(t, "first")}).populate(actors)
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		for _, line := range []*rigLine{r.up, r.down} {
			chance := rapid.SampledFrom([]float64{0, 0.1, 0.5})
			line.Set(emulate.Conditions{
				Loss: chance.Draw(t, "loss"), Duplicate: chance.Draw(t, "duplicate"), Reorder: chance.Draw(t, "reorder"),
				Delay: rapid.SampledFrom([]time.Duration{0, 60 * time.Millisecond, 700 * time.Millisecond}).Draw(t, "delay"),
			})
		}
		text := func() string {
			return strings.Repeat(fmt.Sprint(random.Uint32()), []int{1, 1, 1, 100, 250}[random.IntN(5)])
		}
		describe := func(nums []int64, body *frame.Body) string { return fmt.Sprint(nums, body.Root.Blobs) }
		var wantDown, wantUp, gotDown, gotUp [actors][]string
		published := map[[2]uint64]string{}
		note := func() {
			for _, a := range r.actors {
				published[[2]uint64{a.ID, r.tick}] = describe(a.History.Latest(), a.Body())
			}
		}
		r.run(60, func() {
			slot := random.IntN(actors)
			switch args := text(); random.IntN(5) {
			case 0:
				wantDown[slot] = append(wantDown[slot], args)
				r.callDown(slot, "Say", []byte(args))
			case 1:
				wantUp[slot] = append(wantUp[slot], args)
				r.callUp(slot, "Order", []byte(args))
			case 2:
				r.write(slot, args)
			}
			r.move(0, int64(r.tick%1000*7), random.Int64N(50))
			note()
		})
		last := r.tick
		r.up.mend()
		r.down.mend()
		r.settle()

		var newest [actors]uint64
		for _, e := range r.events {
			if slot := e.Channel.Actor - 1; e.Kind == wirepb.Kind_CALL {
				gotDown[slot] = append(gotDown[slot], string(e.Detail.Call.Args))
			} else {
				require.Equal(t, published[[2]uint64{slot + 1, min(e.State.Tick, last)}], describe(e.State.Nums, e.State.Body))
				newest[slot] = max(newest[slot], e.State.Tick)
			}
		}
		for _, c := range r.calls {
			gotUp[c.Actor-1] = append(gotUp[c.Actor-1], string(c.Args))
		}
		require.Equal(t, wantDown, gotDown)
		require.Equal(t, wantUp, gotUp)
		for id, ch := range r.channels {
			held := ch.versions.Newest()
			require.Equal(t, published[[2]uint64{id, last}], describe(held.Nums, held.Body))
			require.Contains(t, []uint64{newest[id-1], ch.opened}, held.Tick, "the game was given it")
		}
		require.Equal(t, backlog{}, r.server.backlog)
		require.Zero(t, r.client.hold.bytes+r.server.hold.bytes)
	})
}

// flood offers about 120 kB/s of state for some seconds, and returns the bytes
// a second that were sent in the second half of them.
func flood(r *rig, seconds int) int {
	random := rand.New(rand.NewPCG(r.tick, 0))
	var before int
	for i := range seconds {
		if i == seconds/2 {
			before = r.down.bytes
		}
		r.run(rigRate, func() {
			for slot := range r.actors {
				r.move(slot, random.Int64(), random.Int64())
			}
		})
		r.events, r.down.sent = nil, nil
	}
	r.requireAlive()
	return (r.down.bytes - before) / (seconds - seconds/2)
}

func TestCongestionSlowsTheSenderUntilItEnds(t *testing.T) {
	r := newRig(t, rigConfig{}).populate(180)
	clean := emulate.Conditions{Delay: 30 * time.Millisecond}
	r.down.Set(clean)
	require.Greater(t, flood(r, 2), 90_000)

	r.down.Set(emulate.Conditions{Delay: clean.Delay, Rate: 20_000})
	assert.InDelta(t, 25_000, flood(r, 12), 10_000, "it goes on probing above the link's rate")
	r.down.Set(clean)
	assert.InEpsilon(t, 100_000, flood(r, 8), 0.05)
}

func TestLossWithoutDelayIsNoCongestion(t *testing.T) {
	r := newRig(t, rigConfig{}).populate(180)
	r.down.Set(emulate.Conditions{Delay: 30 * time.Millisecond, Loss: 0.15})
	assert.Greater(t, flood(r, 6), 90_000)
}

// O12.
func TestServerKeepsToItsByteBudget(t *testing.T) {
	r := newRig(t, rigConfig{limits: limits.Limits{DownBytesPerSecond: 10_000}}).populate(180)
	assert.InEpsilon(t, 10_000, flood(r, 4), 0.1)
}

// T4.
func TestInputSurvivesLossAndRunsOnce(t *testing.T) {
	r := newRig(t, rigConfig{}).populate(1)
	var want []string
	for i := range 20 {
		if r.up.mend(); i%2 == 0 {
			r.up.cut()
		}
		want = append(want, fmt.Sprint(i))
		require.NoError(t, r.client.Input(r.channels[1], []byte(want[i]), 0))
		r.run(1, nil)
	}
	r.run(5, nil)
	assert.Equal(t, want, r.inputs)
}

// T4.
func TestInputAfterAQuietSpell(t *testing.T) {
	r := newRig(t, rigConfig{}).populate(1)
	r.run(5*rigRate, nil)
	require.NoError(t, r.client.Input(r.channels[1], []byte("jump"), 0))
	r.run(10, nil)
	r.requireAlive()
	assert.Equal(t, []string{"jump"}, r.inputs)
}

func TestAChannelFitsTwoCacheLines(t *testing.T) {
	assert.LessOrEqual(t, int(reflect.TypeFor[channel]().Size()), 128)
}
