package world

import (
	"github.com/asynkron/protoactor-go/actor"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/grid"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/sched"
	"github.com/troupe-net/troupe/internal/schema"
)

// entity is what the world knows of one actor.
type entity struct {
	// Actor is what was last published.
	frame.Actor
	shell cell.Actor
	pid   *actor.PID
	// mailbox is that of the PID. Posting to it saves the way through the registry's process.
	mailbox sched.Mailbox

	// pending, body, settings and audience are as the last turn left them. pending
	// is nil if the numbers are those that were published.
	pending  []int64
	body     *frame.Body
	settings schema.Settings
	audience *frame.Audience
	// inbox is the mail for its next round. The world keeps it, so that an
	// actor which overruns is never handed any.
	inbox []mail

	// woken, touched, restated and notifying say that it is in the
	// world's list of that name.
	woken, touched, restated, notifying bool
	// overrun says that the world has stopped waiting for its turn, and starved
	// that it waits for a service which such an actor holds.
	overrun, starved bool
	// lasting says that it outlasts levels, and travelled that its level's end was its own.
	lasting, travelled bool
	// ending says that it takes no more mail, and ended that its last turn is over.
	ending, ended      bool
	published, tornOff bool
	// gone says that its end or its tearing off has been published.
	gone, force bool
	// looped says that its parent's relevancy depends on its own.
	looped bool
	// unjudged says that it has ended, and is kept running for its IsRelevantFor.
	unjudged bool
	// choosy says that its class has IsRelevantFor.
	choosy bool

	ticking, postTicking, global, owned, attached, classed seat
	// services holds a bit for each mutable service that it uses.
	services uint64
	// timerAt is the tick for which it is in the world's timers.
	timerAt uint64

	owner *entity
	// player is the owning player.
	player *player
	parent *entity
	// parentID is the parent that its last turn named, even if that was refused.
	parentID uint64
	kin      *kin

	spot   grid.Spot[*entity]
	sights []sight
}

// kin is what most actors never need.
type kin struct {
	owned, children []*entity
	watchers        []uint64
	// pawn is what a controller possesses, and possessor the reverse.
	pawn, possessor *entity
	// input is reused for each tick's.
	input *mailpb.Input
	// notifiedAt is the last tick in which it ran OnRep.
	notifiedAt uint64
	// former is the actor whose relevancy it shared, if that has ended in this tick.
	former *entity
	// rode says that former was its parent.
	rode bool
	// verdicts holds what IsRelevantFor last said, by player, and judgedAt when
	// it was last asked about all.
	verdicts map[uint64]bool
	judgedAt uint64
	// listed says that it is among the world's judges.
	listed bool
	// standsFor is the player whose controller or state it is.
	standsFor *player
	// endBy is the tick at which it is ended without its help, or 0.
	endBy uint64
}

func (e *entity) more() *kin {
	if e.kin == nil {
		e.kin = &kin{}
	}
	return e.kin
}

func (e *entity) standsFor() *player {
	if e.kin == nil {
		return nil
	}
	return e.kin.standsFor
}

func (e *entity) pawn() *entity {
	if e.kin == nil {
		return nil
	}
	return e.kin.pawn
}

func (e *entity) possessor() *entity {
	if e.kin == nil {
		return nil
	}
	return e.kin.possessor
}

// nums returns the numbers as the last turn left them.
func (e *entity) nums() []int64 {
	if e.pending != nil {
		return e.pending
	}
	return e.History.Latest()
}

func (e *entity) code() *cell.Code { return e.shell.Class().Code() }

func (e *entity) id() uint64 {
	if e == nil {
		return 0
	}
	return e.ID
}

// mail is a header, with its payload or with the function for a Run.
type mail struct {
	header, payload proto.Message
	run             func(*cell.Instance)
}
