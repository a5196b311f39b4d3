package host_test

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/framework/frameworkpb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/gameplay"
	"github.com/troupe-net/troupe/world/host"
)

// bouncer is a game mode that refuses whoever brings a knife, and everybody once it is shut.
type bouncer struct {
	pb.ModeActor
	gameplay.Mode
	shut *atomic.Bool
}

func (b *bouncer) PreLogin(_ *actors.Context, login actors.Login) error {
	if l, _ := login.JoinData.(*pb.Loadout); l.GetWeapon() == "knife" || b.shut.Load() {
		return errors.New("not tonight")
	}
	return nil
}

// club is a match of two seats. It may be behind a router that can cut a client off.
type club struct {
	*host.Match
	t    *testing.T
	game *actors.Game
	shut atomic.Bool
	// last is the client's address as the router last saw it, and dead one whose datagrams it drops.
	last, dead atomic.Pointer[netip.AddrPort]
	// tokens counts those that a TokenSource has asked for.
	tokens atomic.Int32
}

func openClub(t *testing.T) *club {
	c := &club{t: t}
	c.start(listen(t, host.Config{}), world.Limits{})
	return c
}

// openRoutedClub is openClub for one client at a time, whose datagrams pass the router.
func openRoutedClub(t *testing.T, grace time.Duration) *club {
	c, front := &club{t: t}, loopback(t)
	h := listen(t, host.Config{PublicAddrs: []netip.AddrPort{front.LocalAddr().(*net.UDPAddr).AddrPort()}})
	c.start(h, world.Limits{Timeout: 2 * time.Second, ReconnectGrace: grace})
	go c.route(front, h.Addr())
	return c
}

func (c *club) start(h *host.Host, limits world.Limits) {
	var err error
	c.game, err = actors.NewGame(gameplay.Defaults(), pb.ModeClass(func() *bouncer { return &bouncer{shut: &c.shut} }))
	require.NoError(c.t, err)
	limits.Handler = patience // A busy machine must not look like a blocked actor.
	c.Match, err = h.Start(world.Config{Game: c.game, MaxPlayers: 2, MaxSpectators: 1, Limits: limits})
	require.NoError(c.t, err)
}

// route gives each port of the client its own towards the host, until front is closed.
func (c *club) route(front *net.UDPConn, to netip.AddrPort) {
	backs, buf := map[netip.AddrPort]*net.UDPConn{}, make([]byte, 2048)
	alive := func(addr netip.AddrPort) bool { dead := c.dead.Load(); return dead == nil || *dead != addr }
	for {
		n, from, err := front.ReadFromUDPAddrPort(buf)
		if err != nil {
			return
		}
		if backs[from] == nil {
			back, err := net.DialUDP("udp4", nil, net.UDPAddrFromAddrPort(to))
			if err != nil {
				return // The test then gives up waiting.
			}
			defer func() { _ = back.Close() }()
			backs[from] = back
			c.last.Store(&from)
			go func() {
				buf := make([]byte, 2048)
				for n, err := back.Read(buf); err == nil; n, err = back.Read(buf) {
					if alive(from) {
						_, _ = front.WriteToUDPAddrPort(buf[:n], from) // A loss is resent.
					}
				}
			}()
		}
		if alive(from) {
			_, _ = backs[from].Write(buf[:n]) // A loss is resent.
		}
	}
}

// cut kills the client's present port.
func (c *club) cut() { c.dead.Store(c.last.Load()) }

func (c *club) dial(source func(context.Context) ([]byte, error), name string, options ...world.JoinOption) (*client.Client, error) {
	token, err := c.Token(name, options...)
	require.NoError(c.t, err)
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	member, err := client.Dial(ctx, token, client.Config{Game: c.game, Logger: zap.NewNop(), TokenSource: source})
	if err == nil {
		c.t.Cleanup(member.Close)
	}
	return member, err
}

// enter joins ann, whose TokenSource fails a number of times before it works.
func (c *club) enter(failures int32) *client.Client {
	ann, err := c.dial(func(context.Context) ([]byte, error) {
		if c.tokens.Add(1) <= failures {
			return nil, errors.New("the backend is down")
		}
		return c.Token("ann")
	}, "ann")
	require.NoError(c.t, err)
	c.play(ann, "a pawn", func() bool { return ann.Player().Pawn != 0 })
	return ann
}

func (c *club) play(member *client.Client, what string, done func() bool) {
	c.t.Helper()
	eventually(c.t, what, func() bool {
		require.NoError(c.t, member.Update())
		return done()
	})
}

func (c *club) whyEnded(member *client.Client) error {
	eventually(c.t, "the client to end", func() bool { return member.Update() != nil })
	return member.Err()
}

func (c *club) players() (players []actors.Player) {
	require.NoError(c.t, c.Do(func(ctx *actors.Context) { players = ctx.Players() }))
	return players
}

func TestG1_DialReturnsARefusedLogin(t *testing.T) {
	c := openClub(t)
	_, err := c.dial(nil, "ann", world.WithJoinData(&pb.Loadout{Weapon: "knife"}))
	assert.ErrorIs(t, err, reasons.Refused)
	assert.ErrorContains(t, err, "not tonight")
	_, err = c.dial(nil, "ann", world.AsSpectator(), world.WithGuests("amy"))
	assert.ErrorIs(t, err, reasons.MatchFull)
	assert.ErrorContains(t, err, "1 spectators")
	_, err = c.Token("ann", world.WithGuests("amy", "abe"))
	assert.ErrorContains(t, err, "of its 2 seats", "a match of no game type has seats too")
	assert.Empty(t, c.players())
}

func TestG2_ATokensOptionsReachTheMatch(t *testing.T) {
	c := openClub(t)
	party, err := c.dial(nil, "ann", world.WithGuests("amy"), world.WithJoinData(&pb.Loadout{Weapon: "bow"}))
	require.NoError(t, err)
	c.play(party, "two pawns", func() bool { return len(party.Players()) == 2 && party.Players()[1].Pawn != 0 })
	eye, err := c.dial(nil, "eye", world.AsSpectator())
	require.NoError(t, err)
	c.play(eye, "a controller", func() bool { return eye.Player().Controller != 0 })
	players := c.players()
	require.Len(t, players, 3)
	assert.Equal(t, "amy", players[1].Name)
	assert.True(t, players[2].Spectator && players[2].Pawn == 0)

	_, err = c.Token("ann", world.WithGuests("ann"))
	assert.ErrorContains(t, err, "give each its own name")
}

func TestG4_ATokenSourceReconnectsToTheSamePawnByItself(t *testing.T) {
	t.Parallel()
	c := openRoutedClub(t, patience)
	ann := c.enter(1)
	before := ann.Player()
	for range 2 {
		c.cut()
		c.play(ann, "the loss", func() bool { return ann.Stats().Reconnecting })
		assert.Zero(t, ann.Player().Pawn)
		c.play(ann, "the pawn", func() bool { return ann.Player().Pawn != 0 && ann.Player().PlayerState != 0 })
		assert.Equal(t, before, ann.Player())
		assert.False(t, ann.Stats().Reconnecting || c.players()[0].Away)
	}
	assert.GreaterOrEqual(t, c.tokens.Load(), int32(3))
}

func TestG4_ATokenSourceIsGivenUpAfterTheGraceTime(t *testing.T) {
	t.Parallel()
	c := openRoutedClub(t, time.Second)
	ann := c.enter(1 << 30)
	c.cut()
	assert.ErrorIs(t, c.whyEnded(ann), reasons.Timeout)
	assert.ErrorContains(t, ann.Err(), "the backend is down")
	eventually(t, "the stay to end", func() bool { return len(c.players()) == 0 })
}

func TestG4_ARefusedReconnectEndsTheClient(t *testing.T) {
	t.Parallel()
	c := openRoutedClub(t, patience)
	ann := c.enter(0)
	c.shut.Store(true)
	c.cut()
	assert.ErrorIs(t, c.whyEnded(ann), reasons.Refused)
	assert.Len(t, c.players(), 1)
}

func TestG4_CloseStopsAReconnect(t *testing.T) {
	t.Parallel()
	c := openRoutedClub(t, patience)
	ann := c.enter(1 << 30)
	c.cut()
	c.play(ann, "the loss", func() bool { return ann.Stats().Reconnecting })
	ann.Close()
	assert.ErrorIs(t, ann.Err(), reasons.Left)
}

func TestG4_AClientThatWasKickedOrReplacedDoesNotComeBack(t *testing.T) {
	c := openClub(t)
	first := c.enter(0)
	before := first.Player()
	second := c.enter(0)
	assert.Equal(t, before.Pawn, second.Player().Pawn)
	assert.ErrorIs(t, c.whyEnded(first), reasons.Replaced)
	require.NoError(t, c.Do(func(ctx *actors.Context) { assert.NoError(t, ctx.Kick(before.ID, "")) }))
	assert.ErrorIs(t, c.whyEnded(second), reasons.Kicked)
	assert.Zero(t, c.tokens.Load())
}
