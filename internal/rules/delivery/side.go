package delivery

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/troupe-net/troupe/actors"
)

// Event is one callback that has run.
type Event struct {
	Actor actors.Ref
	Tick  uint64
	// What is the label of a call or a message, or one of "begin", "end:REASON",
	// "n=VALUE", "blob", "tick", "input", "judge" and "validate".
	What string
	// Data is the padding of a call, or the new blob.
	Data []byte
	// Stamp is the tick in an input.
	Stamp uint64
}

// Side records the callbacks of a server or of one client. It is safe for
// concurrent use, and its zero value is ready.
type Side struct {
	mu     sync.Mutex
	events []Event
	react  func(*actors.Context, Event)
	judge  func(ctx *actors.Context, player actors.Player, viewPoint actors.Vec3) bool
}

// Game returns the game, with behaviours that report to s.
func (s *Side) Game() *actors.Game {
	life := life{s}
	game, err := actors.NewGame(
		RefereeClass(func() *referee { return &referee{life: life} }),
		SeatClass(func() *seat { return &seat{life: life} }),
		ThingClass(func() *Puppet { return &Puppet{life: life} }),
		GadgetClass(func() *gadget { return &gadget{side: s} }),
		SpyClass(func() *spy { return &spy{life: life} }),
		BeaconClass(func() *beacon { return &beacon{life: life} }),
		WalletClass(func() *wallet { return &wallet{life: life} }),
		HatClass(func() *hat { return &hat{life: life} }),
		DoorClass(func() *door { return &door{life: life} }),
	)
	if err != nil {
		panic(err) // The behaviours below do not fit the schema.
	}
	return game
}

// React makes fn a part of every callback from now on.
func (s *Side) React(fn func(ctx *actors.Context, e Event)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.react = fn
}

// Judge sets the IsRelevantFor of every Spy, which at first says no.
func (s *Side) Judge(fn func(ctx *actors.Context, player actors.Player, viewPoint actors.Vec3) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.judge = fn
}

// Events returns an actor's callbacks, oldest first. With names, it returns only those.
func (s *Side) Events(actor actors.Ref, names ...string) []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []Event
	for _, e := range s.events {
		if e.Actor == actor && (names == nil || slices.Contains(names, e.What)) {
			found = append(found, e)
		}
	}
	return found
}

// Ran is Events, with only the What of each.
func (s *Side) Ran(actor actors.Ref, names ...string) []string {
	var whats []string
	for _, e := range s.Events(actor, names...) {
		whats = append(whats, e.What)
	}
	return whats
}

// Forget empties the record.
func (s *Side) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events = nil
}

func (s *Side) record(ctx *actors.Context, e Event) {
	e.Actor, e.Tick = ctx.Self(), ctx.Tick()
	s.mu.Lock()
	s.events = append(s.events, e)
	react := s.react
	s.mu.Unlock()
	if react != nil {
		react(ctx, e)
	}
}

func (s *Side) called(ctx *actors.Context, n *Note) {
	s.record(ctx, Event{What: n.Label, Data: slices.Clone(n.Padding)})
}

type life struct{ side *Side }

func (l life) BeginPlay(ctx *actors.Context) {
	ctx.SetTicking(false)
	l.side.record(ctx, Event{What: "begin"})
}

func (l life) EndPlay(ctx *actors.Context, why actors.Reason) {
	l.side.record(ctx, Event{What: "end:" + string(why)})
}

// Puppet is the behaviour of a Thing. It ticks once SetTicking has switched that on.
type Puppet struct {
	ThingActor
	life
}

// Self returns the behaviour of the running Thing.
func Self(ctx *actors.Context) *Puppet {
	p, _ := actors.Behaviour[*Puppet](ctx)
	return p
}

func (p *Puppet) OnUp(ctx *actors.Context, n *Note)                    { p.side.called(ctx, n) }
func (p *Puppet) OnUpOrdered(ctx *actors.Context, n *Note)             { p.side.called(ctx, n) }
func (p *Puppet) OnUpReliable(ctx *actors.Context, n *Note)            { p.side.called(ctx, n) }
func (p *Puppet) OnUpReliableQueued(ctx *actors.Context, n *Note)      { p.side.called(ctx, n) }
func (p *Puppet) OnDown(ctx *actors.Context, n *Note)                  { p.side.called(ctx, n) }
func (p *Puppet) OnDownOrdered(ctx *actors.Context, n *Note)           { p.side.called(ctx, n) }
func (p *Puppet) OnDownQueued(ctx *actors.Context, n *Note)            { p.side.called(ctx, n) }
func (p *Puppet) OnDownReliable(ctx *actors.Context, n *Note)          { p.side.called(ctx, n) }
func (p *Puppet) OnAll(ctx *actors.Context, n *Note)                   { p.side.called(ctx, n) }
func (p *Puppet) OnAllForced(ctx *actors.Context, n *Note)             { p.side.called(ctx, n) }
func (p *Puppet) OnAllReliable(ctx *actors.Context, n *Note)           { p.side.called(ctx, n) }
func (p *Puppet) OnPlayers(ctx *actors.Context, n *Note)               { p.side.called(ctx, n) }
func (p *Puppet) OnPlayersReliableQueued(ctx *actors.Context, n *Note) { p.side.called(ctx, n) }
func (p *Puppet) ReceiveNote(ctx *actors.Context, n *Note)             { p.side.called(ctx, n) }

func (p *Puppet) ValidateUpReliable(ctx *actors.Context, n *Note) error {
	if !n.Invalid {
		return nil
	}
	p.side.record(ctx, Event{What: "validate"})
	return errors.New("the note is marked invalid")
}

func (p *Puppet) Tick(ctx *actors.Context) { p.side.record(ctx, Event{What: "tick"}) }

func (p *Puppet) OnInput(ctx *actors.Context, s *Stick) {
	p.side.record(ctx, Event{What: "input", Stamp: s.Tick})
}

func (p *Puppet) OnRepN(ctx *actors.Context, _ int64) {
	p.side.record(ctx, Event{What: fmt.Sprint("n=", p.State.N)})
}

func (p *Puppet) OnRepBlob(ctx *actors.Context, _ []byte) {
	p.side.record(ctx, Event{What: "blob", Data: slices.Clone(p.State.Blob)})
}

type gadget struct {
	GadgetComponent
	side *Side
}

func (g *gadget) OnUpReliable(ctx *actors.Context, n *Note)  { g.side.called(ctx, n) }
func (g *gadget) OnAllReliable(ctx *actors.Context, n *Note) { g.side.called(ctx, n) }

type spy struct {
	SpyActor
	life
}

func (s *spy) IsRelevantFor(ctx *actors.Context, player actors.Player, viewPoint actors.Vec3) bool {
	s.side.record(ctx, Event{What: "judge"})
	s.side.mu.Lock()
	judge := s.side.judge
	s.side.mu.Unlock()
	return judge != nil && judge(ctx, player, viewPoint)
}

type (
	referee struct {
		RefereeActor
		life
	}
	seat struct {
		SeatActor
		life
	}
	beacon struct {
		BeaconActor
		life
	}
	wallet struct {
		WalletActor
		life
	}
	hat struct {
		HatActor
		life
	}
	door struct {
		DoorActor
		life
	}
)
