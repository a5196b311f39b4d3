package state_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	pb "github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/world/worldtest"
)

func (m *match) addGear(r pb.ThingRef, key uint32, level int64) pb.GearRef {
	m.succeed(r.Ref, func(ctx *actors.Context) error {
		_, err := pb.AddGear(ctx, key, func(s *pb.Gear) { s.Level, s.Secret, s.First = level, "hidden", level })
		return err
	})
	return pb.GearRef{Ref: r.Ref, Key: key}
}

func (s *side) gear(r pb.GearRef) *pb.GearComponent {
	return ask(s, r.Ref, func(ctx *actors.Context) *pb.GearComponent { return pb.GearOf(ctx, r.Key) })
}

func TestA7_ComponentsHaveTheirOwnPropertiesAndCalls(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, bob := m.join("ann"), m.join("bob")
		r := m.server.spawn(nil, ann.owns())
		left, right := m.addGear(r, 1, 10), m.addGear(r, 2, 20)
		m.quiesce()
		m.succeed(r.Ref, func(ctx *actors.Context) error {
			pb.GearOf(ctx, 2).State.Level++
			return errors.Join(right.Notice(ctx, note("a")), r.Multicast(ctx, note("b")), left.Notice(ctx, note("c")))
		})
		m.Converge()
		story := slices.DeleteFunc(bob.story(r.Ref), func(s string) bool { return s == "OnRepLevel 20 21" })
		assert.Equal(t, []string{"Notice 2 a", "Multicast b", "Notice 1 c"}, story, "they share the actor's order")
		assert.Equal(t, []string{"OnRepLevel 20 21"}, bob.texts("OnRep"))
		assert.Equal(t, []string{"hidden", ""}, []string{ann.gear(left).State.Secret, bob.gear(left).State.Secret})
	})
}

func TestA7_ComponentsComeAndGoWhileTheActorLives(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		r := m.server.spawn(nil)
		m.quiesce()
		var want []string
		for level := range int64(5) {
			g := m.addGear(r, 7, level)
			m.succeed(r.Ref, func(ctx *actors.Context) error { return g.Notice(ctx, note("new")) })
			m.Tick(1)
			m.succeed(r.Ref, func(ctx *actors.Context) error {
				return errors.Join(g.Notice(ctx, note("last")), pb.GearOf(ctx, 7).Remove(ctx))
			})
			m.Tick(1)
			want = append(want, fmt.Sprint("GearBegin 7 ", level), "Notice 7 new", "Notice 7 last", "GearEnd 7")
		}
		m.Converge()
		assert.Equal(t, want, slices.DeleteFunc(ann.story(r.Ref), func(s string) bool { return strings.HasPrefix(s, "OnRep") }))

		g := m.addGear(r, 7, 9)
		m.Tick(1)
		m.On(r.Ref, func(ctx *actors.Context) { s := &pb.GearOf(ctx, 7).State; s.Level, s.First = 10, 10 })
		m.Converge()
		assert.Equal(t, []int64{10, 9}, []int64{ann.gear(g).State.Level, ann.gear(g).State.First})
	})
}

func TestA7_AComponentReplacedInOneTickIsANewOne(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		r := m.server.spawn(nil)
		m.addGear(r, 1, 5)
		m.quiesce()
		m.succeed(r.Ref, func(ctx *actors.Context) error { return pb.GearOf(ctx, 1).Remove(ctx) })
		m.addGear(r, 1, 0)
		m.Converge()
		assert.Equal(t, []string{"GearEnd 1", "GearBegin 1 0"}, ann.story(r.Ref))
	})
}

func TestA7_AComponentHasItsOwnReplicationSwitch(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		r := m.server.spawn(nil, ann.owns())
		g := m.addGear(r, 0, 1)
		m.succeed(r.Ref, func(ctx *actors.Context) error {
			_, err := pb.AddBrain(ctx, 0, func(s *pb.Brain) { s.Plan = 3 })
			return err
		})
		brain := func(ctx *actors.Context) *pb.BrainComponent { return pb.BrainOf(ctx, 0) }
		m.quiesce()
		assert.Nil(t, ask(ann.side, r.Ref, brain))

		m.succeed(r.Ref, func(ctx *actors.Context) error {
			return errors.Join(brain(ctx).SetReplicates(ctx, true), pb.GearOf(ctx, 0).SetReplicates(ctx, false))
		})
		m.Converge()
		assert.EqualValues(t, 3, ask(ann.side, r.Ref, brain).State.Plan)
		assert.Nil(t, ann.gear(g))
		assert.Equal(t, []string{"ann"}, m.ran("GearEnd"))

		for i := range int64(5) {
			m.succeed(r.Ref, func(ctx *actors.Context) error {
				pb.GearOf(ctx, 0).State.Level = i
				return pb.GearOf(ctx, 0).SetReplicates(ctx, i%2 == 0)
			})
			m.Tick(1)
		}
		m.Converge()
		assert.EqualValues(t, 4, ann.gear(g).State.Level)
	})
}

func TestA7_MisuseOfComponentsIsRefused(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(nil, ann.owns())
	m.addGear(r, 1, 1)
	m.quiesce()
	add := func(ctx *actors.Context) error { _, err := pb.AddGear(ctx, 1, nil); return err }
	assert.ErrorIs(t, m.server.try(r.Ref, add), reasons.Duplicate)
	assert.ErrorIs(t, m.server.try(r.Ref, func(ctx *actors.Context) error { return pb.GearRef{Ref: r.Ref, Key: 2}.Local(ctx, nil) }), reasons.NoComponent)
	ann.on(r.Ref, func(ctx *actors.Context) {
		for _, err := range []error{add(ctx), pb.GearOf(ctx, 1).Remove(ctx), pb.GearOf(ctx, 1).SetReplicates(ctx, false)} {
			assert.ErrorIs(t, err, reasons.NotAuthority)
		}
	})
	m.Converge()
}

func TestA7_ComponentsEndRightAfterAnyChangesOnAnyNetwork(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := start(t, func(c *worldtest.Config) { c.Seed = rapid.Uint64Range(0, 999).Draw(t, "seed") })
		ann := m.join("ann")
		r := m.server.spawn(nil)
		rough := emulate.Conditions{Loss: 0.3, Reorder: 0.3}
		ann.Link.SetConditions(rough, rough)
		ann.Link.Split(rapid.Bool().Draw(t, "split"))
		var shown [2]bool
		for n := range rapid.Int64Range(1, 25).Draw(t, "steps") {
			key, action := rapid.Uint32Range(0, 1).Draw(t, "key"), rapid.IntRange(0, 3).Draw(t, "action")
			m.succeed(r.Ref, func(ctx *actors.Context) (err error) {
				switch g := pb.GearOf(ctx, key); {
				case g == nil:
					shown[key] = true
					_, err = pb.AddGear(ctx, key, func(s *pb.Gear) { s.Level, s.Secret, s.First = n, "hidden", 1 })
				case action == 0:
					shown[key], err = false, g.Remove(ctx)
				case action == 1:
					shown[key] = !shown[key]
					err = g.SetReplicates(ctx, shown[key])
				case action == 2:
					err = ctx.SetOwner(either(ctx.Owner() == 0, ann.controller(), 0))
				default:
					g.State.Level = n
				}
				return err
			})
			m.Tick(rapid.IntRange(0, 1).Draw(t, "ticks"))
		}
		m.Converge()
		for key, want := range shown {
			ref := pb.GearRef{Ref: r.Ref, Key: uint32(key)}
			g := ann.gear(ref)
			if require.Equal(t, want, g != nil); want {
				assert.Equal(t, []int64{m.server.gear(ref).State.Level, 1}, []int64{g.State.Level, g.State.First})
			}
			assert.Len(t, ann.find(fmt.Sprint("GearBegin ", key)), len(ann.find(fmt.Sprint("GearEnd ", key)))+either(want, 1, 0))
		}
	})
}

func TestA7_CallsOnAComponentRunEvenIfItIsReplacedInThatTick(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(nil)
	g := m.addGear(r, 1, 0)
	m.quiesce()
	m.succeed(r.Ref, func(ctx *actors.Context) error {
		return errors.Join(g.Notice(ctx, note("old")), pb.GearOf(ctx, 1).Remove(ctx))
	})
	m.addGear(r, 1, 0)
	m.succeed(r.Ref, func(ctx *actors.Context) error { return g.Notice(ctx, note("new")) })
	m.Converge()
	assert.Equal(t, []string{"Notice 1 old", "GearEnd 1", "GearBegin 1 0", "Notice 1 new"}, ann.story(r.Ref))
}
