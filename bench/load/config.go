// Package load load-tests a game: it plays on a running host with many scripted
// clients, and reports what they experienced. One call makes a command of it:
//
//	load.Main(load.Config{Game: game})
//
//	$ go run ./cmd/load --clients 2000 --ramp 20s --duration 1m
//
// The script is the game's own client code: behaviours that send input from Tick,
// or a [Client.Frame] function. The clients are real ones, each with its own socket
// and encrypted connection.
//
// The clients join evenly over the ramp. Once each has joined or failed, the test
// measures for its duration, and then all leave. [Run] does this without flags, and
// returns the [Report]. docs/load-testing.md is the guide.
//
// One goroutine for each core updates the clients. One client's code never runs twice
// at once, but what several clients share needs a lock. Code that blocks holds up
// other clients, which [Report.DriverLimited] shows.
package load

import (
	"cmp"
	"crypto/rand"
	"io"
	"strings"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/world/client"
)

// The bounds of a test.
const (
	// maxClients is about how many ports one address has.
	maxClients = 60_000
	maxLength  = 7 * 24 * time.Hour
	// A client reads and keeps its connection alive only in its frames.
	minFrameRate, maxFrameRate = 5, 240
)

// Config describes a test. Only Game is required, unless Setup gives each client one.
type Config struct {
	// Game is the clients' side of the game.
	Game *actors.Game
	// Join says where the clients get their tokens, unless Setup gives them another
	// source. Its URL is by default http://127.0.0.1:8080, as is that of package serve.
	// Its Player starts each client's name, which goes on with a dash and the client's
	// index. The default is random, so that several tests can share a host.
	Join client.JoinOrCreate
	// Setup, if not nil, describes a client before each of its joins. It runs for
	// one client at a time.
	Setup func(c *Client)

	// Clients is how many there are. The default is 100.
	Clients int
	// Ramp is over how long they join. Zero means all at once.
	Ramp time.Duration
	// Duration is for how long to measure once they have. The default is 30 s.
	Duration time.Duration
	// Rejoin makes a client join again a second after it has ended or failed to join,
	// which keeps up the load in a game whose matches are short.
	Rejoin bool

	// FrameRate is how often each client is updated in a second. The default is 30.
	// Make it at least the match's tick rate, or clients send fewer packets than players do.
	FrameRate int
	// Skim is the share of the clients, from 0 to 1, that have [client.Config.Skim]. They
	// cost the host the same and the test far less, but their script sees no change of state.
	Skim float64
	// Network puts a bad network around each client. Each adds its index to the seed.
	Network emulate.Config

	// Log gets the progress, and the first of each kind of the clients' warnings. The default is none.
	Log io.Writer
}

// Client is one of a test's clients, as it is about to join.
type Client struct {
	// Index counts from zero, in the order of the ramp.
	Index int
	// Config starts empty, and the test fills in what Setup leaves so. Give it the game's
	// Services and Build, or a TokenSource that asks the game's backend. That is asked once
	// for each join, for many clients at once: a lost connection is counted, not reconnected.
	Config client.Config
	// Frame, if not nil, runs after each Update. It may close the client.
	Frame func(c *client.Client)
}

func (c Config) withDefaults() Config {
	c.Join.URL = cmp.Or(c.Join.URL, "http://127.0.0.1:8080")
	c.Join.Player = cmp.Or(c.Join.Player, "load-"+strings.ToLower(rand.Text()[:6]))
	c.Clients, c.Duration, c.FrameRate = cmp.Or(c.Clients, 100), cmp.Or(c.Duration, 30*time.Second), cmp.Or(c.FrameRate, 30)
	return c
}

// validate reports every field that cannot work, by its name and its flag.
func (c Config) validate() error {
	var faults cli.Faults
	faults.Require(c.Game != nil || c.Setup != nil, "the test has no game; set Game to the result of actors.NewGame")
	faults.Require(c.Clients > 0 && c.Clients <= maxClients, "Clients (--clients) is %d; make it from 1 to %d", c.Clients, maxClients)
	faults.Time("Ramp (--ramp)", c.Ramp, 0, maxLength)
	faults.Time("Duration (--duration)", c.Duration, time.Millisecond, maxLength)
	faults.Require(c.FrameRate >= minFrameRate && c.FrameRate <= maxFrameRate, "FrameRate (--frame-rate) is %d; make it from %d to %d", c.FrameRate, minFrameRate, maxFrameRate)
	faults.Require(c.Skim >= 0 && c.Skim <= 1, "Skim (--skim) is %v; make it a share from 0 to 1", c.Skim)
	err := c.Network.Validate()
	faults.Require(err == nil, "Network (--loss, --latency): %w", err)
	return faults.Err()
}

// skims spreads the clients that skim evenly. The first decodes, unless none does.
func (c Config) skims(index int) bool {
	return int(float64(index+1)*c.Skim) > int(float64(index)*c.Skim)
}
