package host

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/hidden"
	"github.com/troupe-net/troupe/world"
)

// matchID is random and never reused, so that a token cannot outlive its match.
type matchID [16]byte

func newMatchID() (id matchID) {
	_, _ = rand.Read(id[:]) // It never fails.
	return id
}

func parseMatchID(text string) (id matchID, ok bool) {
	decoded, err := hex.DecodeString(text)
	copy(id[:], decoded)
	return id, err == nil && len(decoded) == len(id)
}

// hiddenWorld is a match's world, which Troupe's own benchmarks and tests look into.
type hiddenWorld = hidden.Field[*world.World]

// Match is a world that a host runs. Its methods are safe for concurrent use, also
// once it has ended.
type Match struct {
	hiddenWorld
	terms
	driver  drive.Driver
	host    *Host
	id      matchID
	number  uint64
	started time.Time
	// maxPlayers is the world's, and so the number of seats.
	maxPlayers int
	// watched says that the clock is watching its tick.
	watched  bool
	vouchers vouchers
	news     news
}

// ID returns the match's id, which is random and never reused.
func (m *Match) ID() string { return hex.EncodeToString(m.id[:]) }

// Game returns the name of the match's game type, or nothing if [Host.Start] started it.
func (m *Match) Game() string { return m.game }

// Pool returns the pool that the match was created in.
func (m *Match) Pool() string { return m.pool }

// Started returns when the match started.
func (m *Match) Started() time.Time { return m.started }

func (m *Match) world() *world.World { return hidden.Get(m) }

// Send gives a copy of a message to the game instance, or else to the game mode,
// whichever lists it under receives. It returns once the match has taken it.
// Between levels it waits for the next game mode.
func (m *Match) Send(ctx context.Context, message actors.Message) error {
	return m.world().Send(ctx, message)
}

// Ask is [Match.Send] for a question that is listed under answers, and waits for the
// reply. An actor that ends before it has answered gives reasons.NoActor.
func Ask[R actors.Message](ctx context.Context, m *Match, question actors.Message) (R, error) {
	return world.Ask[R](ctx, m.world(), question)
}

// Do runs fn inside the match, between two ticks, as [world.World.Do] describes.
func (m *Match) Do(fn func(ctx *actors.Context)) error { return m.world().Do(fn) }

// On is [Match.Do], with fn run as a callback of an actor.
func (m *Match) On(actor actors.Ref, fn func(ctx *actors.Context)) error {
	return m.world().On(actor, fn)
}

// Drops returns how often something was dropped or refused in this match, by reason.
func (m *Match) Drops() map[actors.Reason]uint64 { return m.world().Drops() }

// Players returns the people and bots who are in the match, by id.
func (m *Match) Players() ([]actors.Player, error) { return m.world().Players() }

// Kick ends a player's stay with the next tick. Its client is told the text.
func (m *Match) Kick(id actors.PlayerID, text string) error { return m.world().Kick(id, text) }

// Explain says whether a player's client has an actor and why, as of the last tick.
func (m *Match) Explain(id actors.PlayerID, actor actors.Ref) (world.Explanation, error) {
	return m.world().Explain(id, actor)
}

// End ends the match, with a text that its players are told. It does not wait for that.
func (m *Match) End(text string) { m.world().End(text) }

// Done is closed once the match has ended.
func (m *Match) Done() <-chan struct{} { return m.world().Done() }

// Err returns nil until the match has ended, and then why. It wraps an [actors.Reason].
func (m *Match) Err() error { return m.world().Err() }

// Wait returns the outcome, once the match has ended and its saves have finished or
// run out of time. It does not wait for the hooks of [Config].
func (m *Match) Wait() world.Outcome { return m.world().Wait() }
