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
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/convert"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/report"
)

// Config describes a client. Only Game is required.
type Config struct {
	Game *actors.Game
	// Build is the game's build number, which the match compares with its MinBuild.
	Build uint64
	// TokenSource, if not nil, fetches a token, always under the same name. [Dial]
	// asks it if it is given none. When the connection is lost, the client reconnects
	// by itself, from a new port, for as long as the match's limit ReconnectGrace,
	// and then asks it on a goroutine of its own. [JoinOrCreate] is one for development.
	TokenSource func(ctx context.Context) ([]byte, error)
	// Dial, if not nil, makes each connection in place of UDP. The method Dial of a
	// websocket.Dialer or a webtransport.Dialer is one.
	Dial func(ctx context.Context, token []byte) (transport.Conn, error)
	// Services holds what the client's actors share, such as the map to predict with.
	Services []actors.Service
	// InterpolationDelay is how far behind the newest state other actors are shown,
	// so that a lost packet causes no stutter. The default is 100 ms, and at least two ticks.
	InterpolationDelay time.Duration
	// Smoothing is over how long a correction is shown. The default is 150 ms.
	Smoothing time.Duration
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

// Client is a connection to a match, and its copy of what its players see.
type Client struct {
	config Config
	now    func() time.Time
	wire   *wire
	env    cell.Env
	clock  clock
	level  level
	// tick is the tick that is running, or between updates the coming one.
	tick uint64
	// inside says that game code is running.
	inside bool
	// begun says that the game instance has, and admitted that a login has ever been accepted.
	begun, admitted bool
	// err is why the client has ended, once its actors have been told.
	err error

	// redial is nil unless the client waits for a new connection. giveUpAt is zero
	// unless it has lost one, and has not logged in since.
	redial   *redial
	giveUpAt time.Time

	predictedTicks, corrections uint64

	cast
	requests
}

// Dial connects, by default over UDP, with a token from the match's host, or with none from the
// TokenSource, and returns once the server has accepted the login. The context
// bounds only that.
func Dial(ctx context.Context, token []byte, config Config) (*Client, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	if len(token) == 0 {
		if config.TokenSource == nil {
			return nil, errors.New("the client has no token; give Dial one from the match's host, or set TokenSource")
		}
		var err error
		if token, err = config.TokenSource(ctx); err != nil {
			return nil, err
		}
	}
	conn, err := config.dial(ctx, token)
	if err != nil {
		return nil, err
	}
	c, err := New(conn, config)
	if err != nil {
		return nil, err
	}
	if err := c.wire.awaitAdmission(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Config) check() error {
	if c.Game == nil {
		return errors.New("the client has no game; set Game to the result of actors.NewGame")
	}
	if c.InterpolationDelay < 0 || c.InterpolationDelay > 5*time.Second || c.Smoothing < 0 {
		return fmt.Errorf("InterpolationDelay is %v and Smoothing is %v; make both positive, and the first at most 5 s, or 0 for the default", c.InterpolationDelay, c.Smoothing)
	}
	if err := c.Network.Validate(); err != nil {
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
	config.Smoothing = cmp.Or(config.Smoothing, 150*time.Millisecond)
	c := &Client{config: config, now: config.Now, tick: 1}
	if c.now == nil {
		c.now = time.Now
	}
	c.env = cell.Env{Game: (*cell.Game)(config.Game), Host: (*reader)(c), Uplink: (*uplink)(c), Report: report.New(report.Console(config.Logger))}
	_, _ = rand.Read(c.env.Seed[:]) // It never fails.
	if err := c.env.StartServices(convert.Services(config.Services)); err != nil {
		conn.Close()
		return nil, err
	}
	c.init()
	c.workers = cell.NewWorkers(context.Background(), &c.env, c.results.add)
	c.connect(conn)
	_, c.env.TickRate, c.env.Limits = c.wire.terms()
	return c, nil
}

// connect starts the handshake on a connection.
func (c *Client) connect(conn transport.Conn) {
	config := &c.config
	if config.Network.Up != (emulate.Conditions{}) || config.Network.Down != (emulate.Conditions{}) {
		conn, _ = emulate.Wrap(conn, config.Network) // It has been validated.
	}
	core := link.NewClient(link.ClientConfig{
		Table: c.env.Game.Table(), Build: config.Build, DropUnreliable: config.DropUnreliable, Skim: config.Skim, Report: c.env.Report,
	}, conn, c.now())
	c.wire, c.clock = startWire(core, conn, c.now, config.Manual), clock{}
}

// Close sends the calls that wait, without waiting for them to arrive, and
// leaves the match for good. The client's actors run EndPlay.
func (c *Client) Close() {
	left := report.Because(reasons.Left, "")
	why := c.wire.close(left, true)
	if c.stopRedial(); report.Accidental(why.Reason) && c.config.TokenSource != nil {
		why = left
	}
	if c.config.TokenSource = nil; !c.inside {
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
		c.director = c.addDirector()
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
		return c.env.Report.Refuse(reasons.NoActor, "", "On", "")
	}
	c.inside = true
	defer func() { c.inside = false }()
	c.run(a, func(in *cell.Instance) { fn((*actors.Context)(in)) })
	panicked := a.Outcome().Ended == reasons.ActorPanicked
	if c.settle(); panicked {
		return report.Because(reasons.ActorPanicked, "the function panicked, and the log has its stack")
	}
	return nil
}

var errNested = errors.New("a callback called Update, Do or On of its own client; use the Context that it was given")

// Drops returns how often this client dropped or refused something, by reason.
func (c *Client) Drops() map[actors.Reason]uint64 { return c.env.Report.Counts() }
