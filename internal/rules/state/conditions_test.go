package state_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	pb "github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/world/worldtest"
)

const team actors.Group = 7

// texts returns a veiled actor's texts by condition.
func texts(s *pb.Veiled) map[string]*string {
	return map[string]*string{
		"none": &s.None, "owner_only": &s.OwnerOnly, "skip_owner": &s.SkipOwner, "simulated_only": &s.SimulatedOnly,
		"autonomous_only": &s.AutonomousOnly, "initial_only": &s.InitialOnly, "initial_or_owner": &s.InitialOrOwner,
		"custom": &s.Custom, "audience": &s.Audience, "never": &s.Never,
	}
}

func (m *match) spawnVeiled(value string, options ...actors.SpawnOption) (r pb.VeiledRef) {
	m.Do(func(ctx *actors.Context) { r = pb.SpawnVeiled(ctx, nil, options...) })
	m.setTexts(r, value)
	return r
}

func (m *match) setTexts(r pb.VeiledRef, value string) {
	m.On(r.Ref, func(ctx *actors.Context) {
		for _, text := range texts(&running[*veiled](ctx).State) {
			*text = value
		}
	})
}

func (m *match) veil(r pb.VeiledRef, fn func(ctx *actors.Context, v *veiled) error) {
	m.succeed(r.Ref, func(ctx *actors.Context) error { return fn(ctx, running[*veiled](ctx)) })
}

func (m *match) setAudience(r pb.VeiledRef, to actors.Audience) {
	m.veil(r, func(ctx *actors.Context, v *veiled) error {
		return errors.Join(v.SetAudienceAudience(ctx, to), v.SetHandAudience(ctx, to))
	})
}

func (m *match) setGroups(p *player, groups ...actors.Group) {
	m.Do(func(ctx *actors.Context) { assert.NoError(m.t, ctx.SetGroups(p.ID, groups...)) })
}

func (m *match) setCustom(r pb.VeiledRef, on bool) {
	m.veil(r, func(ctx *actors.Context, v *veiled) error {
		return errors.Join(v.SetCustomReplicates(ctx, on), v.SetLampReplicates(ctx, on))
	})
}

func (p *player) veiled(r pb.VeiledRef) *pb.Veiled { return &behaviour[*veiled](p.side, r.Ref).State }

// holding lists the conditions under which a player holds a value.
func (p *player) holding(r pb.VeiledRef, value string) string {
	var names []string
	for name, text := range texts(p.veiled(r)) {
		if *text == value {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestP6_EachConditionChoosesItsConnections(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, bob := m.join("ann"), m.join("bob")
		pawn, owned := m.spawnVeiled("first"), m.spawnVeiled("first", ann.owns())
		m.possess(ann, pawn.Ref)
		m.Converge()
		assert.Equal(t, "autonomous_only custom initial_only initial_or_owner none owner_only", ann.holding(pawn, "first"))
		assert.Equal(t, "custom initial_only initial_or_owner none owner_only simulated_only", ann.holding(owned, "first"))
		assert.Equal(t, "custom initial_only initial_or_owner none simulated_only skip_owner", bob.holding(pawn, "first"))

		m.setTexts(pawn, "second")
		m.setTexts(owned, "second")
		m.Converge()
		assert.Equal(t, "autonomous_only custom initial_or_owner none owner_only", ann.holding(pawn, "second"))
		assert.Equal(t, "custom initial_or_owner none owner_only simulated_only", ann.holding(owned, "second"))
		assert.Equal(t, "custom none simulated_only skip_owner", bob.holding(pawn, "second"))
		assert.Equal(t, "initial_only initial_or_owner", bob.holding(pawn, "first"))
	})
}

func TestP6_InitialOnlyIsSentOncePerArrival(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		r := m.spawnVeiled("first")
		m.Converge()
		m.setTexts(r, "second")
		bob := m.join("bob")
		m.Converge()
		assert.Equal(t, []string{"first", "second"}, []string{ann.veiled(r).InitialOnly, bob.veiled(r).InitialOnly})
		m.move(r.Ref, far)
		m.Tick(1)
		m.setTexts(r, "third")
		m.move(r.Ref, 0)
		m.Converge()
		assert.Equal(t, []string{"third", "third"}, []string{ann.veiled(r).InitialOnly, ann.veiled(r).InitialOrOwner})
	})
}

func TestP6_CustomIsSwitchedForOneFieldOfOneActor(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		r, other := m.spawnVeiled("first"), m.spawnVeiled("first")
		m.Converge()
		m.veil(r, func(ctx *actors.Context, v *veiled) error { v.State.Lamp = 1; return v.SetCustomReplicates(ctx, false) })
		m.setTexts(r, "second")
		m.setTexts(other, "second")
		bob := m.join("bob")
		m.Converge()
		assert.Equal(t, []string{"first", "", "second"}, []string{ann.veiled(r).Custom, bob.veiled(r).Custom, ann.veiled(other).Custom})
		assert.EqualValues(t, 1, ann.veiled(r).Lamp)
		m.setCustom(r, true)
		m.Converge()
		assert.Equal(t, []string{"second", "second"}, []string{ann.veiled(r).Custom, bob.veiled(r).Custom})
	})
}

func TestP6_AnAudienceIsPlayersAndGroups(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, bob, cy := m.join("ann"), m.join("bob"), m.join("cy")
		r := m.spawnVeiled("a", ann.owns())
		held := func() string {
			m.Converge()
			return ann.veiled(r).Audience + "," + bob.veiled(r).Audience + "," + cy.veiled(r).Audience
		}
		assert.Equal(t, ",,", held())
		m.setGroups(cy, 9, team, 1)
		m.setGroups(ann, bob.ID)
		m.setAudience(r, actors.Audience{Players: []actors.PlayerID{99, bob.ID}, Groups: []actors.Group{8, team}})
		assert.Equal(t, ",a,a", held())
		m.setGroups(cy)
		m.setGroups(ann, team)
		m.setTexts(r, "b")
		assert.Equal(t, "b,b,a", held())
		m.setAudience(r, actors.Audience{})
		m.setTexts(r, "c")
		assert.Equal(t, "b,b,a", held())
	})
}

func TestP6_OtherServerActorsReadWhatIsNeverSent(t *testing.T) {
	m := start(t)
	r := m.spawnVeiled("kept")
	m.Tick(1)
	m.Do(func(ctx *actors.Context) {
		view, _ := r.Read(ctx)
		assert.Equal(t, "kept", view.GetNever())
	})
}

func TestP7_WhatAChangeOfOwnerRevealsIsReadableWhenTheClientLearnsOfIt(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, bob := m.join("ann"), m.join("bob")
		bob.Link.Split(true)
		r := m.spawnVeiled("first")
		m.possess(ann, r.Ref)
		m.quiesce()
		m.setTexts(r, "second")
		m.possess(bob, r.Ref)
		m.Converge()
		assert.Equal(t, []string{"RoleChanged autonomous second second"}, bob.story(r.Ref))
		assert.Equal(t, "autonomous_only initial_only initial_or_owner owner_only", ann.holding(r, "first"), "she keeps what she last saw")
		assert.Equal(t, "custom none simulated_only skip_owner", ann.holding(r, "second"))
	})
}

func TestP7_AChangeOfOwnerTakesItsPlaceInTheReliableOrder(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		ann.Link.Split(true)
		r := m.server.spawn(func(s *pb.Thing) { s.Secret = "code" })
		m.quiesce()
		ann.during("Client", func(ctx *actors.Context) {
			assert.Equal(t, "code", self(ctx).State.Secret)
			assert.Equal(t, ann.controller(), ctx.Owner())
		})
		for _, step := range []func(*actors.Context) error{
			func(ctx *actors.Context) error { return r.Multicast(ctx, note("before")) },
			func(ctx *actors.Context) error {
				return errors.Join(ctx.SetOwner(ann.controller()), r.Client(ctx, note("welcome")))
			},
			func(ctx *actors.Context) error { return errors.Join(r.Client(ctx, note("farewell")), ctx.SetOwner(0)) },
			func(ctx *actors.Context) error { return r.Multicast(ctx, note("after")) },
		} {
			m.succeed(r.Ref, step)
			m.Tick(1)
		}
		m.Converge()
		want := []string{"Multicast before", "RoleChanged simulated", "Client welcome", "Client farewell", "RoleChanged simulated", "Multicast after"}
		assert.Equal(t, want, ann.story(r.Ref))
	})
}

func TestP7_ClearWhenHiddenRestoresTheDefault(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		r := m.spawnVeiled("x", ann.owns())
		m.veil(r, func(_ *actors.Context, v *veiled) error {
			v.State.Ammo, v.State.Hand, v.State.Lamp = 6, []int32{1, 2}, 3
			return nil
		})
		m.setAudience(r, actors.Audience{Groups: []actors.Group{team}})
		for _, visible := range []bool{true, false, true} {
			want, groups, owner := []any{int32(-1), []int32(nil), int32(0)}, []actors.Group{}, actors.Ref(0)
			if visible {
				want, groups, owner = []any{int32(6), []int32{1, 2}, int32(3)}, []actors.Group{team}, ann.controller()
			}
			m.setOwner(r.Ref, owner)
			m.setGroups(ann, groups...)
			m.setCustom(r, visible)
			m.Converge()
			s := ann.veiled(r)
			assert.Equal(t, want, []any{s.Ammo, s.Hand, s.Lamp})
		}
		assert.Equal(t, []string{"OnRepAmmo -1 6", "OnRepAmmo 6 -1", "OnRepAmmo -1 6"}, ann.texts("OnRepAmmo"))
	})
}

func TestP7_ClearWhenHiddenSparesAnInitialValue(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.spawnVeiled("first")
	m.veil(r, func(_ *actors.Context, v *veiled) error { v.State.Seed = 4; return nil })
	m.Converge()
	m.setTexts(r, "second")
	m.Converge()
	assert.EqualValues(t, 4, ann.veiled(r).Seed)
}

// contains reports whether data has a text's bytes at any offset in bits.
func contains(data []byte, text string) bool {
	low, high := make([]byte, len(data)), make([]byte, len(data))
	for shift := range 8 {
		for i := range len(data) - 1 {
			low[i], high[i] = data[i]>>shift|data[i+1]<<(8-shift), data[i]<<shift|data[i+1]>>(8-shift)
		}
		if bytes.Contains(data, []byte(text)) || bytes.Contains(low, []byte(text)) || bytes.Contains(high, []byte(text)) {
			return true
		}
	}
	return false
}

func TestP7_AHiddenValueIsNeverInThePackets(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, bob := m.join("ann"), m.join("bob")
		carriesSecret := func(p worldtest.Packet) bool { return contains(p.Data, "SESAME") }
		toOwner, toOther := downstream(ann, carriesSecret), downstream(bob, carriesSecret)
		r := m.spawnVeiled("plain", bob.owns())
		m.setAudience(r, actors.Audience{Players: []actors.PlayerID{bob.ID}})
		m.Tick(2)
		m.possess(ann, r.Ref)
		m.setAudience(r, actors.Audience{Players: []actors.PlayerID{ann.ID}})
		m.setCustom(r, false)
		for i := range 12 {
			m.veil(r, func(ctx *actors.Context, v *veiled) error {
				s, secret := &v.State, fmt.Sprint(i, "SESAME")
				s.None, s.OwnerOnly, s.AutonomousOnly, s.Custom, s.Audience, s.Never = fmt.Sprint(i), secret, secret, secret, secret, secret
				return ctx.SetReplicates(i != 5) // It arrives afresh on the way.
			})
			m.Tick(1)
		}
		m.succeed(r.Ref, (*actors.Context).TearOff)
		m.Converge()
		assert.Positive(t, *toOwner, "the search can find it")
		assert.Zero(t, *toOther)
	})
}

func TestP7_AHiddenChangeCausesNoPacket(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.spawnVeiled("x")
	m.quiesce()
	sent := downstream(ann, worldtest.Carrying(func(worldtest.Item) bool { return true }))
	m.veil(r, func(_ *actors.Context, v *veiled) error {
		v.State.OwnerOnly, v.State.Never, v.State.InitialOnly, v.State.Ammo = "y", "y", "y", 3
		return nil
	})
	m.Tick(10)
	assert.Zero(t, *sent)
}

func TestP7_VisibilityEndsRightAfterAnyChangesOnAnyNetwork(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := start(t, func(c *worldtest.Config) { c.Seed = rapid.Uint64Range(0, 999).Draw(t, "seed") })
		ann := m.join("ann")
		r := m.spawnVeiled("")
		m.setAudience(r, actors.Audience{Groups: []actors.Group{team}})
		m.Converge()
		rough := emulate.Conditions{Loss: 0.3, Reorder: 0.3}
		ann.Link.SetConditions(rough, rough)
		ann.Link.Split(rapid.Bool().Draw(t, "split"))
		var newest string
		ann.during("RoleChanged", func(ctx *actors.Context) {
			s := &running[*veiled](ctx).State
			if _, owned := ctx.OwningPlayer(); owned {
				assert.NotEmpty(t, s.OwnerOnly, "the owner can read it")
			}
			assert.GreaterOrEqual(t, s.OwnerOnly, newest, "it never goes back")
			newest = s.OwnerOnly
		})
		var owned, grouped, lit bool
		var n int32
		for range rapid.IntRange(1, 12).Draw(t, "ticks") {
			n++
			m.veil(r, func(_ *actors.Context, v *veiled) error {
				v.State.OwnerOnly, v.State.Ammo, v.State.Hand, v.State.Lamp = fmt.Sprintf("%02d", n), n, []int32{n}, n
				return nil
			})
			owned, grouped, lit = rapid.Bool().Draw(t, "owned"), rapid.Bool().Draw(t, "grouped"), rapid.Bool().Draw(t, "lit")
			m.setOwner(r.Ref, either(owned, ann.controller(), 0))
			m.setGroups(ann, either(grouped, team, 0))
			m.setCustom(r, lit)
			m.Tick(1)
		}
		m.Converge()
		s := ann.veiled(r)
		assert.Equal(t, []any{either(owned, n, -1), either(grouped, []int32{n}, nil), either(lit, n, 0)}, []any{s.Ammo, s.Hand, s.Lamp})
	})
}

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func TestP7_AnOvertakenChangeOfOwnerBringsBackNothingThatWasSwitchedOff(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.spawnVeiled("x")
	m.veil(r, func(_ *actors.Context, v *veiled) error { v.State.Lamp = 3; return nil })
	m.setCustom(r, false)
	m.Converge()
	ann.Link.Delay(worldtest.Down)
	m.setOwner(r.Ref, ann.controller())
	for _, on := range []bool{true, false} {
		m.setCustom(r, on)
		m.Tick(1)
	}
	ann.Link.HealReversed()
	m.Converge()
	assert.Zero(t, ann.veiled(r).Lamp)
}
