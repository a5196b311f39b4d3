package host

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/world"
)

// GameType is a kind of match that a host can start by name.
type GameType struct {
	// Name has up to 64 letters, digits and any of "-_.".
	Name string
	// World is what each match starts from. Its Params and MaxPlayers are the defaults.
	World world.Config
	// CheckParams, if not nil, refuses a match for its Params, which may be nil.
	CheckParams func(params actors.Message) error
	// JoinData, if not nil, has the type of the "join_data" that the admin routes take
	// with a token. The default is the spawn_args of the first level's controller
	// or player state.
	JoinData actors.Message
}

// MatchOptions says how one match differs from its game type. Zero values change nothing.
type MatchOptions struct {
	_ [0]func() // Not comparable, so that it can gain any field.

	// Params replaces the type's, and Level names where the match starts.
	Params actors.Message
	Level  string
	// Pool is any text of up to 128 bytes, such as a region or a party's code.
	// JoinOrCreate brings together only those who name the same.
	Pool string
	// MaxPlayers replaces the type's, both for the tokens and at login.
	MaxPlayers int
	// ReconnectGrace and EmptyTimeout replace the limits of those names. Either may be limits.None.
	ReconnectGrace, EmptyTimeout time.Duration
}

// terms is what the host knows of a match beyond its world.
type terms struct {
	game, pool string
}

var gameName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)

// resolveGames checks the game types, and takes a copy of them.
func (c *Config) resolveGames() error {
	var faults []error
	c.Games = slices.Clone(c.Games)
	for i := range c.Games {
		g := &c.Games[i]
		if !gameName.MatchString(g.Name) || slices.ContainsFunc(c.Games[:i], func(other GameType) bool { return other.Name == g.Name }) {
			faults = append(faults, fmt.Errorf(`a game type is named %.100q; give each its own name, of up to 64 letters, digits and any of "-_."`, g.Name))
		}
		if err := g.World.Validate(); err != nil {
			faults = append(faults, fmt.Errorf("the game type %s: %w", g.Name, err))
		} else if g.World.Params != nil {
			g.World.Params = cell.Clone(g.World.Params)
		}
	}
	return errors.Join(faults...)
}

// gameType returns the type of a name, or for none the first.
func (h *Host) gameType(name string) (*GameType, error) {
	var names []string
	for i := range h.config.Games {
		if g := &h.config.Games[i]; g.Name == name || name == "" {
			return g, nil
		}
		names = append(names, h.config.Games[i].Name)
	}
	if len(names) == 0 {
		return nil, errors.New("the host has no game types; list them in its Games")
	}
	return nil, fmt.Errorf("the host has no game type %.100q; name one of %s", name, strings.Join(names, ", "))
}

// Create starts a match of a game type. An empty name means the first of the host's
// Games. It refuses as [Host.Start] does.
func (h *Host) Create(game string, options MatchOptions) (*Match, error) {
	g, err := h.gameType(game)
	if err != nil {
		return nil, err
	}
	config, t, err := g.configure(options)
	if err != nil {
		return nil, err
	}
	return h.start(config, t)
}

func (g *GameType) configure(o MatchOptions) (world.Config, terms, error) {
	c := g.World
	c.Params, c.Level = cmp.Or(o.Params, c.Params), cmp.Or(o.Level, c.Level)
	c.MaxPlayers = cmp.Or(o.MaxPlayers, c.MaxPlayers)
	c.Limits.ReconnectGrace, c.Limits.EmptyTimeout = cmp.Or(o.ReconnectGrace, c.Limits.ReconnectGrace), cmp.Or(o.EmptyTimeout, c.Limits.EmptyTimeout)
	err := c.Validate()
	if err == nil && g.CheckParams != nil {
		err = g.CheckParams(c.Params)
	}
	if len(o.Pool) > maxName {
		err = errors.Join(err, fmt.Errorf("the pool's name has %d bytes; make it at most %d", len(o.Pool), maxName))
	}
	return c, terms{g.Name, o.Pool}, err
}

// JoinOrCreate returns a match for a player, and a [Match.Ticket] to it. The match is the one of
// the game type and pool which the player is in or has a token for, or else the
// oldest that is joinable and has room, or else a new one with the options. Seats are
// held while their tokens last, so no number of calls at once overfills a match.
func (h *Host) JoinOrCreate(game string, options MatchOptions, player string, join ...world.JoinOption) (*Match, Ticket, error) {
	g, err := h.gameType(game)
	if err != nil {
		return nil, Ticket{}, err
	}
	config, t, err := g.configure(options)
	if err != nil {
		return nil, Ticket{}, err
	}
	party, err := checkParty(player, join, true)
	if err != nil {
		return nil, Ticket{}, err
	}
	first := func(matches []*Match) (*Match, []byte) {
		for _, m := range matches {
			if token, err := m.token(player, party, join); err == nil {
				return m, token
			}
		}
		return nil, nil
	}
	own, _ := h.candidates(t, player)
	if m, token := first(own); m != nil { // A reconnect does not wait for another match to start.
		return m, m.wrap(player, token), nil
	}
	h.matching[g.Name].Lock()
	defer h.matching[g.Name].Unlock()
	if m, token := first(slices.Concat(h.candidates(t, player))); m != nil {
		return m, m.wrap(player, token), nil
	}
	if config.MaxPlayers > 0 && len(party) > config.MaxPlayers {
		return nil, Ticket{}, report.Because(reasons.MatchFull, fmt.Sprintf("the party has %d players, and a match takes %d", len(party), config.MaxPlayers))
	}
	m, err := h.start(config, t)
	if err != nil {
		return nil, Ticket{}, err
	}
	token, err := m.token(player, party, join)
	if err != nil {
		return nil, Ticket{}, err
	}
	return m, m.wrap(player, token), nil
}

// candidates returns a player's own matches and the open ones, oldest first. A
// draining host has no open ones.
func (h *Host) candidates(t terms, name string) (own, open []*Match) {
	h.mu.Lock()
	draining := h.draining
	h.mu.Unlock()
	now := time.Now()
	for _, m := range h.Matches() {
		if m.game != t.game || m.pool != t.pool {
			continue
		}
		if known, joinable := m.knows(name, now); known {
			own = append(own, m)
		} else if joinable && !draining {
			open = append(open, m)
		}
	}
	return own, open
}
