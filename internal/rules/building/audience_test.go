package building_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/building/buildingpb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/worldtest"
)

// holders runs two ticks, and returns the names of the clients that then have an actor.
func (m *match) holders(actor actors.Ref, clients ...*worldtest.Client) (names []string) {
	m.Tick(2)
	for _, c := range clients {
		if slices.Contains(c.Actors(), actor) {
			names = append(names, c.Name)
		}
	}
	return names
}

func TestV1_AnAudienceIsNobodyUntilTheServerNamesItAndChangesAtOnce(t *testing.T) {
	m := start(t)
	ann, bob := m.Join("ann"), m.Join("bob")
	var secret actors.Ref
	m.Do(func(ctx *actors.Context) { secret = pb.SpawnSecret(ctx, nil, actors.At(actors.Vec3{X: 5000})).Ref })
	assert.Empty(t, m.holders(secret, ann, bob))
	for _, c := range []*worldtest.Client{ann, bob} {
		m.On(secret, func(ctx *actors.Context) { assert.NoError(t, ctx.SetAudience(actors.ToPlayers(c.ID))) })
		assert.Equal(t, []string{c.Name}, m.holders(secret, ann, bob), "distance plays no part, and nothing lingers")
	}
	x, err := m.World.Explain(ann.ID, secret)
	require.NoError(t, err)
	assert.Equal(t, "the player is not in its audience", x.Why)

	m.On(secret, func(ctx *actors.Context) { assert.NoError(t, ctx.SetOwner(ann.Player().Controller)) })
	assert.Equal(t, []string{"ann", "bob"}, m.holders(secret, ann, bob))
}

func TestV1_WhoLeavesAGroupAsItsActorEndsMissesTheLastState(t *testing.T) {
	m := start(t)
	ann := m.Join("ann")
	m.Do(func(ctx *actors.Context) { assert.NoError(t, ctx.SetGroups(ann.ID, 1)) })
	b := m.box(actors.WithAudience(actors.ToGroups(1)))
	original, copied := worldtest.Behaviour[*box](m, b.Ref), worldtest.Behaviour[*box](ann, b.Ref)
	m.On(b.Ref, func(ctx *actors.Context) {
		assert.NoError(t, ctx.SetGroups(ann.ID))
		original.State.Opened = 42
		assert.NoError(t, ctx.Destroy(ctx.Self()))
	})
	m.Converge()
	assert.Zero(t, copied.State.Opened)
}

func TestV1_AnAudienceFollowsItsGroups(t *testing.T) {
	m := start(t)
	ann, bob := m.Join("ann"), m.Join("bob")
	const red, blue = 1, 2
	join := func(id actors.PlayerID, team actors.Group) {
		m.Do(func(ctx *actors.Context) { assert.NoError(t, ctx.SetGroups(id, team)) })
		m.Do(func(ctx *actors.Context) { assert.Equal(t, []actors.Group{team}, ctx.Groups(id)) })
	}
	join(ann.ID, red)
	var bobSaw bool
	bob.Link.Observe(func(p worldtest.Packet) {
		bobSaw = bobSaw || slices.ContainsFunc(p.Items, func(i worldtest.Item) bool { return i.Kind == worldtest.KindSpawn })
	})
	b := m.box(actors.WithAudience(actors.ToGroups(red)))
	rider := m.box(actors.AttachedTo(b.Ref))
	assert.Equal(t, []string{"ann"}, m.holders(b.Ref, ann, bob), "a class that goes by distance takes an audience too")
	assert.False(t, bobSaw)

	join(bob.ID, red)
	join(ann.ID, blue)
	assert.Equal(t, []string{"bob"}, m.holders(b.Ref, ann, bob))
	assert.Equal(t, []string{"bob"}, m.holders(rider.Ref, ann, bob))

	bob.Redial()
	bob.AwaitLevel()
	couple := m.Join("cy", world.WithGuests("dee"))
	join(couple.Players()[1].ID, red)
	assert.Equal(t, []string{"bob", "cy"}, m.holders(b.Ref, ann, bob, couple))
	m.Converge()
}

func TestV1_WhatEndsWithAHiddenParentOrOwnerStaysHidden(t *testing.T) {
	m := start(t)
	ann, bob := m.Join("ann"), m.Join("bob")
	secret := m.box(actors.WithAudience(actors.ToPlayers(ann.ID)))
	child, held := m.box(actors.AttachedTo(secret.Ref)), m.box(actors.OwnedBy(secret.Ref))
	m.On(held.Ref, func(ctx *actors.Context) { assert.NoError(t, ctx.SetRelevancy(actors.RelevancyUseOwner)) })
	m.Converge()
	var arrived []actors.Ref
	bob.Link.Observe(func(p worldtest.Packet) {
		for _, item := range p.Items {
			if item.Kind == worldtest.KindSpawn {
				arrived = append(arrived, item.Actor)
			}
		}
	})
	m.On(secret.Ref, func(ctx *actors.Context) {
		for _, actor := range []actors.Ref{ctx.Self(), child.Ref, held.Ref} {
			assert.NoError(t, ctx.Destroy(actor))
		}
	})
	m.Converge()
	assert.Empty(t, arrived)
}

func TestA13_WhatEndsWithADormantParentIsDestroyedWhereItWasKept(t *testing.T) {
	m := start(t)
	ann := m.Join("ann")
	parent := m.box()
	child := m.box(actors.AttachedTo(parent.Ref))
	m.On(child.Ref, func(ctx *actors.Context) { assert.NoError(t, ctx.SetLinger(0)) })
	m.Converge()
	original, copied := worldtest.Behaviour[*box](m, child.Ref), worldtest.Behaviour[*box](ann, child.Ref)
	m.On(parent.Ref, func(ctx *actors.Context) {
		assert.NoError(t, ctx.SetDormant(true))
		ctx.SetPosition(actors.Vec3{X: 5000})
	})
	require.Equal(t, []string{"ann"}, m.holders(child.Ref, ann))

	m.On(parent.Ref, func(ctx *actors.Context) { assert.NoError(t, ctx.Destroy(ctx.Self())) })
	m.On(child.Ref, func(ctx *actors.Context) {
		original.State.Opened = 42
		assert.NoError(t, ctx.Destroy(ctx.Self()))
	})
	m.Converge()
	assert.EqualValues(t, 42, copied.State.Opened, "its last state")
}

func TestV1_WhatEverybodyHasTakesNoAudience(t *testing.T) {
	m := start(t)
	ann := m.Join("ann")
	m.On(ann.Player().PlayerState, func(ctx *actors.Context) { assert.ErrorIs(t, ctx.SetAudience(actors.Audience{}), reasons.WrongClass) })
	m.on(ann, func(ctx *actors.Context) { assert.ErrorIs(t, ctx.SetAudience(actors.Audience{}), reasons.NotAuthority) })
}
