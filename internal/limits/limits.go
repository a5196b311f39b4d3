// Package limits names the fixed bounds of the runtime, and gives the others their defaults.
package limits

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	public "github.com/troupe-net/troupe/world/limits"
)

// Bounds that the wire format fixes.
const (
	// PacketBytes is the size of the largest packet.
	PacketBytes = 1100
	// PieceBytes is the most that one packet carries of a message or a block.
	// A reliable one is split, and an unreliable call is refused as too_large.
	PieceBytes = 1024
	// InputBytes bounds one tick's input. More is refused as too_large.
	InputBytes = 256
	// Nesting bounds the depth of messages. More is refused as too_large.
	Nesting = 32
	// Fields bounds the properties of a class. The generator refuses more.
	Fields = 1024
	// Components bounds the components of an actor. More are refused as too_large.
	Components = 256
	// Baselines is how many versions of an actor each end keeps. Without a
	// common one, the server sends absolute values.
	Baselines = 32
	// Chain bounds chains of owners and parents. A longer one is refused as a cycle.
	Chain = 64
	// Seats bounds the players of one connection. One with more is refused.
	Seats = 8
	// KeyBytes bounds the name of a level, and the key of a placed actor. A longer
	// one is refused as too_large.
	KeyBytes = 128
	// Services bounds the services of a match. It does not start with more.
	Services = 64
	// ViewParts is into how many parts a tick is cut when a client says what it saw.
	ViewParts = 8
	// ReasonBytes bounds the text that goes with a reason. More is cut off.
	ReasonBytes = 600
)

// Limits holds the bounds that a game can change.
type Limits = public.Limits

// Resolve returns l with its defaults, or every field that cannot work.
func Resolve(l Limits) (Limits, error) {
	err := errors.Join(
		fill("CallBytes", &l.CallBytes, 64<<10),
		fill("StateBytes", &l.StateBytes, 1<<20),
		fill("ReliableCalls", &l.ReliableCalls, 4096),
		fill("ReliableBytes", &l.ReliableBytes, 4<<20),
		fill("HeldBytes", &l.HeldBytes, 4<<20),
		fill("DownBytesPerSecond", &l.DownBytesPerSecond, 100_000),
		fill("UpPacketsPerSecond", &l.UpPacketsPerSecond, 300),
		fill("UpCallsPerSecond", &l.UpCallsPerSecond, 1000),
		fill("UpBytesPerSecond", &l.UpBytesPerSecond, 32_000),
		fill("UpBurstBytes", &l.UpBurstBytes, 128<<10),
		fill("Actors", &l.Actors, 1_000_000),
		fill("Connections", &l.Connections, 4096),
		fill("Mailbox", &l.Mailbox, 65_536),
		fill("Rounds", &l.Rounds, 8),
		fill("Timeout", &l.Timeout, 10*time.Second),
		fill("Lead", &l.Lead, time.Second),
		fill("Handler", &l.Handler, 15*time.Millisecond),
		fill("Stall", &l.Stall, 10*time.Second),
		fill("Reply", &l.Reply, 30*time.Second),
		fill("Load", &l.Load, 2*time.Minute),
		fill("Rewind", &l.Rewind, 600*time.Millisecond),
		fill("Save", &l.Save, 10*time.Second),
	)
	l.ReconnectGrace, l.EmptyTimeout = cmp.Or(l.ReconnectGrace, 30*time.Second), cmp.Or(l.EmptyTimeout, time.Minute)
	if most := 5 * time.Second; l.Rewind > most {
		err = errors.Join(err, fmt.Errorf("the limit Rewind is %v, and each actor that moves keeps its places for that long; lower it to %v", l.Rewind, most))
	}
	if need := 2 * max(l.StateBytes, l.CallBytes, 32<<10); l.HeldBytes < need {
		err = errors.Join(err, fmt.Errorf("the limit HeldBytes is %d, too little for the largest state or call; raise it to %d", l.HeldBytes, need))
	}
	if need := 4 * PacketBytes; l.UpBurstBytes < need {
		err = errors.Join(err, fmt.Errorf("the limit UpBurstBytes is %d, too little for whole packets; raise it to %d", l.UpBurstBytes, need))
	}
	return l, err
}

func fill[T int | time.Duration](name string, v *T, standard T) error {
	if *v < 0 {
		return fmt.Errorf("the limit %s is %v; make it positive, or 0 for the default of %v", name, *v, standard)
	}
	if *v == 0 {
		*v = standard
	}
	return nil
}

// Ticks returns d in ticks at the given rate, rounded up.
func Ticks(d time.Duration, rate int) uint64 {
	if d <= 0 {
		return 0
	}
	whole, rest := uint64(d/time.Second), uint64(d%time.Second)
	return whole*uint64(rate) + (rest*uint64(rate)+uint64(time.Second)-1)/uint64(time.Second)
}

// TicksIn is [Ticks] for a schema's seconds, which may be more than a Duration holds.
func TicksIn(seconds float64, rate int) uint64 {
	const rounding = 1e-9 // A product that is whole but for its last bit is not rounded up.
	return uint64(min(math.Ceil(seconds*float64(rate)-rounding), 1<<52))
}
