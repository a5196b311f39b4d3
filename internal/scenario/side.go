package scenario

import (
	"fmt"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/scenario/probe"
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
