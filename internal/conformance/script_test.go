package conformance

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/internal/conformance/conformancepb"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

// play runs the script.
func play(t *testing.T) []transcript {
	other := newGame(t, pb.ExtraClass(actors.New[pb.ExtraActor]))
	s := &script{recorder: record(t, worldtest.Config{}, client.Config{Game: other, Build: minBuild})}
	s.join(true)
	for _, act := range []func(){s.arrivals, s.movement, s.types, s.components, s.calls, s.disorder, s.upstream, s.large, s.departures} {
		act()
	}
	s.next("The client leaves")
	s.client.Close()
	s.means("the client says goodbye as left")
	all := []transcript{s.awaitEnd("A client with another table plays")}

	s = &script{recorder: record(t, worldtest.Config{FirstTick: 1 << 60, FirstPacket: 1 << 61}, client.Config{Build: minBuild + 1})}
	s.join(false)
	s.next("The server ends the connection")
	s.Do(func(ctx *actors.Context) { s.must(ctx.Kick(s.client.ID, "time is up")) })
	s.means("the server says goodbye as kicked: time is up")
	all = append(all, s.awaitEnd("A client with the server's table, and counters that a double cannot hold"))

	r := record(t, worldtest.Config{}, client.Config{Build: minBuild - 1})
	r.means("the server says goodbye as incompatible: the client is build 6, and the server needs 7 or later")
	return slices.Concat(all, []transcript{r.awaitEnd("A client that is too old")}, playLevels(t))
}

type script struct {
	*recorder
	controller actors.Ref
	// hero is the client's pawn. The others walk beside it.
	hero   pb.WalkerRef
	others []pb.WalkerRef
	crate  pb.CrateRef
}

func name(w pb.WalkerRef) string { return fmt.Sprint("conformance.Walker ", w.Ref) }

func (s *script) crateName() string { return fmt.Sprint("conformance.Crate ", s.crate.Ref) }

func text(s string) *pb.Text { return &pb.Text{Text: s} }

// on runs fn in a walker on the server, and then the tick that sends what it did.
func (s *script) on(ref pb.WalkerRef, fn func(ctx *actors.Context, w *walker)) {
	s.On(ref.Ref, func(ctx *actors.Context) {
		w, _ := actors.Behaviour[*walker](ctx)
		fn(ctx, w)
	})
	s.Tick(1)
}

func (s *script) onCrate(fn func(ctx *actors.Context, c *pb.CrateActor)) {
	s.On(s.crate.Ref, func(ctx *actors.Context) {
		c, _ := actors.Behaviour[*pb.CrateActor](ctx)
		fn(ctx, c)
	})
	s.Tick(1)
}

// runs says that a walker runs a call that was made at a tick.
func (s *script) runs(w pb.WalkerRef, call, args string, tick uint64) {
	s.means("%s runs %s{text:%q} of tick %d", name(w), call, args, tick)
}

func (s *script) join(table bool) {
	s.Converge()
	s.controller = s.client.Player().Controller
	s.welcomed(table)
	s.means(`the client enters level 1 ""`)
	s.means("troupe.DefaultController %d arrives", s.controller)
	s.means("troupe.DefaultController %d stands as owner 0, owned, autonomous", s.controller)
}

func (s *script) arrivals() {
	s.next("A walker arrives with a default, an initial field and a hidden one")
	s.Do(func(ctx *actors.Context) {
		s.hero = pb.SpawnWalker(ctx, func(w *pb.Walker) { w.Ammo, w.Skin = 12, "red" }, actors.At(actors.Vec3{X: 0.07, Y: -2}))
	})
	s.means("%s arrives", name(s.hero))
	s.means("%s has (x):0.07 (y):-2 health:100", name(s.hero))
	s.means(`%s has skin:"red"`, name(s.hero))

	s.next("Possession amends it, and reveals the hidden field")
	s.Do(func(ctx *actors.Context) { s.must(ctx.Possess(s.controller, s.hero.Ref)) })
	s.means("%s has ammo:12", name(s.hero))
	s.means("%s stands as owner %d, owned, autonomous", name(s.hero), s.controller)

	s.next("Three more arrive")
	s.Do(func(ctx *actors.Context) {
		for range 3 {
			w := pb.SpawnWalker(ctx, nil)
			s.others = append(s.others, w)
			s.means("%s arrives", name(w))
			s.means("%s has health:100", name(w))
		}
	})
}

// walk moves the first and the last of the others, and wounds the one between.
func (s *script) walk(i int, seen bool) {
	first, last := actors.Vec3{X: float64(i*i) / 4, Y: float64(i)}, actors.Vec3{X: float64(-3 * i), Y: float64(-i*i) / 2}
	s.On(s.others[0].Ref, func(ctx *actors.Context) { ctx.SetPosition(first) })
	s.On(s.others[2].Ref, func(ctx *actors.Context) { ctx.SetPosition(last) })
	s.on(s.others[1], func(_ *actors.Context, w *walker) { w.State.Health = int32(100 - i) })
	if seen {
		s.means("%s has (x):%v (y):%v", name(s.others[0]), first.X, first.Y)
		s.means("%s has health:%d", name(s.others[1]), 100-i)
		s.means("%s has (x):%v (y):%v", name(s.others[2]), last.X, last.Y)
	}
}

func (s *script) movement() {
	s.next("Neighbours share a shape")
	for i, w := range s.others {
		s.On(w.Ref, func(ctx *actors.Context) { ctx.SetVelocity(actors.Vec3{Z: float64(i + 1)}) })
		s.means("%s has (vz):%d", name(w), i+1)
	}

	s.next("Shapes alternate, and positions are extrapolated")
	for i := 1; i <= 4; i++ {
		s.walk(i, true)
	}
	s.begin("Blocks are lost, so baselines are older and further apart")
	for i := 5; i <= 12; i++ {
		seen := i == 7 || i >= 11
		if !seen {
			s.impair(lost, worldtest.Down)
		}
		s.walk(i, seen)
		s.heal()
	}

	s.next("A late block is not applied")
	s.impair(late, worldtest.Property(s.hero.Ref, "ammo"))
	s.on(s.hero, func(_ *actors.Context, w *walker) { w.State.Ammo, w.State.Health = 11, 50 })
	s.on(s.hero, func(_ *actors.Context, w *walker) { w.State.Ammo, w.State.Health = 12, 40 })
	s.heal()
	s.means("%s has health:40", name(s.hero))

	s.next("Every built-in field changes, and an angle wraps both ways")
	s.on(s.others[1], func(ctx *actors.Context, _ *walker) {
		ctx.Teleport(actors.Vec3{})
		s.must(ctx.Attach(ctx.Self(), s.hero.Ref, actors.Transform{Position: actors.Vec3{X: 1, Y: 2, Z: 3}, Rotation: actors.Rotation{Yaw: -45, Pitch: 22.5, Roll: 180}}))
		ctx.SetVelocity(actors.Vec3{X: 0.5, Y: -0.25, Z: 9.81})
	})
	s.means("%s has (x):1 (y):2 (z):3 (yaw):315 (pitch):22.5 (roll):180 (vx):0.5 (vy):-0.25 (vz):9.81 (teleports):1 (parent):%d", name(s.others[1]), s.hero.Ref)
	s.on(s.others[1], func(ctx *actors.Context, _ *walker) {
		ctx.SetOffset(actors.Transform{Position: ctx.Offset().Position, Rotation: actors.Rotation{Yaw: 45, Pitch: 22.5, Roll: 180}})
	})
	s.means("%s has (yaw):45", name(s.others[1]))

	s.next("With no acknowledgements, blocks become absolute")
	s.impair(lost, worldtest.Up)
	for i := range int32(31) {
		s.on(s.others[0], func(_ *actors.Context, w *walker) { w.State.Health = -i })
		s.means("%s has health:%d", name(s.others[0]), -i)
	}
	s.heal()

	s.next("A slow actor outlives the server's memory of its baseline's numbers")
	s.on(s.others[0], func(ctx *actors.Context, w *walker) {
		s.must(ctx.SetUpdateFrequency(0.75), ctx.ForceNetUpdate())
		w.State.Health = 1
	})
	s.means("%s has health:1", name(s.others[0]))
	for range 35 {
		s.on(s.others[0], func(_ *actors.Context, w *walker) { w.State.Health++ })
	}
	s.means("%s has health:36", name(s.others[0]))
}

func (s *script) types() {
	s.next("A crate arrives with every type, and a transform that is sent only once")
	s.Do(func(ctx *actors.Context) {
		s.crate = pb.SpawnCrate(ctx, func(c *pb.Crate) {
			proto.Merge(c, &pb.Crate{
				I32: math.MinInt32, I64: math.MinInt64, U32: math.MaxUint32, U64: math.MaxUint64, S32: -5, S64: math.MaxInt64,
				F32: 1 << 31, F64: 1 << 63, Sf32: -9, Sf64: -10, Flag: true, Colour: pb.Colour_BLUE, Single: -1.5, Exact: math.Pi,
				Stepped: -0.074, Angle: -3, Ref: s.hero.Proto(), Custom: 26,
				Text: "héllo", Data: []byte{0, 255}, Maybe: proto.Int32(0), List: []int32{-1, 0, 1},
				Counts: map[string]int32{"b": 0, "a": -1}, Point: &pb.Point{X: 1.3, Y: -2}, Choice: &pb.Crate_Left{Left: 0},
			})
		}, actors.At(actors.Vec3{Z: 4}))
	})
	s.means("%s arrives", s.crateName())
	s.means("%s has i32:-2147483648 i64:-9223372036854775808 u32:4294967295 u64:18446744073709551615 s32:-5 s64:9223372036854775807 "+
		"f32:2147483648 f64:9223372036854775808 sf32:-9 sf64:-10 flag:true colour:2 single:-1.5 exact:3.141592653589793 "+
		`stepped:-0.07 angle:357 ref:%d custom:26 text:"héllo" data:"\x00\xff" maybe:0 list:-1 list:0 list:1 `+
		`counts:{key:"a" value:-1} counts:{key:"b" value:0} point:{x:1.5 y:-2} left:0`, s.crateName(), s.hero.Ref)
	s.means("%s has (z):4", s.crateName())

	s.next("Numbers wrap round 64 bits, fields are unset, and a oneof changes its member")
	s.onCrate(func(_ *actors.Context, c *pb.CrateActor) {
		c.State.I64, c.State.S64, c.State.Exact, c.State.Ref = math.MaxInt64, -2, math.Inf(-1), nil
		c.State.Maybe, c.State.Point, c.State.Choice = nil, &pb.Point{}, &pb.Crate_Right{Right: "r"}
	})
	s.means(`%s has i64:9223372036854775807 s64:-2 exact:-Inf ref:0 maybe:unset point:{} left:unset right:"r"`, s.crateName())

	s.next("A field is hidden, changes unseen, and is shown again")
	s.onCrate(func(ctx *actors.Context, c *pb.CrateActor) { s.must(c.SetCustomReplicates(ctx, false)) })
	s.onCrate(func(_ *actors.Context, c *pb.CrateActor) { c.State.Custom = 27 })
	s.onCrate(func(ctx *actors.Context, c *pb.CrateActor) {
		c.State.Custom = 28
		s.must(c.SetCustomReplicates(ctx, true))
	})
	s.means("%s has custom:28", s.crateName())

	s.next("A blob is patched, with copies forwards and backwards")
	const first, second = "the first half of a longer text; ", "and then all that comes after it; "
	for _, log := range []string{first + second, first + "news; " + second, second + first + "end"} {
		s.on(s.hero, func(_ *actors.Context, w *walker) { w.State.Log = log })
		s.means("%s has log:%q", name(s.hero), log)
	}
}

func (s *script) components() {
	lamp := func(key int) string { return fmt.Sprint(name(s.hero), " conformance.Lamp ", key) }
	add := func(ctx *actors.Context, key uint32) *pb.LampComponent {
		l, err := pb.AddLamp(ctx, key, func(l *pb.Lamp) { l.Level, l.Label, l.Batch = 1, "lamp", int32(key) })
		s.must(err)
		return l
	}
	s.next("A component is added, and takes a call in the same tick")
	s.on(s.hero, func(ctx *actors.Context, _ *walker) { s.must(add(ctx, 5).Flash(ctx, text("on"))) })
	s.means("%s arrives", lamp(5))
	s.means(`%s has level:1 batch:5 label:"lamp"`, lamp(5))
	s.means(`%s runs Flash{text:"on"} of tick %d`, lamp(5), s.LastTick())

	s.next("A block overtakes the amendment that adds another")
	s.impair(late, worldtest.Carrying(func(it worldtest.Item) bool { return it.Kind == worldtest.KindAmend }))
	s.on(s.hero, func(ctx *actors.Context, _ *walker) { add(ctx, 9) })
	s.on(s.hero, func(ctx *actors.Context, _ *walker) { pb.LampOf(ctx, 9).State.Level = 2 })
	s.heal()
	s.means("%s arrives", lamp(9))
	s.means(`%s has level:1 batch:9 label:"lamp"`, lamp(9))
	s.means("%s has level:2", lamp(9))

	s.next("One component changes, and the other is removed")
	s.on(s.hero, func(ctx *actors.Context, _ *walker) { pb.LampOf(ctx, 9).State.Level = -3 })
	s.means("%s has level:-3", lamp(9))
	s.on(s.hero, func(ctx *actors.Context, _ *walker) { s.must(pb.LampOf(ctx, 5).Remove(ctx)) })
	s.means("%s is removed", lamp(5))

	s.next("Fields of different classes share a context: level with colour, and an absolute level with (teleports)")
	s.On(s.hero.Ref, func(ctx *actors.Context) { pb.LampOf(ctx, 9).State.Level = 900 })
	s.onCrate(func(_ *actors.Context, c *pb.CrateActor) { c.State.Colour = pb.Colour_RED })
	s.means("%s has level:900", lamp(9))
	s.means("%s has colour:1", s.crateName())
	s.on(s.hero, func(ctx *actors.Context, _ *walker) {
		ctx.Teleport(ctx.Position())
		add(ctx, 2)
	})
	s.means("%s arrives", lamp(2))
	s.means(`%s has level:1 batch:2 label:"lamp"`, lamp(2))
	s.means("%s has (teleports):1", name(s.hero))
}

func (s *script) calls() {
	s.next("Immediate calls come before the block, and queued ones after it")
	s.on(s.hero, func(ctx *actors.Context, w *walker) {
		s.must(w.Spark(ctx, text("1")), w.Say(ctx, text("2")), w.Nudge(ctx, text("3")))
		w.State.Health = 39
	})
	s.runs(s.hero, "Say", "2", s.LastTick())
	s.runs(s.hero, "Nudge", "3", s.LastTick())
	s.means("%s has health:39", name(s.hero))
	s.runs(s.hero, "Spark", "1", s.LastTick())
}

func (s *script) disorder() {
	s.next("A lost reliable call is resent, while an ordered call and a later reliable one wait")
	s.impair(lost, worldtest.Call("Say"))
	s.on(s.hero, func(ctx *actors.Context, w *walker) { s.must(w.Say(ctx, text("lost"))) })
	s.heal()
	s.on(s.hero, func(ctx *actors.Context, w *walker) {
		s.must(w.Nudge(ctx, text("passes")), w.Follow(ctx, text("waits")), w.Say(ctx, text("held")))
	})
	s.runs(s.hero, "Nudge", "passes", s.LastTick())
	s.runs(s.hero, "Say", "lost", s.LastTick()-1)
	s.runs(s.hero, "Follow", "waits", s.LastTick())
	s.runs(s.hero, "Say", "held", s.LastTick())

	s.next("A late unreliable call is stale if one of its own kind has passed it")
	s.impair(late, worldtest.Call("Spark"))
	s.on(s.hero, func(ctx *actors.Context, w *walker) { s.must(w.Nudge(ctx, text("stale")), w.Spark(ctx, text("late"))) })
	s.on(s.hero, func(ctx *actors.Context, w *walker) { s.must(w.Nudge(ctx, text("newer"))) })
	s.heal()
	s.runs(s.hero, "Nudge", "newer", s.LastTick())
	s.runs(s.hero, "Spark", "late", s.LastTick()-1)

	s.next("An overtaken amendment still shows the field that the newer block hides")
	lent := s.others[1]
	s.impair(late, worldtest.Property(lent.Ref, "ammo"))
	s.on(lent, func(ctx *actors.Context, w *walker) {
		w.State.Ammo = 3
		s.must(ctx.SetOwner(s.controller))
	})
	s.on(lent, func(ctx *actors.Context, w *walker) {
		w.State.Health = 5
		s.must(ctx.SetOwner(0))
	})
	s.heal()
	s.means("%s has health:5", name(lent))
	s.means("%s has ammo:3", name(lent))
	s.means("%s stands as owner %d, owned", name(lent), s.controller)
	s.means("%s stands as owner 0", name(lent))

	s.next("What overtakes an opening: a reliable call waits, and a block and an unreliable call do not count")
	var w pb.WalkerRef
	s.Do(func(ctx *actors.Context) { w = pb.SpawnWalker(ctx, nil) })
	s.impair(late, worldtest.Spawn(w.Ref))
	s.Tick(1)
	s.on(w, func(ctx *actors.Context, w *walker) {
		s.must(w.Say(ctx, text("early")), w.Spark(ctx, text("dropped")))
		w.State.Health = 7
	})
	s.heal()
	s.means("%s arrives", name(w))
	s.means("%s has health:100", name(w))
	s.runs(w, "Say", "early", s.LastTick())
	s.means("%s has health:7", name(w))
}

// asks says that the hero runs a call of the client's.
func (s *script) asks(call, args string, made moment) {
	s.means("%s runs %s{text:%q} %s", name(s.hero), call, args, made)
}

func (s *script) upstream() {
	s.next("The client calls, and is answered and refused")
	made := s.asClient(func(ctx *actors.Context) {
		s.must(s.hero.Order(ctx, text("go")), s.hero.Wave(ctx, text("hi")))
		s.hero.Echo(ctx, text("ping"), nil)
		s.hero.Echo(ctx, text(""), nil)
	})
	s.asks("Order", "go", made)
	s.asks("Wave", "hi", made)
	s.asks("Echo", "ping", made)
	s.means("%s runs Echo{} %s", name(s.hero), made)
	s.means(`Echo returns {text:"ping"}`)
	s.means("Echo fails as refused: say something")

	s.next("Input is repeated until it is acknowledged")
	s.impair(lost, worldtest.Up)
	for i := 1; i <= 3; i++ {
		if i == 3 {
			s.heal()
		}
		made := s.asClient(func(ctx *actors.Context) { s.must(s.hero.SendInput(ctx, &pb.Point{X: float64(i) + 0.4})) })
		s.means("%s takes input {x:%d.5} %s", name(s.hero), i, made)
	}

	s.next("In a quiet spell the client asks for the tick")
	s.Tick(15)
}

func (s *script) large() {
	long := strings.Repeat("0123456789", 105)
	s.next("Calls of over a packet travel in pieces, both ways")
	s.asks("Order", long, s.asClient(func(ctx *actors.Context) { s.must(s.hero.Order(ctx, text(long))) }))
	s.on(s.hero, func(ctx *actors.Context, w *walker) { s.must(w.Say(ctx, text(long))) })
	s.runs(s.hero, "Say", long, s.LastTick())

	s.next("So does a block, in the bulk lane, whose lost piece holds up no call")
	s.impair(lost, func(p worldtest.Packet) bool { return len(p.Data) > 1000 })
	s.on(s.hero, func(_ *actors.Context, w *walker) { w.State.Log = long })
	s.heal()
	s.on(s.hero, func(ctx *actors.Context, w *walker) { s.must(w.Say(ctx, text("meanwhile"))) })
	s.runs(s.hero, "Say", "meanwhile", s.LastTick())
	s.means("%s has log:%q", name(s.hero), long)
}

func (s *script) departures() {
	s.next("A walker goes out of range, and returns on a new channel")
	w := s.others[2]
	s.on(w, func(ctx *actors.Context, _ *walker) { ctx.SetPosition(actors.Vec3{X: 500}) })
	s.on(w, func(ctx *actors.Context, _ *walker) { ctx.SetPosition(actors.Vec3{X: 5}) })
	s.means("%s closes as IRRELEVANT", name(w))
	s.means("%s arrives", name(w))
	s.means("%s has (x):5 (vz):3 health:100", name(w))

	s.next("It is destroyed, after its last state")
	s.on(w, func(ctx *actors.Context, w *walker) {
		w.State.Health = 0
		s.must(ctx.Destroy(ctx.Self()))
	})
	s.means("%s has health:0", name(w))
	s.means("%s closes as DESTROYED", name(w))

	s.next("The crate is torn off")
	s.onCrate(func(ctx *actors.Context, _ *pb.CrateActor) { s.must(ctx.TearOff()) })
	s.means("%s closes as TORN_OFF", s.crateName())

	s.next("The client loses its pawn, after a last call to the owner")
	s.on(s.hero, func(ctx *actors.Context, w *walker) { s.must(w.Nudge(ctx, text("bye")), ctx.Possess(s.controller, 0)) })
	s.runs(s.hero, "Nudge", "bye", s.LastTick())
	s.means("%s stands as owner 0", name(s.hero))
}
