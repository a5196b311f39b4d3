package building_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/building/buildingpb"
	"github.com/troupe-net/troupe/proto/troupepb"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/gameplay/gameplaypb"
)

func TestA12_AnActorEndsWithItsLifespanOnTheSideThatHasAuthority(t *testing.T) {
	m := start(t)
	ann := m.Join("ann")
	var lived []uint64
	spark := func(ctx *actors.Context) {
		born := ctx.Tick()
		ctx.Watch(pb.SpawnSpark(ctx, nil).Ref, func(ctx *actors.Context, why actors.Reason) {
			assert.Equal(t, reasons.Destroyed, why)
			lived = append(lived, ctx.Tick()-born)
		})
	}
	m.everywhere(spark, ann)
	m.Tick(second)
	assert.Equal(t, []uint64{second / 2, second / 2}, lived)
	assert.Zero(t, m.Drops()[reasons.NotAuthority])
	m.on(ann, func(ctx *actors.Context) { assert.Empty(t, pb.AllSpark(ctx)) })
}

func TestA11_ATornOffCopyHasItsLifespan(t *testing.T) {
	m := start(t)
	ann := m.Join("ann")
	var spark actors.Ref
	m.Do(func(ctx *actors.Context) { spark = pb.SpawnSpark(ctx, nil).Ref })
	m.Tick(2)
	m.On(spark, func(ctx *actors.Context) { assert.NoError(t, ctx.TearOff()) })
	m.Tick(2)
	require.Contains(t, ann.Actors(), spark)
	m.Tick(second)
	assert.NotContains(t, ann.Actors(), spark)
}

func TestTimersRoundADurationUpToTicks(t *testing.T) {
	m := start(t)
	var fired []uint64
	m.Do(func(ctx *actors.Context) {
		from := ctx.Tick()
		note := func(ctx *actors.Context) { fired = append(fired, ctx.Tick()-from) }
		ctx.After(0, note)
		ctx.After(110*time.Millisecond, note)
		ctx.Every(time.Second/2, note)
	})
	m.Tick(second + 2)
	assert.Equal(t, []uint64{1, 4, 15, 30}, fired)
}

func TestA14_AllListsTheActorsOfAClassThatASideCanRead(t *testing.T) {
	m := start(t)
	ann := m.Join("ann")
	first, gone, far, last := m.box(), m.box(), m.box(actors.At(actors.Vec3{X: 1000})), m.box()
	m.Do(func(ctx *actors.Context) { assert.NoError(t, ctx.Destroy(gone.Ref)) })
	m.Converge()
	m.Do(func(ctx *actors.Context) {
		assert.Equal(t, []pb.BoxRef{first, far, last}, pb.AllBox(ctx))
		assert.ElementsMatch(t, []actors.Ref{first.Ref, last.Ref, ann.Player().Pawn}, ctx.Nearby(actors.Vec3{}, 1), "what stands nowhere is near nothing")
		assert.Equal(t, []pb.ModeRef{{Ref: ctx.GameMode()}}, pb.AllMode(ctx))
		pb.SpawnBox(ctx, nil, actors.At(actors.Vec3{X: 1000}))
	})
	m.Do(func(ctx *actors.Context) { assert.Len(t, pb.AllBox(ctx), 3, "a new one has yet to be published") })
	m.on(ann, func(ctx *actors.Context) { assert.Equal(t, []pb.BoxRef{first, last}, pb.AllBox(ctx)) })
}

func TestP10_AVectorOfTheSchemaArrivesToTheCentimetre(t *testing.T) {
	m := start(t)
	ann := m.Join("ann")
	var b pb.BoxRef
	m.Do(func(ctx *actors.Context) {
		b = pb.SpawnBox(ctx, func(b *pb.Box) { b.Aim = actors.Vec3{X: 1.234, Z: -2}.Proto() })
	})
	m.Converge()
	m.on(ann, func(ctx *actors.Context) {
		v, _ := b.Read(ctx)
		assert.InDelta(t, 0, actors.Vec3Of(v.GetAim()).Distance(actors.Vec3{X: 1.23, Z: -2}), 1e-9)
	})
}

func TestA13_AParentSeatsAnotherActorWhichThenThinksInTheWorldsTerms(t *testing.T) {
	m := start(t)
	ann := m.Join("ann")
	cart, load := m.box(actors.At(actors.Vec3{X: 10}), actors.Facing(actors.Rotation{Yaw: 90})), m.box()
	m.On(cart.Ref, func(ctx *actors.Context) {
		assert.NoError(t, ctx.Attach(load.Ref, ctx.Self(), actors.Transform{Position: actors.Vec3{X: 1}}))
	})
	m.Converge()
	near := func(want, got actors.Vec3) { assert.InDelta(t, 0, want.Distance(got), 1e-9, "%v", got) }
	children := func(ctx *actors.Context) { assert.Equal(t, []actors.Ref{load.Ref}, ctx.Children()) }
	m.On(cart.Ref, children)
	require.NoError(t, ann.Client.On(cart.Ref, children))
	m.on(ann, func(ctx *actors.Context) { assert.ErrorIs(t, ctx.Detach(load.Ref), reasons.NotAuthority) })
	m.On(load.Ref, func(ctx *actors.Context) {
		near(actors.Vec3{X: 10, Y: 1}, ctx.Position())
		ctx.SetPosition(actors.Vec3{X: 7})
		ctx.SetRotation(actors.Rotation{Yaw: 100})
		near(actors.Vec3{Y: 3}, ctx.Offset().Position)
		assert.InDelta(t, 10, ctx.Offset().Rotation.Yaw, 1e-9)
	})
	m.On(cart.Ref, func(ctx *actors.Context) {
		assert.NoError(t, ctx.Detach(load.Ref))
		assert.ErrorIs(t, ctx.Attach(load.Ref, 0, actors.Transform{}), reasons.NoActor)
		assert.ErrorIs(t, ctx.Attach(1<<30, ctx.Self(), actors.Transform{}), reasons.NoActor)
		ctx.SetPosition(actors.Vec3{X: 50})
	})
	m.Converge()
	m.everywhere(func(ctx *actors.Context) {
		v, _ := load.Read(ctx)
		near(actors.Vec3{X: 7}, v.Position)
		assert.Zero(t, v.Parent)
	}, ann)
}

func TestA13_AChildKnowsItsPlaceInTheTickThatItsParentIsSpawned(t *testing.T) {
	m := start(t)
	var cart, load pb.BoxRef
	m.Do(func(ctx *actors.Context) {
		cart = pb.SpawnBox(ctx, nil, actors.At(actors.Vec3{X: 50}))
		load = pb.SpawnBox(ctx, nil, actors.AttachedTo(cart.Ref), actors.At(actors.Vec3{X: 1}))
	})
	m.On(load.Ref, func(ctx *actors.Context) {
		assert.Equal(t, actors.Vec3{X: 51}, ctx.Position())
		ctx.SetPosition(actors.Vec3{X: 52})
		assert.Equal(t, actors.Vec3{X: 2}, ctx.Offset().Position)
		_, shown := ctx.Display(cart.Ref)
		assert.False(t, shown, "it has yet to be published")
	})
}

func TestT5_AnAttachedCharacterStaysInItsSeatWithNoCorrection(t *testing.T) {
	m := start(t)
	ann := m.Join("ann")
	cart, seat := m.box(), actors.Vec3{Y: 0.5, Z: 1}
	pawn := gameplaypb.CharacterRef{Ref: ann.Player().Pawn}
	m.On(cart.Ref, func(ctx *actors.Context) {
		assert.NoError(t, ctx.Attach(pawn.Ref, ctx.Self(), actors.Transform{Position: seat}))
		ctx.EveryTicks(1, func(ctx *actors.Context) {
			ctx.SetPosition(ctx.Position().Add(actors.Vec3{X: 0.1}))
			ctx.SetRotation(actors.Rotation{Yaw: ctx.Rotation().Yaw + 1})
		})
	})
	for range 2 * second {
		m.on(ann, func(ctx *actors.Context) {
			assert.NoError(t, pawn.SendInput(ctx, &troupepb.CharacterInput{X: 1, Jump: true}))
		})
		m.Tick(1)
	}
	m.On(pawn.Ref, func(ctx *actors.Context) { assert.Equal(t, seat, ctx.Offset().Position) })
	assert.Zero(t, ann.Stats().Corrections)
}

func TestA13_AClientDoesNotDrawAChildWhoseParentItHasNeverHad(t *testing.T) {
	m := start(t)
	ann := m.Join("ann")
	far := m.box(actors.At(actors.Vec3{X: 500}))
	marker := m.box(actors.AttachedTo(far.Ref), actors.WithAudience(actors.ToPlayers(ann.ID)))
	m.Tick(second)
	require.Contains(t, ann.Actors(), marker.Ref)
	_, shown := ann.Display(marker.Ref)
	assert.False(t, shown)

	m.On(far.Ref, func(ctx *actors.Context) { ctx.Teleport(actors.Vec3{X: 100}) })
	m.Tick(second)
	at, _ := ann.Display(marker.Ref)
	assert.Equal(t, actors.Vec3{X: 100}, at.Position)
}

// shownBox is a client's box, which adds to what both sides run.
type shownBox struct {
	box
	begun *int
}

func (b *shownBox) BeginPlay(*actors.Context) { *b.begun++ }

func TestWithReplacesAClassOrALevelAndLeavesTheGameAsItWas(t *testing.T) {
	m, begun := start(t), 0
	plain := newGame(t)
	shown, err := plain.With(pb.BoxClass(func() *shownBox { return &shownBox{begun: &begun} }))
	require.NoError(t, err)
	ann := m.Connect("ann", client.Config{Game: shown})
	ann.AwaitLevel()
	m.Connect("bob", client.Config{Game: plain}).AwaitLevel()
	b := m.box()
	assert.Equal(t, 1, begun)
	outer, _ := client.Behaviour[*shownBox](ann.Client, b.Ref)
	inner, _ := client.Behaviour[*box](ann.Client, b.Ref)
	assert.Same(t, &outer.box, inner, "shared code still finds its own type")
	_, found := client.Behaviour[*member](ann.Client, b.Ref)
	assert.False(t, found)

	levels, err := plain.With(actors.Level{Name: "a"}, actors.Level{Name: "b"})
	require.NoError(t, err)
	_, err = levels.With(actors.Level{Name: "a", Place: func(*actors.Context) {}})
	assert.NoError(t, err)
}
