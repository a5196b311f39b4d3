package host

import (
	"crypto/rand"
	"encoding/hex"
	"time"

	"github.com/troupe-net/troupe/internal/drive"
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

// Match is a world that a host runs.
type Match struct {
	*world.World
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
