package cell

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/geom"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// Instance is one actor on one side. Only one goroutine uses it at a time. It
// exports no field, because actors.Context is this type under another name.
type Instance struct {
	env  *Env
	id   uint64
	tick uint64
	// beat changes whenever a callback starts. A watchdog reads it.
	beat atomic.Uint32

	// paused says that Tick hooks are switched off.
	paused bool
	// reshaped says that the next capture needs a new body whatever the values.
	reshaped bool
	// attached says that the actor has had a parent. Its movement then replicates.
	attached bool
	// doomed is why the actor ends with this turn, if it does.
	doomed report.Reason

	root       Part
	components []*Part // Sorted by id.
	out        Outcome

	transform geom.Transform
	velocity  geom.Vec3
	ids       reservation

	// replica is nil if this side has authority.
	replica *replica
	// caller is the player, and sender the actor, behind the running handler.
	caller, sender uint64
	// header is mail whose payload is the next message.
	header proto.Message
	input  proto.Message
	random *stream
	extra  *extra
}

// stream is a generator and its source, in one piece of memory.
type stream struct {
	rand.Rand
	source rand.ChaCha8
}

// extra is what most actors never need.
type extra struct {
	timers    []timer // Sorted by due tick, and then by age.
	lastTimer uint64

	asked       map[uint64]question
	lastRequest uint64
	owed        []Request // Oldest first.

	watches map[uint64][]func(*Instance, report.Reason)
	runs    []func(*Instance)
	// banned holds the players whose calls have failed validation, until they have left.
	banned []uint64

	// relations holds what this turn's effects do to those of actors.
	relations map[uint64]Live

	viewers  []Viewer
	verdicts []bool

	lastComponent uint64
	// anchor is where the parent was when it was last read.
	anchor    geom.Transform
	resolving bool
	read      Published
	scratch   []int64
}

func (in *Instance) more() *extra {
	if in.extra == nil {
		in.extra = &extra{}
	}
	return in.extra
}

// New constructs an actor with its class's defaults. It runs the game's
// constructor, so a host calls it through Protect.
func New(env *Env, class *Class, id uint64, args proto.Message) *Instance {
	in := &Instance{env: env, id: id}
	in.out = Outcome{Nums: make([]int64, class.Nums), Settings: class.Defaults}
	in.root.construct(in, class, args)
	return in
}

// ID returns the actor's id.
func (in *Instance) ID() uint64 { return in.id }

// Class returns the actor's class.
func (in *Instance) Class() *Class { return in.root.class }

// Env returns what the actor shares with the rest of its match.
func (in *Instance) Env() *Env { return in.env }

// Behaviour returns the game's object for the actor itself.
func (in *Instance) Behaviour() any { return in.root.behaviour }

// Tick returns the current tick.
func (in *Instance) Tick() uint64 { return in.tick }

// SetTick tells an idle instance the current tick.
func (in *Instance) SetTick(tick uint64) { in.tick = tick }

// Outcome returns how the instance stands.
func (in *Instance) Outcome() *Outcome { return &in.out }

// Committed forgets the effects that the host has taken.
func (in *Instance) Committed() {
	if len(in.out.Effects) > 0 && in.extra != nil {
		in.extra.relations = nil
	}
	clear(in.out.Effects)
	in.out.Effects, in.out.Force = in.out.Effects[:0], false
}

// Caller returns the player whose call or input is being handled, or 0.
func (in *Instance) Caller() uint64 { return in.caller }

// Sender returns the actor whose message or call is being handled, or 0.
func (in *Instance) Sender() uint64 { return in.sender }

// OnServer reports whether this side is the server.
func (in *Instance) OnServer() bool { return in.env.Uplink == nil }

// Standing returns how a replica relates to its client, or false if this side
// has authority.
func (in *Instance) Standing() (frame.Standing, bool) {
	if in.replica == nil {
		return frame.Standing{}, false
	}
	return in.replica.standing, true
}

// Rand returns the actor's own random stream.
func (in *Instance) Rand() *rand.Rand {
	if in.random == nil {
		seed := binary.LittleEndian.AppendUint64(append(make([]byte, 0, 40), in.env.Seed[:]...), in.id)
		in.random = &stream{}
		in.random.source.Seed(sha256.Sum256(seed))
		in.random.Rand = *rand.New(&in.random.source)
	}
	return &in.random.Rand
}

// SetTicking switches the actor's Tick hooks.
func (in *Instance) SetTicking(on bool) { in.paused = !on }

// Effect adds to the turn's effects.
func (in *Instance) Effect(e any) { in.out.Effects = append(in.out.Effects, e) }

// Refuse reports that something which this actor tried cannot be done.
func (in *Instance) Refuse(reason report.Reason, member, detail string) error {
	return in.env.Report.Refuse(reason, in.root.class.Name, member, detail)
}

// RequireServer refuses what only the server may do.
func (in *Instance) RequireServer(member string) error {
	if in.OnServer() {
		return nil
	}
	return in.Refuse(report.NotAuthority, member, "")
}

// Configure changes the settings that decide how the actor replicates.
func (in *Instance) Configure(member string, change func(*schema.Settings)) error {
	if err := in.RequireServer(member); err != nil {
		return err
	}
	s := in.out.Settings
	change(&s)
	const far = 1e12
	if !(s.CullDistance > 0 && s.CullDistance < far && s.Priority > 0 && s.Priority < far && s.Linger >= 0 && s.Frequency >= 0 && s.Frequency < far) ||
		troupepb.ActorOptions_Relevancy_name[int32(s.Relevancy)] == "" {
		return in.Refuse(report.BadValue, member, "")
	}
	class := in.root.class
	if s.Replicates && class.ServerOnly() || class.Kind == troupepb.ActorOptions_CONTROLLER && s.Relevancy != class.Defaults.Relevancy {
		return in.Refuse(report.WrongClass, member, "no client has a game mode, and only its own has a controller")
	}
	in.reshaped = in.reshaped || s.ReplicateMovement != in.out.Settings.ReplicateMovement
	in.out.Settings = s
	return nil
}

// ForceUpdate makes the actor's changes leave with this tick.
func (in *Instance) ForceUpdate() error {
	in.out.Force = true
	return in.RequireServer("ForceNetUpdate")
}

// Read returns another actor as it was last published, until the next Read, or nil.
func (in *Instance) Read(id uint64) *Published {
	if x := in.more(); in.env.Host.Read(id, &x.read) {
		return &x.read
	}
	return nil
}

// LastRead returns the result of the last Read.
func (in *Instance) LastRead() *Published { return &in.more().read }
