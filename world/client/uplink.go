package client

import (
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// uplink is the client as its actors send through it. It implements cell.Uplink.
type uplink Client

func (u *uplink) Replica(id uint64) *cell.Instance {
	if a := u.actors[id]; a != nil {
		return a.Instance
	}
	return nil
}

func (u *uplink) Call(from *cell.Instance, target *cell.Part, call *schema.Call, args []byte, reply cell.Request) error {
	ch := u.actors[target.Instance().ID()].channel
	index := slices.IndexFunc(target.RemoteClass().Calls, func(remote *schema.Call) bool { return remote.Local == call })
	switch {
	case ch == nil:
		return u.env.Report.Refuse(reasons.NoActor, call.Class.Name, call.Name, "")
	case index < 0:
		return u.env.Report.Refuse(reasons.Unknown, call.Class.Name, call.Name, "the server has no such call")
	}
	m := &wirepb.Call{Component: target.ID(), Index: uint32(index), Args: args, Seat: u.callersSeat(from, target.Instance())}
	m.Stepped = from == target.Instance() && from.Stepping()
	if reply.ID != 0 {
		u.lastRequest++
		m.Request = u.lastRequest
	}
	u.wire.mu.Lock()
	defer u.wire.mu.Unlock()
	m.View = u.view(u.wire.core.Stamped())
	body, _ := proto.Marshal(m) // It has no field that can fail.
	err := u.wire.core.Call(ch, call, body, len(args))
	if err == nil && reply.ID != 0 {
		u.pending = append(u.pending, pending{m.Request, u.tick + limits.Ticks(u.env.Limits.Reply, u.env.TickRate), ch, reply})
	}
	return err
}

func (u *uplink) Input(target *cell.Instance, data []byte) error {
	ch := u.actors[target.ID()].channel
	if ch == nil {
		return u.env.Report.Refuse(reasons.NoActor, target.Class().Name, "SendInput", "")
	}
	u.wire.mu.Lock()
	defer u.wire.mu.Unlock()
	return u.wire.core.Input(ch, data, u.view(u.wire.core.Stamped()))
}

// view returns by how many parts of a tick what the player last saw is behind a tick.
func (u *uplink) view(tick uint64) uint32 {
	// It is never rounded into the next tick, in which an actor may have teleported or appeared.
	seen := moment{u.clock.view.whole, min(math.Round(u.clock.view.part*limits.ViewParts), limits.ViewParts-1) / limits.ViewParts}
	return uint32(min(max(moment{whole: tick}.minus(seen)*limits.ViewParts, 0), math.MaxUint32))
}

func (u *uplink) View() float64 { return float64(u.view(u.tick)) / limits.ViewParts }

func (u *uplink) Display(id uint64) (geom.Transform, bool) {
	return (*Client)(u).Display(actors.Ref(id))
}

func (u *uplink) Refer(in *cell.Instance, target uint64, n int) {
	holders := u.referrers[target]
	if holders == nil {
		holders = map[uint64]int{}
		u.referrers[target] = holders
	}
	if holders[in.ID()] += n; holders[in.ID()] <= 0 {
		delete(holders, in.ID())
	}
	if len(holders) == 0 {
		delete(u.referrers, target)
	}
}
