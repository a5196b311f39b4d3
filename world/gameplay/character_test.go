package gameplay_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/proto/troupepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/gameplay"
	"github.com/troupe-net/troupe/world/gameplay/gameplaypb"
	"github.com/troupe-net/troupe/world/worldtest"
)

type stick = troupepb.CharacterInput

// walker is a character whose client gives it a list of inputs, one in each tick.
type walker struct {
	gameplay.DefaultCharacter
	inputs []*stick
	// poses holds what each of those inputs has led to.
	poses   []walkerPose
	steered bool
}

type walkerPose struct {
	actors.Vec3
	velocity actors.Vec3
	yaw      float64
	grounded bool
}

func (w *walker) Tick(ctx *actors.Context) {
	if w.steered {
		w.poses = append(w.poses, walkerPose{ctx.Position(), ctx.Velocity(), ctx.Rotation().Yaw, w.Grounded(ctx)})
	}
	if w.steered = len(w.inputs) > 0; w.steered {
		_ = w.SendInput(ctx, w.inputs[0]) // A refusal is among the match's drops.
		w.inputs = w.inputs[1:]
	}
}

// course is a match with one character, whose player is 150 ms away.
type course struct {
	*worldtest.Match
	t      *testing.T
	rate   int
	player *worldtest.Client
	pawn   actors.Ref
}

// newCourse starts a course. When the test ends, it expects that nothing was corrected.
func newCourse(t *testing.T, rate int, character gameplay.Character, start actors.Vec3) *course {
	game, err := actors.NewGame(
		gameplay.Defaults(),
		gameplaypb.CharacterClass(func() *walker { return &walker{DefaultCharacter: gameplay.DefaultCharacter{Character: character}} }),
		gameplaypb.GameModeClass(func() *gameplay.DefaultMode {
			return &gameplay.DefaultMode{Mode: gameplay.Mode{Starts: []actors.Transform{{Position: start}}}}
		}),
	)
	require.NoError(t, err)
	c := &course{t: t, rate: rate, Match: worldtest.New(t, worldtest.Config{World: world.Config{Game: game, TickRate: rate}})}
	way := emulate.Conditions{Delay: 75 * time.Millisecond}
	c.player = c.Connect("ann", client.Config{Network: emulate.Config{Up: way, Down: way}})
	require.True(t, c.Until(time.Minute, func() bool { return c.player.Player().Pawn != 0 }))
	c.pawn = c.player.Player().Pawn
	t.Cleanup(func() {
		c.Converge()
		assert.Zero(t, c.player.Stats().Corrections, "corrections")
		assert.Empty(t, c.Drops())
	})
	return c
}

func among(solids ...gameplay.Box) gameplay.Character {
	return gameplay.Character{Collider: gameplay.Boxes{Radius: 0.5, Height: 2, Solids: solids}}
}

// block returns a box that is endless along Y.
func block(fromX, toX, fromZ, toZ float64) gameplay.Box {
	return solid(xyz(fromX, -1000, fromZ), xyz(toX, 1000, toZ))
}

// play gives a list of inputs, and returns the client's pose after each.
func (c *course) play(inputs ...[]*stick) []walkerPose {
	c.t.Helper()
	w, ok := client.Behaviour[*walker](c.player.Client, c.pawn)
	require.True(c.t, ok)
	w.inputs, w.poses = slices.Concat(inputs...), nil
	require.True(c.t, c.Until(5*time.Minute, func() bool { return !w.steered && len(w.inputs) == 0 }))
	return w.poses
}

// hold returns an input for each tick of some seconds, and at least one.
func (c *course) hold(seconds float64, input *stick) []*stick {
	return slices.Repeat([]*stick{input}, max(int(seconds*float64(c.rate)), 1))
}

func lastPose(poses []walkerPose) walkerPose { return poses[len(poses)-1] }

func apex(poses []walkerPose) (z float64) {
	for _, p := range poses {
		z = max(z, p.Z)
	}
	return z
}

func airborne(poses []walkerPose) int {
	return len(slices.DeleteFunc(slices.Clone(poses), func(p walkerPose) bool { return p.grounded }))
}

func atEachRate(t *testing.T, test func(t *testing.T, rate int)) {
	for _, rate := range []int{20, 30, 60, 128} {
		t.Run(fmt.Sprint(rate, "Hz"), func(t *testing.T) { test(t, rate) })
	}
}

func TestACharacterWalksAtItsSpeedInAnyDirectionAndStops(t *testing.T) {
	atEachRate(t, func(t *testing.T, rate int) {
		c := newCourse(t, rate, gameplay.Character{}, actors.Vec3{})
		for _, wish := range []*stick{{X: 1}, {X: -0.6, Y: 0.8}, {X: 0.71, Y: 0.71}, {Y: -0.5}} {
			poses := c.play(c.hold(1.5, wish), c.hold(0.2, &stick{}))
			walked := poses[rate*3/2-1].Sub(poses[rate/2-1].Vec3)
			assert.InDelta(t, 0, walked.Sub(xyz(wish.X, wish.Y, 0).Scale(6)).Length(), 0.2, "it walked %v for %v", walked, wish)
			assert.Zero(t, lastPose(poses).velocity)
			assert.Zero(t, airborne(poses))
		}
	})
}

func TestACharacterCreepsAtATenthOfItsSpeed(t *testing.T) {
	atEachRate(t, func(t *testing.T, rate int) {
		c := newCourse(t, rate, gameplay.Character{}, actors.Vec3{})
		assert.InDelta(t, 1.2, lastPose(c.play(c.hold(2, &stick{X: 0.1}))).X, 0.12)
	})
}

func TestT4_OversizedInputGivesACharacterNoSpeed(t *testing.T) {
	for _, wish := range []*stick{{X: 1, Y: 1}, {X: 1e9}, {X: -50, Y: 1e6, Jump: true}} {
		c := newCourse(t, 30, gameplay.Character{}, actors.Vec3{})
		poses := c.play(c.hold(3, wish))
		for _, p := range poses {
			require.LessOrEqual(t, math.Hypot(p.velocity.X, p.velocity.Y), 6.01)
		}
		assert.InDelta(t, 17.5, math.Hypot(lastPose(poses).X, lastPose(poses).Y), 0.5)
	}
}

func TestACharacterFacesWhereItWalksUnlessItIsTold(t *testing.T) {
	c := newCourse(t, 30, gameplay.Character{}, actors.Vec3{})
	for i, p := range c.play([]*stick{{Y: 1}, {}, {Y: -1}, {X: 1, Yaw: proto.Float64(45)}, {Y: 1, Yaw: proto.Float64(0)}}) {
		assert.InDelta(t, []float64{90, 90, 270, 45, 0}[i], p.yaw, 0.1)
	}
}

func TestACharacterFallsByGravityAndLands(t *testing.T) {
	atEachRate(t, func(t *testing.T, rate int) {
		c := newCourse(t, rate, gameplay.Character{}, xyz(0, 0, 200))
		poses := c.play(c.hold(6, &stick{}))
		assert.InDelta(t, -20, poses[rate].velocity.Z-poses[0].velocity.Z, 0.5)
		assert.InDelta(t, poses[0].velocity.Z-10, poses[rate].Z-poses[0].Z, 0.3)
		assert.EqualValues(t, -60, slices.MinFunc(poses, func(a, b walkerPose) int { return int(100 * (a.velocity.Z - b.velocity.Z)) }).velocity.Z)
		assert.Equal(t, walkerPose{grounded: true}, lastPose(poses))
	})
}

func TestACharacterJumpsAsHighAtAnyTickRate(t *testing.T) {
	atEachRate(t, func(t *testing.T, rate int) {
		c := newCourse(t, rate, gameplay.Character{}, actors.Vec3{})
		poses := c.play(c.hold(0.5, &stick{Jump: true}), c.hold(1, &stick{}))
		assert.InDelta(t, 7*7/(2*20.0), apex(poses), 0.05, "holding the button adds nothing")
		assert.InDelta(t, 0.7, float64(airborne(poses))/float64(rate), 0.06)
	})
}

func TestACharacterKeepsItsCourseInTheAirAndSteersLess(t *testing.T) {
	c := newCourse(t, 30, gameplay.Character{}, actors.Vec3{})
	poses := c.play(c.hold(1, &stick{X: 1}), c.hold(0, &stick{X: 1, Jump: true}), c.hold(0.2, &stick{}), c.hold(0.2, &stick{X: -1}))
	assert.EqualValues(t, 6, poses[36].velocity.X)
	assert.InDelta(t, 6-0.2*0.3*60, lastPose(poses).velocity.X, 0.05)
}

func TestACharactersSettingsReplaceTheDefaults(t *testing.T) {
	c := newCourse(t, 30, gameplay.Character{Speed: 3, Acceleration: 3, JumpSpeed: 4, Gravity: 4, AirControl: -1}, actors.Vec3{})
	poses := c.play(c.hold(2, &stick{X: 1}), c.hold(1.5, &stick{Y: 1, Jump: true}))
	assert.InDelta(t, 1.5, poses[14].velocity.X, 0.01)
	assert.EqualValues(t, 3, poses[59].velocity.X)
	assert.InDelta(t, 2, apex(poses), 0.07)
	assert.Equal(t, poses[60].velocity.Y, lastPose(poses).velocity.Y)

	c = newCourse(t, 30, gameplay.Character{JumpSpeed: -1}, actors.Vec3{})
	assert.Zero(t, apex(c.play(c.hold(1, &stick{Jump: true}))))
}

func TestACharacterStopsAtAWallAndSlidesAlongIt(t *testing.T) {
	atEachRate(t, func(t *testing.T, rate int) {
		c := newCourse(t, rate, among(block(3, 3.01, 0, 5)), actors.Vec3{})
		stopped := lastPose(c.play(c.hold(2, &stick{X: 1})))
		assert.Equal(t, xyz(2.5, 0, 0), stopped.Vec3)
		slid := lastPose(c.play(c.hold(2, &stick{X: 0.6, Y: 0.8})))
		assert.Equal(t, 2.5, slid.X)
		assert.InDelta(t, 2*0.8*6, slid.Y, 1.5)
		assert.Less(t, lastPose(c.play(c.hold(0.5, &stick{X: -1}))).X, 0.5, "it comes away freely")
	})
}

func TestACharacterJumpsOntoALedgeAndFallsOffItsFarSide(t *testing.T) {
	atEachRate(t, func(t *testing.T, rate int) {
		c := newCourse(t, rate, among(block(2, 9, 0, 1)), actors.Vec3{})
		assert.Equal(t, xyz(1.5, 0, 0), lastPose(c.play(c.hold(1, &stick{X: 1}))).Vec3)
		on := lastPose(c.play(c.hold(0, &stick{X: 1, Jump: true}), c.hold(0.8, &stick{X: 1})))
		assert.True(t, on.grounded)
		assert.EqualValues(t, 1, on.Z)
		poses := c.play(c.hold(2, &stick{X: 1}))
		assert.InDelta(t, math.Sqrt(2*1/20.0), float64(airborne(poses))/float64(rate), 0.06)
		assert.Zero(t, lastPose(poses).Z)
	})
}

func TestACharacterCannotClimbAWallThatIsHigherThanItsJump(t *testing.T) {
	c := newCourse(t, 30, among(block(2, 9, 0, 1.3)), actors.Vec3{})
	poses := c.play(c.hold(5, &stick{X: 1, Jump: true}))
	assert.Equal(t, 1.5, lastPose(poses).X)
	assert.Less(t, apex(poses), 1.25)
}

func TestACharacterKeepsItsFeetOnStepsDown(t *testing.T) {
	atEachRate(t, func(t *testing.T, rate int) {
		c := newCourse(t, rate, among(block(-1, 1, 0, 0.75), block(1, 2, 0, 0.5), block(2, 3, 0, 0.25)), xyz(0, 0, 0.75))
		poses := c.play(c.hold(1, &stick{X: 1}))
		assert.Zero(t, airborne(poses))
		assert.Zero(t, lastPose(poses).Z)
	})
}

func TestACharacterDropsAtOnceFromACeiling(t *testing.T) {
	atEachRate(t, func(t *testing.T, rate int) {
		c := newCourse(t, rate, among(block(-5, 5, 2.5, 3)), actors.Vec3{})
		poses := c.play(c.hold(0, &stick{Jump: true}), c.hold(1, &stick{}))
		assert.Equal(t, 0.5, apex(poses))
		assert.InDelta(t, 0.08+math.Sqrt(2*0.5/20), float64(airborne(poses))/float64(rate), 0.06)
	})
}

// hillside is ground that rises along X.
type hillside struct{ slope float64 }

func (h hillside) Sweep(_ *actors.Context, _, to actors.Vec3) gameplay.Hit {
	ground := to.X * h.slope
	return gameplay.Hit{End: xyz(to.X, to.Y, max(to.Z, ground)), Grounded: to.Z <= ground}
}

func TestACharacterFollowsTheGroundOfAGamesOwnCollider(t *testing.T) {
	c := newCourse(t, 30, gameplay.Character{Collider: hillside{0.37}}, actors.Vec3{})
	poses := c.play(c.hold(1, &stick{X: 1}), c.hold(2, &stick{X: -1}))
	for _, p := range poses {
		require.InDelta(t, p.X*0.37, p.Z, 0.01)
	}
	assert.Zero(t, airborne(poses))
	assert.Less(t, lastPose(poses).Z, -1.0)
}

func TestT5_ACharacterThatRoamsAmongBoxesIsNeverCorrected(t *testing.T) {
	character := among(block(4, 5, 0, 9), block(-5, -4.003, 0, 9), solid(xyz(1, 1, 0), xyz(2.333, 3, 0.777)), solid(xyz(-3, -3, 2.6), xyz(0, 0, 3)))
	atEachRate(t, func(t *testing.T, rate int) {
		c := newCourse(t, rate, character, actors.Vec3{})
		var inputs []*stick
		for i := range 600 {
			angle := float64(i) / float64(rate)
			inputs = append(inputs, &stick{X: math.Cos(angle), Y: math.Cos(3 * angle), Jump: i%47 == 0})
		}
		for _, p := range c.play(inputs) {
			require.Less(t, intrusion(character.Collider.(gameplay.Boxes), p.Vec3), overlap)
		}
	})
}

func TestTheServerCanLaunchACharacter(t *testing.T) {
	c := newCourse(t, 30, gameplay.Character{}, actors.Vec3{})
	c.On(c.pawn, func(ctx *actors.Context) {
		ctx.Teleport(xyz(10, 0, 0))
		ctx.SetVelocity(xyz(20, 0, 10))
	})
	poses := c.play(c.hold(2, &stick{}))
	assert.InDelta(t, 2.5, apex(poses), 0.05)
	assert.InDelta(t, 10+20+20*20/(2*60.0), lastPose(poses).X, 1)
}

// glider is a character whose wish is any floats, as that of an input with no step is.
type glider struct {
	gameplay.DefaultCharacter
	wish actors.Vec3
}

func (g *glider) Step(ctx *actors.Context, _ *stick) { g.Move(ctx, g.wish, false) }

func TestNoWishKeepsACharacterFromFalling(t *testing.T) {
	for _, x := range []float64{math.NaN(), math.Inf(-1), math.MaxFloat64} {
		t.Run(fmt.Sprint(x), func(t *testing.T) {
			game, err := actors.NewGame(gameplay.Defaults(), gameplaypb.CharacterClass(func() *glider { return &glider{wish: actors.Vec3{X: x}} }))
			require.NoError(t, err)
			m := worldtest.New(t, worldtest.Config{World: world.Config{Game: game}})
			var pawn actors.Ref
			m.Do(func(ctx *actors.Context) { pawn = gameplaypb.SpawnCharacter(ctx, nil, actors.At(xyz(0, 0, 5))).Ref })
			m.Tick(60)
			m.On(pawn, func(ctx *actors.Context) { assert.Zero(t, ctx.Position()) })
			assert.Empty(t, m.Drops())
		})
	}
}
