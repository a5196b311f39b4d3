package link

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// orderFrom returns the body of a call that a step has made.
func (r *rig) orderFrom(seat, view uint32) []byte {
	return marshal(&wirepb.Call{Index: uint32(r.spec("Order").Index), Seat: seat, View: view, Stepped: true})
}

// welcomed returns a new client that has been given a welcome.
func (r *rig) welcomed(m *wirepb.Welcome) *Client {
	r.client = NewClient(ClientConfig{Table: r.client.table, Report: report.New(zap.NewNop())}, r.up, r.now)
	m.TickRate = rigRate
	r.toClient(carrying(0, &wirepb.Item{Kind: wirepb.Kind_WELCOME, Seq: 1, Body: marshal(m)}))
	return r.client
}

func TestG2_TheWelcomeNamesEachSeatAndTheLimits(t *testing.T) {
	for _, grace := range []time.Duration{-1, 5 * time.Second} {
		players, _, lim := newRig(t, rigConfig{limits: limits.Limits{ReconnectGrace: grace, Actors: 2_000_000}}).client.Terms()
		assert.Equal(t, []uint64{rigPlayer, rigGuest}, players)
		assert.Equal(t, grace, lim.ReconnectGrace)
		assert.Equal(t, 2_000_000, lim.Actors)
	}
}

func TestClientRefusesAWelcomeWithNoPlayerOrTooMany(t *testing.T) {
	r, ids := newRig(t, rigConfig{}), []uint64{1, 2, 3, 4, 5, 6, 7, 8, 9}
	require.True(t, r.welcomed(&wirepb.Welcome{Players: ids[:limits.Seats]}).Welcomed())
	for _, players := range [][]uint64{nil, ids} {
		why := r.welcomed(&wirepb.Welcome{Players: players}).Failure()
		requireFailure(t, reasons.ProtocolViolation, why)
		assert.Contains(t, why.Detail, "players")
	}
}

func TestG2_AStandingNamesTheOwnersSeat(t *testing.T) {
	r := newRig(t, rigConfig{})
	r.run(1, func() {
		for _, player := range []uint64{rigPlayer, rigGuest, 99} {
			r.spawnOf(r.walker, player)
		}
	})
	require.Len(t, r.events, 3)
	for i, want := range []frame.Standing{{Owned: true, Autonomous: true}, {Owned: true, Autonomous: true, Seat: 1}, {}} {
		assert.Equal(t, want, r.events[i].Detail.Standing)
	}
}

func TestClientRefusesASeatOutOfRange(t *testing.T) {
	for _, seat := range []uint32{2, math.MaxUint32} {
		standing := &wirepb.Standing{Owned: true, Seat: seat}
		r := newRig(t, rigConfig{})
		r.toClient(r.opening(1, &wirepb.Open{Standing: standing}))
		requireFailure(t, reasons.ProtocolViolation, r.client.Failure())

		r = newRig(t, rigConfig{}).populate(1)
		r.toClient(carrying(1, &wirepb.Item{Kind: wirepb.Kind_AMEND, Seq: 2, Body: marshal(&wirepb.Amend{Standing: standing})}))
		requireFailure(t, reasons.ProtocolViolation, r.client.Failure())
	}
}

func TestR4_ACallIsFromThePlayerInItsSeat(t *testing.T) {
	r := newRig(t, rigConfig{}).populate(1)
	r.toServer(carrying(1, &wirepb.Item{Seq: 1, Order: 1, Body: r.orderFrom(1, math.MaxUint32)}, &wirepb.Item{Seq: 2, Order: 2, Body: r.callBody("Order", nil)}))
	stamp := r.tick
	r.run(1, nil)
	require.Len(t, r.calls, 2)
	for i, want := range [][]any{{uint64(rigGuest), uint32(math.MaxUint32), true, stamp}, {uint64(rigPlayer), uint32(0), false, stamp}} {
		assert.Equal(t, want, []any{r.calls[i].Player, r.calls[i].View, r.calls[i].Stepped, r.calls[i].Stamp})
	}
}

func TestR4_ServerRefusesASeatOutOfRange(t *testing.T) {
	for _, seat := range []uint32{2, math.MaxUint32} {
		r := newRig(t, rigConfig{}).populate(1)
		r.toServer(carrying(1, &wirepb.Item{Seq: 1, Order: 1, Body: r.orderFrom(seat, 0)}))
		r.run(1, nil)
		requireFailure(t, reasons.ProtocolViolation, r.server.Failure())
		assert.Contains(t, r.server.Failure().Detail, "a player that the connection does not have")
		assert.Empty(t, r.calls)
	}
}

func TestG2_CallsFromASeatWhosePlayerHasLeftAreDropped(t *testing.T) {
	r := newRig(t, rigConfig{}).populate(1)
	r.toServer(carrying(1, &wirepb.Item{Seq: 1, Order: 1, Body: r.orderFrom(1, 0)}))
	r.server.Feed().Viewer.Players[1] = frame.Vacant
	r.toServer(carrying(1, &wirepb.Item{Seq: 2, Order: 2, Body: r.orderFrom(1, 0)}, &wirepb.Item{Seq: 3, Order: 3, Body: r.orderFrom(0, 0)}))
	r.run(1, nil)
	r.requireAlive()
	require.Len(t, r.calls, 1)
	assert.EqualValues(t, rigPlayer, r.calls[0].Player)
	assert.EqualValues(t, 2, r.server.report.Counts()[reasons.Left])
}

func TestD3_TheServerBelievesThatALoadHasFailed(t *testing.T) {
	for said, want := range map[reasons.Reason]reasons.Reason{reasons.LoadFailed: reasons.LoadFailed, reasons.Replaced: reasons.Left} {
		r := newRig(t, rigConfig{})
		r.client.Close(report.Because(said, "no such map"))
		r.run(1, nil)
		requireFailure(t, want, r.server.Failure())
	}
}
