package state_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/world/worldtest"
)

// owningPlayer returns the name of the player who owns an actor, or "".
func (m *match) owningPlayer(r pb.ThingRef) string {
	return ask(m.server, r.Ref, func(ctx *actors.Context) string {
		p, _ := ctx.OwningPlayer()
		return p.Name
	})
}

func TestA5_Roles(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, bob := m.join("ann"), m.join("bob")
		pawn, owned := m.server.spawn(nil), m.server.spawn(nil, ann.owns())
		expect := func(s *side, actor actors.Ref, role actors.Role) {
			t.Helper()
			assert.Equal(t, role, ask(s, actor, (*actors.Context).Role))
			assert.Equal(t, role == actors.Authority, ask(s, actor, (*actors.Context).HasAuthority))
			assert.Equal(t, s == m.server, ask(s, actor, (*actors.Context).IsServer))
		}
		m.possess(ann, pawn.Ref)
		m.quiesce()
		expect(m.server, pawn.Ref, actors.Authority)
		expect(m.server, ann.controller(), actors.Authority)
		expect(ann.side, ann.controller(), actors.AutonomousProxy)
		expect(ann.side, pawn.Ref, actors.AutonomousProxy)
		expect(ann.side, owned.Ref, actors.SimulatedProxy)
		expect(bob.side, pawn.Ref, actors.SimulatedProxy)

		m.possess(bob, pawn.Ref)
		m.Converge()
		assert.Equal(t, []string{"RoleChanged simulated"}, ann.story(pawn.Ref))
		assert.Equal(t, []string{"RoleChanged autonomous"}, bob.story(pawn.Ref))
		assert.Equal(t, []actors.Ref{0, pawn.Ref}, []actors.Ref{ann.Player().Pawn, bob.Player().Pawn})
	})
}

func TestA5_AClientKnowsItsPawnWhenNewsOfTheFormerComesLate(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	former, pawn := m.server.spawn(nil), m.server.spawn(nil)
	m.quiesce()
	ann.Link.Split(true)
	ann.Link.Lose(worldtest.Carrying(func(it worldtest.Item) bool { return it.Actor == former.Ref }))
	for _, r := range []pb.ThingRef{former, pawn} {
		m.possess(ann, r.Ref)
		m.Tick(2)
	}
	ann.Link.Heal()
	m.Converge()
	assert.Equal(t, pawn.Ref, ann.Player().Pawn)
}

func TestA6_AChangeInTheChainAppliesToAllBelow(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, bob := m.join("ann"), m.join("bob")
		top := m.server.spawn(nil, ann.owns())
		middle := m.server.spawn(nil, actors.OwnedBy(top.Ref))
		bottom := m.server.spawn(func(s *pb.Thing) { s.Secret = "code" }, actors.OwnedBy(middle.Ref))
		m.quiesce()
		assert.Equal(t, "ann", m.owningPlayer(bottom))

		m.setOwner(middle.Ref, bob.controller())
		m.Do(func(ctx *actors.Context) { assert.NoError(t, bottom.Client(ctx, note("yours"))) })
		m.Converge()
		assert.Equal(t, []string{"ann", "bob", "bob"}, []string{m.owningPlayer(top), m.owningPlayer(middle), m.owningPlayer(bottom)})
		assert.Equal(t, []string{"bob"}, m.ran("Client yours"))
		assert.Equal(t, "code", bob.thing(bottom).State.Secret)
		call := func(ctx *actors.Context) error { return bottom.Server(ctx, note("up")) }
		assert.NoError(t, bob.try(bottom.Ref, call))
		assert.ErrorIs(t, ann.try(bottom.Ref, call), reasons.NotOwner)
	})
}

func TestA6_SetOwnerAppliesToTheNextCall(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, bob := m.join("ann"), m.join("bob")
		r := m.server.spawn(nil, ann.owns())
		m.quiesce()
		m.succeed(r.Ref, func(ctx *actors.Context) error {
			return errors.Join(r.Client(ctx, note("before")), ctx.SetOwner(bob.controller()), r.Client(ctx, note("after")))
		})
		m.Converge()
		assert.Equal(t, []string{"ann"}, m.ran("Client before"))
		assert.Equal(t, []string{"bob"}, m.ran("Client after"))
	})
}

func TestA6_PossessionSetsTheOwner(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	first, second := m.server.spawn(nil), m.server.spawn(nil)
	m.possess(ann, first.Ref)
	assert.Equal(t, ann.controller(), ask(m.server, first.Ref, (*actors.Context).Owner))
	m.possess(ann, second.Ref)
	assert.Equal(t, []string{"", "ann"}, []string{m.owningPlayer(first), m.owningPlayer(second)})
	m.possess(ann, 0)
	assert.Empty(t, m.owningPlayer(second))
}

func TestA6_ACycleIsRefused(t *testing.T) {
	m := start(t)
	top := m.server.spawn(nil)
	middle := m.server.spawn(nil, actors.OwnedBy(top.Ref))
	bottom := m.server.spawn(nil, actors.OwnedBy(middle.Ref))
	for _, owner := range []pb.ThingRef{top, middle, bottom} {
		assert.ErrorIs(t, m.server.try(top.Ref, func(ctx *actors.Context) error { return ctx.SetOwner(owner.Ref) }), reasons.Cycle)
	}
	assert.Zero(t, ask(m.server, top.Ref, (*actors.Context).Owner))
	assert.EqualValues(t, 3, m.Drops()[reasons.Cycle])
}

func TestA6_TwoActorsCannotTakeEachOtherInOneRound(t *testing.T) {
	m := start(t)
	a, b := m.server.spawn(nil).Ref, m.server.spawn(nil).Ref
	for actor, owner := range map[actors.Ref]actors.Ref{a: b, b: a} {
		m.On(actor, func(ctx *actors.Context) {
			ctx.AfterTicks(2, func(ctx *actors.Context) { _ = ctx.SetOwner(owner) }) // Neither can know yet.
		})
	}
	m.Tick(4)
	assert.Contains(t, [][]actors.Ref{{b, 0}, {0, a}}, []actors.Ref{ask(m.server, a, (*actors.Context).Owner), ask(m.server, b, (*actors.Context).Owner)})
	assert.EqualValues(t, 1, m.Drops()[reasons.Cycle])
}

func TestA6_WhenAnOwnerEndsWhatItOwnedIsUnowned(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	top := m.server.spawn(nil, ann.owns())
	middle := m.server.spawn(nil, actors.OwnedBy(top.Ref))
	bottom := m.server.spawn(nil, actors.OwnedBy(middle.Ref))
	m.quiesce()
	m.destroy(top.Ref)
	m.Converge()
	for _, s := range []*side{m.server, ann.side} {
		assert.Zero(t, ask(s, middle.Ref, (*actors.Context).Owner))
		assert.Equal(t, middle.Ref, ask(s, bottom.Ref, (*actors.Context).Owner))
	}
	assert.Empty(t, m.owningPlayer(bottom))
}
