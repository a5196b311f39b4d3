package scenario

import (
	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/scenario/probe"
	"github.com/troupe-net/troupe/proto/troupepb"
)

func probeOf(ctx *actors.Context) *probeActor {
	b, _ := actors.Behaviour[*probeActor](ctx)
	return b
}

// game returns the probe classes, with behaviours that record this side's events.
func (s *side) game() (*actors.Game, error) {
	handlers := probe.Handlers{Ran: func(shot *probe.Shot) { s.event(shot.Label) }}
	return actors.NewGame(
		probe.SeatClass(func() *seat { return &seat{run: s.run} }),
		probe.ProbeClass(func() *probeActor { return &probeActor{Handlers: handlers, side: s} }),
		probe.PartClass(func() *part { return &part{Handlers: handlers} }),
	)
}

type seat struct {
	probe.SeatActor
	run *run
}

func (s *seat) BeginPlay(ctx *actors.Context) {
	if p, ok := ctx.OwningPlayer(); ok && ctx.IsServer() {
		s.run.clients[p.Name].controller = ctx.Self()
		_ = ctx.SetViewPoint(p.ID, s.run.clients[p.Name].view) // The point was checked.
	}
}

type part struct {
	probe.PartComponent
	probe.Handlers
}

func (p *part) EndPlay(ctx *actors.Context, _ actors.Reason) { probeOf(ctx).gone[p.Key()] = p.State.N }

type probeActor struct {
	probe.ProbeActor
	probe.Handlers
	side *side
	// gone holds, by key, the last n of a component that this side does not have.
	gone [3]int64
}

func (p *probeActor) BeginPlay(ctx *actors.Context) {
	if ctx.HasAuthority() {
		_, _ = probe.AddPart(ctx, 1, nil) // Nothing can refuse these.
		_, _ = probe.AddPart(ctx, 2, nil)
	}
	if !ctx.IsServer() {
		p.side.event("+" + p.side.name(ctx.Self()))
	}
}

func (p *probeActor) EndPlay(ctx *actors.Context, _ actors.Reason) {
	if !ctx.IsServer() {
		p.side.event("-" + p.side.name(ctx.Self()))
	}
}

func (p *probeActor) changed(ctx *actors.Context, prop string) {
	p.side.event(p.side.name(ctx.Self()) + "." + prop + "=" + p.side.show(ctx, &p.State, prop))
}

func (p *probeActor) OnRepA(ctx *actors.Context, _ int64)    { p.changed(ctx, "a") }
func (p *probeActor) OnRepB(ctx *actors.Context, _ int64)    { p.changed(ctx, "b") }
func (p *probeActor) OnRepBoth(ctx *actors.Context, _ int64) { p.changed(ctx, "both") }

func (p *probeActor) OnRepRef(ctx *actors.Context, _ *troupepb.Ref) { p.changed(ctx, "ref") }
