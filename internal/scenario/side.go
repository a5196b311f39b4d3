package scenario

import (
	"fmt"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/scenario/probe"
	"github.com/troupe-net/troupe/proto/troupepb"
	"github.com/troupe-net/troupe/world/worldtest"
)

// side is the server or one client.
type side struct {
	run   *run
	label string
	// client is nil on the server and in another program, and view is where it looks from.
	client     *worldtest.Client
	view       actors.Vec3
	player     actors.PlayerID
	controller actors.Ref
	// refs and names hold the actors that were spawned on this side.
	refs  map[string]actors.Ref
	names map[actors.Ref]string

	mu     sync.Mutex
	events []string
}

func newSide(r *run, label string) *side {
	return &side{run: r, label: label, refs: map[string]actors.Ref{}, names: map[actors.Ref]string{}}
}

// ref returns the actor that a name means on this side, or zero.
func (s *side) ref(name string) actors.Ref {
	if ref, ok := s.refs[name]; ok {
		return ref
	}
	return s.run.server.refs[name]
}

func (s *side) name(ref actors.Ref) string {
	for _, names := range []map[actors.Ref]string{s.names, s.run.server.names} {
		if name, ok := names[ref]; ok {
			return name
		}
	}
	return fmt.Sprintf("#%d", ref)
}

func (s *side) event(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events = append(s.events, text)
	s.run.trace("%s: %s", s.label, text)
}

func (s *side) takeEvents() (events []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	events, s.events = s.events, nil
	return events
}

// do runs fn on this side, in no probe.
func (s *side) do(fn func(*actors.Context)) error {
	if s.client == nil {
		return s.run.match.World.Do(fn)
	}
	return s.client.Client.Do(fn)
}

// has reports whether this side has an actor. A client that has ended has none.
func (s *side) has(name string) (found bool) {
	_ = s.do(func(ctx *actors.Context) { found = ctx.Exists(s.ref(name)) })
	return found
}

// on runs fn in one of this side's probes.
func (s *side) on(name string, fn func(*actors.Context)) error {
	switch {
	case !s.has(name):
		return fmt.Errorf("want %s present on %s, got absent", name, s.label)
	case s.client == nil:
		return s.run.match.World.On(s.ref(name), fn)
	}
	return s.client.Client.On(s.ref(name), fn)
}

// withState runs fn on the state of the probe or component that a path names.
func (s *side) withState(p path, fn func(*actors.Context, proto.Message)) error {
	return s.on(p.name, func(ctx *actors.Context) {
		if p.part == 0 {
			fn(ctx, &probeOf(ctx).State)
		} else if part := probe.PartOf(ctx, p.part); part != nil {
			fn(ctx, &part.State)
		} else {
			last := &probe.Part{N: probeOf(ctx).gone[p.part]}
			fn(ctx, last)
			probeOf(ctx).gone[p.part] = last.N
		}
	})
}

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
