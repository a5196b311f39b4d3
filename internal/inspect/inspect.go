// Package inspect is what the inspector page learns of a match, and the
// instruments that gather it. Each runs only while somebody looks, and leaves
// what it can of its work to the goroutine that asks.
package inspect

import (
	"context"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/report"
)

// Match is a world as the inspector sees it. A player of 0 means that none is chosen.
type Match interface {
	// Pulse does not wait for the match. The others are answered between its ticks.
	Pulse() []Sample
	Status(player uint64) (Status, error)
	Map(ctx context.Context, player uint64, within Box) (Map, error)
	// Actor returns nil if there is no such actor.
	Actor(id, player uint64) (*Actor, error)
}

// Status is who is in a match, and what it has sent and dropped.
type Status struct {
	Tick  uint64 `json:"tick"`
	Level string `json:"level"`
	// Players holds some of the PlayerCount, and always the chosen one.
	Players     []Player `json:"players"`
	PlayerCount int      `json:"player_count"`
	// Traffic is that of the chosen player's connection, or else of all.
	Traffic Traffic `json:"traffic"`
	// Recent holds the drops since somebody began to look, and Drops counts those since the match began.
	Recent []report.Entry            `json:"recent"`
	Drops  map[reasons.Reason]uint64 `json:"drops"`
}

// Player is a person or a bot.
type Player struct {
	ID   uint64 `json:"player_id"`
	Name string `json:"player"`
	Pawn uint64 `json:"pawn"`
	// State is "playing", "spectating", "loading", "away" or "bot".
	State string `json:"state"`
	// The rest describes its connection, if it has one.
	RoundTrip      float64 `json:"round_trip_ms"`
	Loss           float64 `json:"loss"`
	WaitingUpdates int     `json:"waiting_updates"`
	ReliableBytes  int     `json:"reliable_bytes"`
}
