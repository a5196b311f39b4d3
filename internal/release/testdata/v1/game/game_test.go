package game

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/release/testdata/v1/game/fair"
	"github.com/troupe-net/troupe/internal/release/testdata/v1/game/goods"
	"github.com/troupe-net/troupe/proto/troupepb"
	"github.com/troupe-net/troupe/world/worldtest"
)

func start(t *testing.T) (m *worldtest.Match, ann, bob *worldtest.Client, booth fair.StallRef) {
	config, err := Match()
	require.NoError(t, err)
	m = worldtest.New(t, worldtest.Config{World: config})
	ann, bob = m.Join("ann"), m.Join("bob")
	m.Converge()
	return m, ann, bob, worldtest.Get(m, fair.AllStall)[0]
}

// scalars is the text of the fields that an item and a stall share.
const scalars = `i32: -1 i64: -2 u32: 3 u64: 18446744073709551615 s32: -5 s64: -6 f32: 7 f64: 8 sf32: -9 sf64: -10
	flag: true grade: FINE single: 1.25 exact: 0.1 data: "\x00\xff" maybe: 0 `

func parse[M proto.Message](t *testing.T, m M, text string) M {
	require.NoError(t, prototext.Unmarshal([]byte(text), m))
	return m
}

func same(t *testing.T, want, got proto.Message) {
	assert.True(t, proto.Equal(want, got), "want %v\n got %v", want, got)
}

func TestEveryTypeAndConditionReplicates(t *testing.T) {
	m, ann, bob, booth := start(t)
	const shared = scalars + `sign: "Shut" list: [-1, 3] door {x: 1} right: "r" skip_owner: 1 simulated_only: 1 initial_only: 1
		stock {key: "a" value {` + scalars + `weight: 1.5 angle: 3 maker {id: 2} name: "é" sizes: [0.25]
			sides {key: true value: "up"} inner {number: 1} word: "w"}} `
	s := worldtest.Behaviour[*stall](m, booth.Ref)
	chosen := actors.Audience{Players: []actors.PlayerID{ann.Player().ID}}
	m.On(booth.Ref, func(ctx *actors.Context) {
		parse(t, &s.State, shared+`stepped: 9.9 angle: 361.6 owner_only: 1 autonomous_only: 1 initial_or_owner: 1 custom: 1 chosen: 1 never: 1`)
		assert.NoError(t, s.SetCustomReplicates(ctx, false))
		assert.NoError(t, s.SetChosenAudience(ctx, chosen))
	})
	m.Converge()
	same(t, parse(t, &fair.Stall{}, shared+`stepped: 10 angle: 1.5 chosen: 1`), &worldtest.Behaviour[*stall](ann, booth.Ref).State)
	assert.Equal(t, "Open", worldtest.Behaviour[*stall](ann, booth.Ref).oldSign)

	view := worldtest.Read(bob, booth.Read)
	assert.Equal(t, []any{int32(-1), float32(1.25), 0.1, 10.0, goods.Grade_FINE, "é", "r", true, false, int32(0)}, []any{
		view.GetI32(), view.GetSingle(), view.GetExact(), view.GetStepped(), view.GetGrade(),
		view.GetStock()["a"].Name, view.GetRight(), view.HasMaybe(), view.HasSold(), view.GetChosen(),
	})
}

func TestCallsRunWhereTheySay(t *testing.T) {
	m, ann, bob, _ := start(t)
	pawn := fair.VisitorRef{Ref: ann.Player().Pawn}
	ann.Do(func(ctx *actors.Context) { assert.NoError(t, pawn.Shout(ctx, &fair.Text{Text: "hi"})) })
	m.Tick(30)
	assert.ElementsMatch(t, []string{"note hi", "echo hi"}, worldtest.Behaviour[*visitor](m, pawn.Ref).heard)
	assert.ElementsMatch(t, []string{"whisper hi", "echo hi", "wave"}, worldtest.Behaviour[*visitor](ann, pawn.Ref).heard)
	assert.ElementsMatch(t, []string{"echo hi", "wave"}, worldtest.Behaviour[*visitor](bob, pawn.Ref).heard)
}

func TestAPurchaseIsAnsweredAndPaid(t *testing.T) {
	m, ann, _, booth := start(t)
	pawn := fair.VisitorRef{Ref: ann.Player().Pawn}
	var answers []int32
	then := func(_ *actors.Context, coins *fair.Coins, err error) {
		assert.NoError(t, err)
		answers = append(answers, coins.GetCount())
	}
	ann.Do(func(ctx *actors.Context) { booth.Buy(ctx, &goods.Item{Name: "pie", Weight: 1.4}, then) })
	m.Converge()
	m.Do(func(ctx *actors.Context) {
		booth.AskItem(ctx, &goods.Item{}, then)
		pawn.Purse().AskText(ctx, &fair.Text{}, then)
	})
	m.Converge()
	assert.ElementsMatch(t, []int32{4, 4, 6}, answers)
	same(t, &goods.Item{Name: "pie", Weight: 1.5}, worldtest.Read(ann, booth.Read).GetSold())
	assert.EqualValues(t, 6, worldtest.Read(ann, pawn.Purse().Read).GetCoins())
	ann.On(pawn.Ref, func(ctx *actors.Context) { assert.EqualValues(t, 6, fair.PurseOf(ctx, 0).State.Coins) })
}

func TestComponentsComeAndGo(t *testing.T) {
	m, ann, _, booth := start(t)
	till := fair.PurseRef{Ref: booth.Ref, Key: 7}
	has := func() bool {
		m.Converge()
		return worldtest.Get(ann, func(ctx *actors.Context) bool { view, ok := till.Read(ctx); return ok && view.GetCoins() == 2 })
	}
	m.On(booth.Ref, func(ctx *actors.Context) {
		added, err := fair.AddPurse(ctx, 7, func(p *fair.Purse) { p.Coins = 2 })
		assert.NoError(t, err)
		assert.NoError(t, added.SetReplicates(ctx, true))
	})
	assert.True(t, has())
	m.On(booth.Ref, func(ctx *actors.Context) { assert.NoError(t, fair.PurseOf(ctx, 7).Remove(ctx)) })
	assert.False(t, has())
}

func TestInputIsPredicted(t *testing.T) {
	m, ann, _, _ := start(t)
	pawn, hand := fair.VisitorRef{Ref: ann.Player().Pawn}, fair.ControllerRef{Ref: ann.Player().Controller}
	ann.Do(func(ctx *actors.Context) {
		assert.NoError(t, pawn.SendInput(ctx, &troupepb.CharacterInput{Jump: true}))
		assert.NoError(t, hand.SendInput(ctx, &fair.Stride{Metres: 1.4}))
	})
	m.Tick(1)
	assert.EqualValues(t, 1, worldtest.Read(ann, pawn.Read).GetJumps())
	m.Await(time.Second, "the server to take both inputs", func() bool {
		return worldtest.Read(m, pawn.Read).GetJumps() == 1 && worldtest.Read(m, hand.Read).GetStrides() == 1
	})
}

func TestEachClientHasWhatIsRelevantToIt(t *testing.T) {
	m, ann, bob, booth := start(t)
	m.Do(func(ctx *actors.Context) {
		fair.SpawnSpark(ctx, nil)
		fair.SpawnDiary(ctx, nil, actors.OwnedBy(ann.Player().Controller))
		fair.SpawnHat(ctx, nil, actors.OwnedBy(ann.Player().Pawn))
		fair.SpawnRumour(ctx, nil, actors.WithAudience(actors.Audience{Players: []actors.PlayerID{bob.Player().ID}}))
		fair.SpawnTill(ctx, nil)
	})
	count := func(ctx *actors.Context) []int {
		return []int{len(fair.AllSpark(ctx)), len(fair.AllDiary(ctx)), len(fair.AllHat(ctx)), len(fair.AllRumour(ctx)), len(fair.AllTill(ctx))}
	}
	m.Tick(10)
	assert.Equal(t, []int{1, 1, 1, 0, 0}, worldtest.Get(ann, count))
	m.Tick(40)
	assert.Equal(t, []int{0, 0, 1, 1, 0}, worldtest.Get(bob, count))
	ann.Do(func(ctx *actors.Context) {
		assert.Equal(t, []fair.StallRef{booth}, fair.NearbyStall(ctx, actors.Vec3{X: 5}, 1))
		board, _ := fair.AsBoard(ctx, ctx.GameState())
		view, _ := board.Read(ctx)
		assert.EqualValues(t, 3, view.GetDay())
	})
}
