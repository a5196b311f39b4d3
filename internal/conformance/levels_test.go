package conformance

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/internal/conformance/conformancepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

type runner struct {
	pb.RunnerActor
	// dart is the last that it has thrown.
	dart actors.Ref
}

func (*runner) OnAim(*actors.Context, *pb.Text)   {}
func (*runner) OnCheer(*actors.Context, *pb.Text) {}

func (r *runner) Step(ctx *actors.Context, in *pb.Stride) {
	ctx.SetPosition(ctx.Position().Add(actors.Vec3{X: float64(in.Metres)}))
	if in.Throw {
		r.State.Darts--
		r.dart = pb.SpawnDart(ctx, nil).Ref
		_, _ = r.Aim(ctx, text("high")), r.Grunt(ctx, text("hup")) // The transcript shows whether they were sent.
	}
}

func newRace(t *testing.T, more ...actors.Part) *actors.Game {
	game, err := actors.NewGame(append(more,
		pb.RunnerClass(actors.New[runner]), pb.DartClass(actors.New[pb.DartActor]),
		pb.BoardClass(actors.New[pb.BoardActor]), pb.CardClass(actors.New[pb.CardActor]),
	)...)
	require.NoError(t, err)
	game, err = game.With(actors.Level{Name: "yard", Place: func(ctx *actors.Context) {
		pb.SpawnDart(ctx, nil, actors.Keyed("north"))
		pb.SpawnDart(ctx, nil, actors.Keyed("south"))
	}}, actors.Level{Name: "hall"})
	require.NoError(t, err)
	return game
}

// race is the script of a split screen whose guest has a predicted pawn.
type race struct {
	*recorder
	board  actors.Ref
	runner pb.RunnerRef
	// has names the actors that the client has.
	has map[actors.Ref]string
}

// playLevels runs it, over two connections.
func playLevels(t *testing.T) []transcript {
	other := newRace(t, pb.ExtraClass(actors.New[pb.ExtraActor]))
	match := worldtest.Config{World: world.Config{Game: newRace(t)}}
	s := &race{recorder: record(t, match, client.Config{Game: other, Build: minBuild}, world.WithGuests("bob"))}
	for _, act := range []func(){s.join, s.seats, s.prediction, s.travel} {
		act()
	}
	s.next("The client connects again, which ends this connection")
	s.means("the server says goodbye as replaced: the player has connected again")
	old := s.recorder
	s.recorder = old.redial()
	s.client.AwaitLevel()
	s.welcomed(true)
	s.enters(`2 "hall"`, 2)

	s.next("The guest's stay ends, and the connection goes on")
	guest := s.guest()
	s.Do(func(ctx *actors.Context) { s.must(ctx.Kick(guest.ID, "")) })
	s.means("conformance.Card %d stands as owner %d", guest.PlayerState, guest.Controller)
	s.means("conformance.Card %d closes as DESTROYED", guest.PlayerState)
	s.means("troupe.DefaultController %d closes as IRRELEVANT", guest.Controller)
	s.Converge()
	require.NoError(t, s.client.Err())
	return []transcript{
		{"A split screen loads a level, predicts and travels", old.steps},
		{"The same client reconnects", s.steps},
	}
}

func (s *race) guest() actors.Player { return s.client.Players()[1] }

func (s *race) arrives(class string, ref actors.Ref) string {
	name := fmt.Sprint(class, " ", ref)
	s.has[ref] = name
	s.means("%s arrives", name)
	return name
}

// enters says that the client loads a level, and gets its first channels.
func (s *race) enters(level string, epoch int) {
	s.Converge()
	s.has = map[actors.Ref]string{}
	s.Do(func(ctx *actors.Context) { s.board = ctx.GameState() })
	s.means("the client enters level %s, and is to load it", level)
	s.means("the client has loaded level %d", epoch)
	s.arrives("conformance.Board", s.board)
	for seat, p := range s.client.Players() {
		by := []string{"", fmt.Sprint(" by player ", p.ID)}[seat]
		s.means("%s stands as owner %d, owned%s", s.arrives("conformance.Card", p.PlayerState), p.Controller, by)
		s.means("%s stands as owner 0, owned%s, autonomous", s.arrives("troupe.DefaultController", p.Controller), by)
	}
}

func (s *race) join() {
	var south actors.Ref
	s.step().Name += ". A placed actor is gone already, and all other openings overtake the game state's"
	s.Tick(1)
	s.Do(func(ctx *actors.Context) {
		north, _ := ctx.Placed("north")
		south, _ = ctx.Placed("south")
		s.board = ctx.GameState()
		s.must(ctx.Destroy(north))
	})
	s.client.Link.Split(true)
	s.impair(late, worldtest.Spawn(s.board))
	require.True(s.t, s.Until(time.Minute, func() bool { return len(s.held) > 0 }))
	s.Tick(1)
	s.heal()
	s.client.Link.Split(false)
	s.welcomed(true)
	s.enters(`1 "yard" without ["north"]`, 1)
	s.means(`conformance.Dart %d arrives`, south)
	s.means(`conformance.Dart %d was placed as "south"`, south)

	s.next("Another placed actor is destroyed")
	s.Do(func(ctx *actors.Context) { s.must(ctx.Destroy(south)) })
	s.means(`["south"] are gone`)
	s.means("conformance.Dart %d closes as DESTROYED", south)
}

func (s *race) name() string { return fmt.Sprint("conformance.Runner ", s.runner.Ref) }

func (s *race) seats() {
	s.next("The guest gets a pawn")
	guest := s.guest()
	s.Do(func(ctx *actors.Context) {
		s.runner = pb.SpawnRunner(ctx, nil)
		s.must(ctx.Possess(guest.Controller, s.runner.Ref))
	})
	s.means("%s has darts:2", s.arrives("conformance.Runner", s.runner.Ref))
	s.means("%s stands as owner %d, owned by player %d, autonomous", s.name(), guest.Controller, guest.ID)

	s.next("A call on it names the guest's seat")
	made := s.asClient(func(ctx *actors.Context) { s.must(s.runner.Cheer(ctx, text("go"))) })
	s.means(`%s runs Cheer{text:"go"} %s by player %d`, s.name(), made, guest.ID)
}

func (s *race) steer(input *pb.Stride) moment {
	return s.asClient(func(ctx *actors.Context) { s.must(s.runner.SendInput(ctx, input)) })
}

func (s *race) prediction() {
	s.next("A predicted step moves, calls both ways and spawns")
	made := s.steer(&pb.Stride{Metres: 3, Throw: true})
	s.Converge()
	var dart actors.Ref
	s.On(s.runner.Ref, func(ctx *actors.Context) {
		r, _ := actors.Behaviour[*runner](ctx)
		dart = r.dart
	})
	s.means(`%s runs Aim{text:"high"} %s by player %d from its step`, s.name(), made, s.guest().ID)
	s.means("%s takes input {metres:3 throw:true} %s", s.name(), made)
	s.means("%s is checked up to tick %d", s.name(), made.tick)
	s.means(`%s runs Grunt{text:"hup"} of tick %d from its step`, s.name(), made.tick)
	name := s.arrives("conformance.Dart", dart)
	s.means("%s stands as owner %d, owned by player %d", name, s.runner.Ref, s.guest().ID)
	s.means("%s is spawn 1 of pawn %d, from tick %d", name, s.runner.Ref, made.tick)
	s.means("%s has (x):3 (spawns):1 darts:1", s.name())
	require.Zero(s.t, s.client.Stats().Corrections)

	s.next("Input is lost for good, so only a check brings the block that corrects the client")
	s.impair(lost, worldtest.Up)
	s.steer(&pb.Stride{Metres: 1})
	s.Tick(8)
	s.heal()
	s.means("%s is checked up to tick %d", s.name(), s.client.Stats().Tick+1)
	s.Converge()
	require.EqualValues(s.t, 1, s.client.Stats().Corrections)
}

func (s *race) travel() {
	s.next("The match travels")
	s.Do(func(ctx *actors.Context) { s.must(ctx.Travel("hall", nil)) })
	for _, ref := range slices.Sorted(maps.Keys(s.has)) {
		s.means("%s closes as TRAVELLED", s.has[ref])
	}
	s.enters(`2 "hall"`, 2)
}
