package sim

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/sim/arena"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// Each action in this file changes the model and the server alike.

// act does one random thing. It often stays with the last actor, because the
// hard cases are several changes to one actor in one tick.
func (s *simulation) act() {
	living := s.living()
	if len(living) < max(2, s.plan.units/2) || len(living) < s.plan.units && s.chance(0.15) {
		s.spawn()
	} else if s.focus == nil || s.focus.ended != 0 || s.chance(0.4) {
		s.focus = pick(s.dice, living...)
	}
	u := s.focus
	if u.tornOff != 0 && s.chance(0.3) {
		s.destroy(u)
		return
	}
	pick(s.dice, s.plan.actions...)(s, u)
}

// on runs fn in a unit on the server.
func (s *simulation) on(u *unit, fn func(*actors.Context, *unitActor) error) {
	s.match.On(u.id, func(ctx *actors.Context) {
		a, _ := actors.Behaviour[*unitActor](ctx)
		s.must(fn(ctx, a))
	})
}

func (s *simulation) direct(fn func(*actors.Context) error) {
	s.match.Do(func(ctx *actors.Context) { s.must(fn(ctx)) })
}

func (s *simulation) somewhere() actors.Vec3 {
	return actors.Vec3{X: float64(s.IntN(141) - 70), Y: float64(s.IntN(61) - 30), Z: float64(s.IntN(3))}
}

// somebody returns a player with a controller, or nil.
func (s *simulation) somebody() *player {
	if p := pick(s.dice, s.players...); p.seated {
		return p
	}
	return nil
}

// another returns a unit that u can be owned by or attached to, or nil.
func (s *simulation) another(u *unit) *unit {
	if other := pick(s.dice, append(s.living(), nil)...); !other.dependsOn(u) {
		return other
	}
	return nil
}

func assign(to, from proto.Message) {
	proto.Reset(to)
	proto.Merge(to, from)
}

// fill changes some fields of a part, other than its stamp or serial.
func (s *simulation) fill(u *unit, p *part, fields int) {
	m := p.state.ProtoReflect()
	for range fields {
		d := m.Descriptor().Fields().Get(1 + s.IntN(m.Descriptor().Fields().Len()-1))
		if s.chance(s.plan.large / 4) {
			d = m.Descriptor().Fields().ByName("blob")
		}
		s.scribble(m, d)
		if s.story {
			s.tell("actor %d: part %d has %s = %s", u.id, p.serial, d.Name(), brief(render(m, d)))
		}
	}
}

func (s *simulation) spawn() {
	root := newPart(s.unitShape, &arena.Unit{Stamp: int64(s.step), Health: 100})
	u := &unit{parts: []*part{root}, cull: 50.5, replicates: true, moves: true, born: s.step}
	s.fill(u, root, s.IntN(25))
	u.position = s.somewhere()
	options := []actors.SpawnOption{actors.At(u.position)}
	if p := s.somebody(); p != nil && s.chance(0.4) {
		u.seat, options = p, append(options, actors.OwnedBy(p.controller))
	}
	if parent := s.another(u); parent != nil && s.chance(0.15) {
		u.carrier, u.parent, u.everAttached, options = parent, parent.id, true, append(options, actors.AttachedTo(parent.id))
	}
	s.match.Do(func(ctx *actors.Context) {
		u.id = arena.SpawnUnit(ctx, func(state *arena.Unit) { assign(state, root.state) }, options...).Ref
	})
	u.note(root)
	s.units, s.focus = append(s.units, u), u
	s.did(spawned, u, u.position, u.standing(s.players[0]).owner, u.parent)
}

func (s *simulation) destroy(u *unit) {
	s.did(destroyed, u)
	s.countIf(u.born == s.step, livedOneTick)
	if s.chance(0.5) {
		s.on(u, func(ctx *actors.Context, _ *unitActor) error { return ctx.Destroy(u.id) })
	} else {
		s.direct(func(ctx *actors.Context) error { return ctx.Destroy(u.id) })
	}
	s.end(u)
}

func (s *simulation) tearOff(u *unit) {
	if u.tornOff == 0 {
		s.did(toreOff, u)
		u.tornOff = s.step
		s.on(u, func(ctx *actors.Context, _ *unitActor) error { return ctx.TearOff() })
	}
}

// write changes the actor or a component. It leaves the stamp at times, so that
// a change of one field has to get through alone.
func (s *simulation) write(u *unit) {
	p := pick(s.dice, u.parts[0], pick(s.dice, u.parts...))
	s.did(wrote, u, p.serial)
	s.fill(u, p, 1+s.IntN(4))
	if s.store(u, p); s.chance(0.7) {
		s.stamp(u)
	}
}

func (s *simulation) stamp(u *unit) {
	u.parts[0].state.(*arena.Unit).Stamp, u.stale = int64(s.step), false
	s.store(u, u.parts[0])
}

// store copies a part of the model to the server.
func (s *simulation) store(u *unit, p *part) {
	u.note(p)
	offStep := s.Float64()*0.24 - 0.12
	s.on(u, func(ctx *actors.Context, a *unitActor) error {
		if p.serial != 0 {
			assign(&arena.GearOf(ctx, p.key).State, p.state)
		} else {
			assign(&a.State, p.state)
			a.State.Stepped += offStep
		}
		return nil
	})
}

func (s *simulation) move(u *unit) {
	teleport := s.chance(0.2)
	if s.chance(0.4) {
		u.position = s.somewhere()
	} else {
		u.position = u.position.Add(u.velocity)
	}
	if s.chance(0.3) {
		u.velocity = actors.Vec3{X: float64(s.IntN(9) - 4), Y: float64(s.IntN(5) - 2)}
		u.yaw = 90 * float64(s.IntN(4))
	}
	s.place(u, teleport)
}

// run moves an actor steadily and changes it in every step, so that its numbers
// can be extrapolated and its versions outrun their acknowledgements.
func (s *simulation) run(u *unit) {
	if u.position = u.position.Add(u.velocity); u.position.Length() > 60 {
		u.position, u.velocity = actors.Vec3{}, actors.Vec3{X: float64(s.IntN(5) - 2), Y: 1}
	}
	s.place(u, false)
	s.stamp(u)
}

func (s *simulation) place(u *unit, teleport bool) {
	s.did(moved, u, u.position, u.yaw)
	s.on(u, func(ctx *actors.Context, _ *unitActor) error {
		if ctx.SetVelocity(u.velocity); teleport {
			u.teleports++
			ctx.Teleport(ctx.Position())
		}
		ctx.SetOffset(actors.Transform{Position: u.position, Rotation: actors.Rotation{Yaw: u.yaw}})
		return nil
	})
	u.note(u.parts[0])
}

func (s *simulation) attach(u *unit) {
	u.carrier, u.parent, u.position = s.another(u), 0, s.somewhere()
	if u.carrier != nil && s.chance(0.6) {
		u.parent, u.everAttached = u.carrier.id, true
		s.did(attached, u, u.parent, u.position)
		s.on(u, func(ctx *actors.Context, _ *unitActor) error {
			return ctx.Attach(ctx.Self(), u.parent, actors.Transform{Position: u.position, Rotation: actors.Rotation{Yaw: u.yaw}})
		})
	} else {
		u.carrier = nil
		s.did(detached, u, u.position)
		s.on(u, func(ctx *actors.Context, _ *unitActor) error {
			err := ctx.Detach(ctx.Self())
			ctx.SetPosition(u.position)
			ctx.SetRotation(actors.Rotation{Yaw: u.yaw})
			return err
		})
	}
	u.note(u.parts[0])
}

func (s *simulation) handOver(u *unit) {
	if s.chance(0.7) {
		u.setOwner(nil, s.somebody())
	} else {
		u.setOwner(s.another(u), nil)
	}
	owner := u.standing(s.players[0]).owner
	s.did(handedOver, u, owner)
	s.on(u, func(ctx *actors.Context, _ *unitActor) error { return ctx.SetOwner(owner) })
}

func (s *simulation) possess(u *unit) {
	p, pawn := s.somebody(), actors.Ref(0)
	if p == nil {
		return
	}
	if p.pawn != nil {
		p.pawn.setOwner(nil, nil)
	}
	if s.chance(0.9) {
		u.setOwner(nil, p)
		p.pawn, pawn = u, u.id
	}
	s.did(possessed, u, p.Name, pawn)
	s.direct(func(ctx *actors.Context) error { return ctx.Possess(p.controller, pawn) })
}

// refit adds, removes, replaces or switches a component.
func (s *simulation) refit(u *unit) {
	key := s.Uint32N(gearKeys)
	g := u.gear(key)
	if g != nil && s.chance(0.5) {
		g.private = !g.private
		s.did(gearSwitched, u, g.serial, !g.private)
		s.on(u, func(ctx *actors.Context, _ *unitActor) error {
			return arena.GearOf(ctx, key).SetReplicates(ctx, !g.private)
		})
		return
	}
	if g != nil {
		s.did(gearRemoved, u, g.serial)
		u.parts = slices.DeleteFunc(u.parts, func(p *part) bool { return p == g })
		if s.on(u, func(ctx *actors.Context, _ *unitActor) error { return arena.GearOf(ctx, key).Remove(ctx) }); s.chance(0.7) {
			return
		}
	}
	s.lastSerial++
	g = newPart(s.gearShape, &arena.Gear{Serial: s.lastSerial})
	g.serial, g.key, u.parts = s.lastSerial, key, append(u.parts, g)
	s.did(gearAdded, u, g.serial)
	s.fill(u, g, s.IntN(10))
	u.note(g)
	s.on(u, func(ctx *actors.Context, _ *unitActor) error {
		_, err := arena.AddGear(ctx, key, func(state *arena.Gear) { assign(state, g.state) })
		return err
	})
}

func (s *simulation) someGroups() []actors.Group {
	return slices.DeleteFunc([]actors.Group{1, 2, 3}, func(actors.Group) bool { return s.chance(0.6) })
}

// restrict switches a CUSTOM field, or names the audience of an AUDIENCE field.
func (s *simulation) restrict(u *unit) {
	p := pick(s.dice, u.parts...)
	f := pick(s.dice, p.shape...)
	for f.condition != troupepb.PropOptions_CUSTOM && f.condition != troupepb.PropOptions_AUDIENCE {
		f = pick(s.dice, p.shape...)
	}
	on, to := p.off[f.name], actors.Audience{Groups: s.someGroups()}
	if s.chance(0.5) {
		to.Players = []actors.PlayerID{pick(s.dice, s.players...).ID}
	}
	p.off[f.name], p.audiences[f.name] = !on, to
	s.did(restricted, u, p.serial, f.name, on, to)
	s.on(u, func(ctx *actors.Context, a *unitActor) error {
		switch {
		case p.serial != 0 && f.name == "custom":
			return arena.GearOf(ctx, p.key).SetCustomReplicates(ctx, on)
		case p.serial != 0:
			return arena.GearOf(ctx, p.key).SetAudienceAudience(ctx, to)
		case f.name == "custom":
			return a.SetCustomReplicates(ctx, on)
		case f.name == "custom_cleared":
			return a.SetCustomClearedReplicates(ctx, on)
		case f.name == "audience":
			return a.SetAudienceAudience(ctx, to)
		}
		return a.SetAudienceClearedAudience(ctx, to)
	})
}

// regard changes a player's groups or view point.
func (s *simulation) regard(u *unit) {
	switch p := s.somebody(); {
	case p == nil:
	case s.chance(0.6):
		p.groups = s.someGroups()
		s.did(regrouped, u, p.Name, p.groups)
		s.direct(func(ctx *actors.Context) error { return ctx.SetGroups(p.ID, p.groups...) })
	case p.fixed == nil:
		point := s.somewhere()
		p.fixed = &point
		s.did(viewPointSet, u, p.Name, point)
		s.direct(func(ctx *actors.Context) error { return ctx.SetViewPoint(p.ID, point) })
	default:
		p.fixed = nil
		s.did(viewPointSet, u, p.Name)
		s.direct(func(ctx *actors.Context) error { return ctx.ClearViewPoint(p.ID) })
	}
}

// configure changes one of the actor's settings.
func (s *simulation) configure(u *unit) {
	s.on(u, func(ctx *actors.Context, _ *unitActor) error {
		switch choice := s.IntN(9); {
		case choice == 0 || !u.replicates && choice < 6:
			u.replicates = !u.replicates
			s.did(replicationSwitched, u, u.replicates)
			return ctx.SetReplicates(u.replicates)
		case choice == 1:
			u.moves = !u.moves
			s.did(movementSwitched, u, u.moves)
			return ctx.SetReplicateMovement(u.moves)
		case choice == 2:
			u.relevancy = pick(s.dice, actors.RelevancyByDistance, actors.RelevancyAlways, actors.RelevancyOwnerOnly, actors.RelevancyUseOwner)
			s.did(relevancySet, u, u.relevancy)
			return ctx.SetRelevancy(u.relevancy)
		case choice == 3:
			u.cull = pick(s.dice, 10.5, 50.5, 90.5, 1000.5)
			s.did(cullSet, u, u.cull)
			return ctx.SetCullDistance(u.cull)
		case choice == 4:
			tenths := pick(s.dice, 0, 1, 3, 10)
			u.linger = tenths * s.plan.rate / 10
			s.did(lingerSet, u, u.linger)
			return ctx.SetLinger(time.Duration(tenths) * time.Second / 10)
		case choice == 5:
			u.dormant = !u.dormant
			s.did(dormancySet, u, u.dormant)
			return ctx.SetDormant(u.dormant)
		case choice == 6:
			frequency := pick(s.dice, 0.0, 1, 4, 10)
			s.did(frequencySet, u, frequency)
			return ctx.SetUpdateFrequency(frequency)
		case choice == 7:
			return ctx.SetPriority(pick(s.dice, 0.2, 1, 5))
		}
		s.did(forcedUpdate, u)
		return ctx.ForceNetUpdate()
	})
}
