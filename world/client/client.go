// Package client connects a Go program to a match.
//
// A client starts no actors. The game's frame loop calls [Client.Update], and
// every callback runs there, while packets are read and acknowledged in the
// background. Use a client from one goroutine at a time.
//
//	c, err := client.Dial(ctx, token, client.Config{Game: game})
//	defer c.Close()
//	for c.Update() == nil {
//		draw(c)
//	}
package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/cell"
	"github.com/troupe-net/troupe/connection"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/report"
)

// Config describes a client. Only Game is required.
type Config struct {
	Game *actors.Game
	// Build is the game's build number, which the match compares with its MinBuild.
	Build uint64
	// Logger gets what goes wrong. The default writes warnings to standard error.
	Logger *zap.Logger
	// Network puts a bad network around the connection.
	Network emulate.Config
	// DropUnreliable drops every unreliable call to the server, to see how the game copes.
	DropUnreliable bool
	// Manual makes a client with no goroutine, for programs that run thousands.
	// Update then does all its reading, so call it several times a second.
	Manual bool
	// Skim acknowledges property updates without decoding them, so that a load
	// driver can run many clients. The server cannot tell. Actors arrive and
	// leave and calls run, but state stays as it arrived.
	Skim bool
	// Now is the client's clock, which must be that of its transport. The
	// default is time.Now.
	Now func() time.Time
}

// Client is one player's connection to a match, and its copy of what that player sees.
type Client struct {
	now    func() time.Time
	wire   *wire
	env    cell.Env
	clock  clock
	player uint64
	// tick is the tick that is running, or between updates the coming one.
	tick uint64
	// inside says that game code is running.
	inside bool
	// err is why the client has ended, once its actors have been told.
	err error

	cast
	requests
}

// Dial connects over UDP with a token from the match's host, and returns once
// the server has accepted the client. The context bounds only that.
func Dial(ctx context.Context, token []byte, config Config) (*Client, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	conn, err := netcode.Dial(ctx, token, netcode.DialConfig{Polled: config.Manual})
	if err != nil {
		return nil, err
	}
	c, err := New(conn, config)
	if err != nil {
		return nil, err
	}
	if err := c.wire.awaitWelcome(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Config) check() error {
	if c.Game == nil {
		return errors.New("the client has no game; set Game to the result of actors.NewGame")
	}
	if err := errors.Join(c.Network.Send.Validate(), c.Network.Receive.Validate()); err != nil {
		return fmt.Errorf("the client's Network: %w", err)
	}
	return nil
}

// New starts a client on any transport, and takes over the connection. It does
// not wait for the server; a refusal comes from Update.
func New(conn transport.Conn, config Config) (*Client, error) {
	if err := config.check(); err != nil {
		conn.Close()
		return nil, err
	}
	if config.Network.Send != (emulate.Conditions{}) || config.Network.Receive != (emulate.Conditions{}) {
		conn, _ = emulate.Wrap(conn, config.Network) // It has been validated.
	}
	c := &Client{now: config.Now}
	if c.now == nil {
		c.now = time.Now
	}
	game := (*cell.Game)(config.Game)
	c.env = cell.Env{Game: game, Host: (*reader)(c), Uplink: (*uplink)(c), Report: report.New(report.Console(config.Logger))}
	_, _ = rand.Read(c.env.Seed[:]) // It never fails.
	core := connection.NewClient(connection.ClientConfig{
		Table: game.Table(), Build: config.Build, DropUnreliable: config.DropUnreliable, Skim: config.Skim, Report: c.env.Report,
	}, conn, c.now())
	c.player, c.env.TickRate, c.env.Limits = core.Terms()
	c.wire = startWire(core, conn, c.now, config.Manual)
	c.init()
	c.workers = cell.NewWorkers(&c.env, c.results.add)
	return c, nil
}

// Close sends the calls that wait, without waiting for them to arrive, and
// leaves the match. The client's actors run EndPlay.
func (c *Client) Close() {
	why := c.wire.close()
	if !c.inside {
		c.end(why)
	}
}

// Err returns nil until the client has ended, and then why. It wraps an
// actors.Reason, which is the server's if that ended the connection.
func (c *Client) Err() error { return c.err }

// Do runs fn in an actor that only this client has, so that the frame loop can
// make calls and read actors. Callbacks have a Context, and must not call it.
func (c *Client) Do(fn func(ctx *actors.Context)) error {
	if c.err == nil && (c.director == nil || c.director.ended) {
		c.director = c.add(cell.New(&c.env, c.env.Game.Director(), c.newID(), nil))
	}
	return c.runOn(c.director, fn)
}

// On is Do, with fn run as a callback of an actor.
func (c *Client) On(actor actors.Ref, fn func(ctx *actors.Context)) error {
	return c.runOn(c.actors[uint64(actor)], fn)
}

func (c *Client) runOn(a *actor, fn func(*actors.Context)) error {
	switch {
	case c.err != nil:
		return c.err
	case c.inside:
		return errNested
	case a == nil:
		return c.env.Report.Refuse(report.NoActor, "", "On", "")
	}
	c.inside = true
	defer func() { c.inside = false }()
	c.run(a, func(in *cell.Instance) { fn((*actors.Context)(in)) })
	panicked := a.Outcome().Ended == report.ActorPanicked
	if c.settle(); panicked {
		return report.Because(report.ActorPanicked, "the function panicked, and the log has its stack")
	}
	return nil
}

var errNested = errors.New("a callback called Update, Do or On of its own client; use the Context that it was given")

// Stats describes a connection.
type Stats struct {
	// RoundTrip is the smoothed round-trip time, and Loss the recent share of
	// this client's packets that were lost, from 0 to 1.
	RoundTrip time.Duration
	Loss      float64
	// BytesSent and BytesReceived count Troupe's packets, without the transport's framing.
	BytesSent, BytesReceived uint64
	// ServerTick is the newest tick that the server has been heard at.
	ServerTick uint64
	// Settled says that the server has acknowledged every reliable call, and
	// that Update has nothing to handle.
	Settled bool
}

// Stats describes the connection.
func (c *Client) Stats() Stats {
	c.wire.mu.Lock()
	defer c.wire.mu.Unlock()
	core := c.wire.core
	s := core.Stats()
	heard, _, _ := core.Heard()
	return Stats{s.RoundTrip, s.Loss, s.BytesSent, s.BytesReceived, heard, c.err != nil || core.Settled() && len(c.mail) == 0}
}

// Drops returns how often this client dropped or refused something, by reason.
func (c *Client) Drops() map[actors.Reason]uint64 { return c.env.Report.Counts() }
