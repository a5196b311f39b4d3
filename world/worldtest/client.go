package worldtest

import (
	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
)

// Client is a client of a match under test. The match calls its Update. Its Do and
// On fail the test, where those of the embedded client return an error.
type Client struct {
	*client.Client
	Name string
	// ID is the id of its first player.
	ID actors.PlayerID
	// Link is its present connection.
	Link *Link
	// Stalled keeps the match from calling Update, as if the game's frame loop hung.
	Stalled bool
	match   *Match
	options []world.JoinOption
	// former holds the links that it has left behind.
	former []*Link
}

// Connect adds a client without running a tick. Its Game defaults to the
// match's, and its Network becomes the conditions of its link. Under the name of
// a player who is in the match, it reconnects that player.
func (m *Match) Connect(name string, config client.Config, options ...world.JoinOption) *Client {
	m.t.Helper()
	c := &Client{Name: name, match: m, options: options, Link: m.newLink()}
	if config.Network.Up == (emulate.Conditions{}) && config.Network.Down == (emulate.Conditions{}) {
		config.Network = m.network
	}
	c.Link.SetConditions(config.Network.Up, config.Network.Down)
	if config.Game == nil {
		config.Game = m.config.World.Game
	}
	if config.Logger == nil {
		config.Logger = m.config.Logger.Named(name)
	}
	config.Manual, config.Now, config.Network, config.TokenSource = true, m.Now, client.Config{}.Network, nil
	var err error
	if c.Client, err = client.New(&c.Link.client, config); err != nil {
		m.t.Fatalf("%s cannot start: %v", name, err)
	}
	c.dial()
	m.clients = append(m.clients, c)
	return c
}

func (m *Match) newLink() *Link {
	m.links++
	return newLink(m, m.config.Seed<<16+m.links-1)
}

func (c *Client) dial() {
	var refusal error
	if c.ID, refusal = c.match.World.Connect(&c.Link.server, c.Name, c.options...); refusal != nil {
		c.Link.change(func() { c.Link.closed = refusal })
	}
}

// Join connects a client with the match's game and services, and runs ticks until it has its controller.
func (m *Match) Join(name string, options ...world.JoinOption) *Client {
	m.t.Helper()
	c := m.Connect(name, client.Config{Services: m.config.World.Services}, options...)
	c.AwaitLevel()
	return c
}

// AwaitLevel runs ticks until the client is in the level, and fails the test if it does not get there.
func (c *Client) AwaitLevel() {
	c.match.t.Helper()
	c.match.Await(patience, c.Name+" to join", func() bool { return c.Player().Controller != 0 || c.Err() != nil })
	if c.Err() != nil {
		c.match.t.Fatalf("%s has not joined: %v", c.Name, c.Err())
	}
}

// Redial makes a client that has not ended reconnect, without running a tick. Its
// new Link has the conditions of the old, and no filters. To let the server find
// the old one dead first, use [Link.Cut] and then Settle.
func (c *Client) Redial() {
	c.match.t.Helper()
	old := c.Link
	c.former, c.Link = append(c.former, old), c.match.newLink()
	c.Link.SetConditions(old.server.conditions, old.client.conditions)
	if err := c.Reconnect(&c.Link.client); err != nil {
		c.match.t.Fatalf("%s cannot reconnect: %v; use Join for a new client", c.Name, err)
	}
	c.dial()
}

// ServerErr returns why the server has ended the client's present connection, or nil.
func (c *Client) ServerErr() error {
	c.Link.mu.Lock()
	defer c.Link.mu.Unlock()
	return c.Link.closed
}
