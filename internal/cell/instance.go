package cell

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/schema"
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
	doomed reasons.Reason
	// stepping says that Step is running, replaying that it has run for this tick
	// before, and rewound that reads are as a player saw the world.
	stepping, replaying, rewound bool

	root       Part
	components []*Part // Sorted by id.
	out        Outcome

	transform geom.Transform
	velocity  geom.Vec3
	ids       reservation

	// replica is nil if this side has authority.
	replica *replica
	// caller is the player, and sender the actor, behind the running handler.
	caller caller
	sender uint64
	// handling is the call whose handler is running, or nil.
	handling *schema.Call
	// header is mail whose payload is the next message.
	header proto.Message
	// steering is nil until the actor has had input or a step.
	steering *steering
	random   *stream
	extra    *extra
}

// caller is a player whose call or input is handled.
type caller struct {
	player, link uint64
	// age is by how many ticks what it saw is behind the present.
	age float64
}

// steering is the last input that was taken, and its tick.
type steering struct {
	input proto.Message
	at    uint64
	// by is who sent it, if no step has used it yet.
	by caller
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

	// plainLetter heads each message that awaits no answer. It is never changed.
	plainLetter *mailpb.Letter
	asked       map[uint64]question
	lastRequest uint64
	owed        []Request // Oldest first.

	// anchoredTo is the parent whose place anchor is.
	anchoredTo uint64

	watches map[uint64][]func(*Instance, reasons.Reason)
	runs    []func(*Instance)
	// banned holds the players whose calls have failed validation, until they have left.
	banned []caller
	twins  []twin
	// held holds the calls of the client's step that wait for this side's.
	held []*mailpb.Call

	provenance frame.Provenance
	// placing holds the level's actors by key, from when the actor starts to place
	// them until the end of that turn. open says that it may place more.
	placing map[string]uint64
	open    bool
	// verdict ends the running hook's business, unless the hook has deferred that.
	verdict func(*Instance, error)
	// pawn is the last of which a controller was told.
	pawn uint64
	// services holds a bit for each mutable service that the actor may use.
	services uint64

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

// New constructs an actor with its class's defaults and components. It runs the
// game's constructors, so a host calls it through Protect.
func New(env *Env, class *Class, id uint64, args proto.Message) *Instance {
	in := NewBare(env, class, id, args)
	for i, component := range class.components {
		in.insert(component, uint64(i+1), 0)
	}
	return in
}

// NewBare is New for a replica, whose components are the server's to say.
func NewBare(env *Env, class *Class, id uint64, args proto.Message) *Instance {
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
		in.extra.relations, in.extra.placing = nil, nil
	}
	clear(in.out.Effects)
	in.out.Effects, in.out.Force = in.out.Effects[:0], false
}

// Caller returns the player whose call or input is being handled, or 0.
func (in *Instance) Caller() uint64 { return in.caller.player }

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

// Effect adds to the turn's effects. A replay has had its effects already.
func (in *Instance) Effect(e any) {
	if !in.replaying {
		in.out.Effects = append(in.out.Effects, e)
	}
}

// Refuse reports that something which this actor tried cannot be done.
func (in *Instance) Refuse(reason reasons.Reason, member, detail string) error {
	return in.env.Report.Refuse(reason, in.root.class.Name, member, detail)
}

// RequireServer refuses what only the server may do.
func (in *Instance) RequireServer(member string) error {
	if in.OnServer() {
		return nil
	}
	return in.Refuse(reasons.NotAuthority, member, "")
}
