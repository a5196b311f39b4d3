package world

import (
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/link"
)

// Limits holds the bounds of a match. A zero field means its default.
// Package limits lists the fields, and what happens past each.
type Limits = limits.Limits

// Scheduler says how a match's actors get their goroutines. Both give the same frames.
type Scheduler int

const (
	// Batched runs a match's woken actors one after another on one goroutine,
	// and starts another if one of them blocks. It costs least.
	Batched Scheduler = iota
	// Parallel gives each woken actor a goroutine. It suits actors that compute heavily.
	Parallel
)

// Config describes a match. Only Game is required.
type Config struct {
	Game *actors.Game
	// Params becomes the Args of the game instance and of each game mode, where
	// their class names its type in spawn_args.
	Params actors.Message
	// Level names the level in which the match starts. The default is the game's first.
	Level string
	// MaxPlayers is how many people may play, spectators and bots apart. Those who
	// are loading or away count, and so do logins that the game mode has deferred.
	// A login for which there is no room is refused as reasons.MatchFull before
	// PreLogin, with all of its guests. Those who reconnect always have room. A
	// host gives tokens for no more. Zero means no limit.
	MaxPlayers int
	// MaxSpectators is the same for the logins of spectators, but a host does not
	// count their tokens. limits.None admits none.
	MaxSpectators int
	// Services holds what the match's actors share.
	Services []actors.Service
	// TickRate is in ticks per second, from 1 to 240. The default is 30.
	TickRate int
	// Seed decides the actors' random streams. The default is random.
	Seed      []byte
	Scheduler Scheduler
	Limits    Limits
	// MinBuild refuses clients with a lower Build, as incompatible.
	MinBuild uint64
	// DropUnreliable drops every unreliable call to the clients, to see how the game copes.
	DropUnreliable bool

	// OnTick runs on the match's own actor after each tick, so it must not block or wait for the match.
	OnTick func(report TickReport)
}

// TickReport describes a tick that has run. A match with nothing to do runs none.
type TickReport struct {
	Tick uint64
	// Late is how long after its time the tick began, and Took how long it ran,
	// from intake to the last send.
	Late, Took time.Duration
}

// Validate returns all that would keep a match from starting, short of its services.
func (c Config) Validate() error { return c.resolve() }

// resolve fills in the defaults, or returns all that is wrong.
func (c *Config) resolve() (err error) {
	if c.Game == nil {
		return errors.New("the match has no game; set Game to the result of actors.NewGame")
	}
	game := (*cell.Game)(c.Game)
	c.Limits, err = limits.Resolve(c.Limits)
	err = errors.Join(err, game.CheckServer())
	if c.TickRate == 0 {
		c.TickRate = 30
	}
	if c.TickRate < 1 || c.TickRate > link.MaxTickRate {
		err = errors.Join(err, fmt.Errorf("TickRate is %d; make it 1 to %d, or 0 for 30", c.TickRate, link.MaxTickRate))
	}
	if c.MaxPlayers < 0 {
		err = errors.Join(err, fmt.Errorf("MaxPlayers is %d; make it positive, or 0 for no limit", c.MaxPlayers))
	}
	if c.Scheduler != Batched && c.Scheduler != Parallel {
		err = errors.Join(err, fmt.Errorf("Scheduler is %d; make it Batched or Parallel", c.Scheduler))
	}
	if c.Level == "" {
		c.Level = game.FirstLevel().Name
	} else if game.Level(c.Level) == nil {
		err = errors.Join(err, fmt.Errorf("the game has no level %.200q; give it to NewGame, or leave Level empty for the first", c.Level))
	}
	if c.Params != nil {
		if name := proto.MessageName(c.Params); !game.TakesForMatch(c.Params) {
			return errors.Join(err, fmt.Errorf("the match has a %s as Params, which no game mode takes; give the game a class of kind GAME_MODE with spawn_args: %q", name, name))
		}
		c.Params = cell.Clone(c.Params)
	}
	return err
}
