package soak

import (
	"context"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/bench/internal/soakgame/soakpb"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
)

const (
	// A visitor plays from shortestPlay to three times that, before each thing that it does.
	shortestPlay = 400 * time.Millisecond
	// outage outlasts the host's patience with a connection, but not that with its player.
	outage    = silenceLimit + 300*time.Millisecond
	dialLimit = 5 * time.Second
)

// habit is what a visitor does.
type habit int

const (
	leaves habit = iota
	// vanishes falls silent for good, and returns comes back by itself after an outage.
	vanishes
	returns
	// redials connects a second time while its first connection lives.
	redials
	isKicked
	isBanned
	neverComes
	spectates
	bringsGuest
	// crashes has its pawn panic.
	crashes
	// lingers stays for as long as a short match can last.
	lingers
	habits
)

// visitor is one person's stay, under a name that nobody else has.
type visitor struct {
	*soak
	number  uint64
	habit   habit
	name    string
	door    door
	options []world.JoinOption
	random  *rand.Rand
}

// invite starts a visitor. gone, if not nil, hears of its end.
func (s *soak) invite(ctx context.Context, d door, gone func()) {
	n := s.visitors.Add(1)
	v := &visitor{soak: s, number: n, habit: habit(n % uint64(habits)), name: "player-" + strconv.FormatUint(n, 10), door: d, random: rand.New(rand.NewPCG(n, 1))}
	v.options = []world.JoinOption{world.WithJoinData(&pb.Badge{Banned: v.habit == isBanned})}
	switch v.habit {
	case spectates:
		v.options = append(v.options, world.AsSpectator())
	case bringsGuest:
		v.options = append(v.options, world.WithGuests(v.name+"-guest"))
	}
	s.busy.Go(func() {
		if v.visit(ctx); gone != nil {
			gone()
		}
	})
}

func (v *visitor) visit(ctx context.Context) {
	m, c := v.connect(ctx)
	if c == nil {
		return
	}
	defer v.hangUp(c)
	if !v.play(ctx, c, v.aWhile()) {
		return
	}
	// The match may end at any moment, so what is asked of it may fail.
	switch v.habit {
	case leaves:
		return
	case vanishes:
		_ = cli.Sleep(ctx, outage)
		return
	case returns:
		_ = cli.Sleep(ctx, outage)
	case redials:
		if _, second := v.connect(ctx); second != nil {
			defer v.hangUp(second)
			c = second
		}
	case isKicked:
		_ = m.Kick(c.Player().ID, "the soak test kicks")
	case crashes:
		pawn := c.Player().Pawn
		_ = m.Do(func(ctx *actors.Context) { ctx.Send(pawn, &pb.Crash{}) })
	case lingers:
		v.play(ctx, c, shortestLife)
	}
	v.play(ctx, c, v.aWhile())
}

func (v *visitor) aWhile() time.Duration {
	return shortestPlay + time.Duration(v.random.Int64N(int64(2*shortestPlay)))
}

// connect returns no client if the visitor does not get in.
func (v *visitor) connect(ctx context.Context) (*host.Match, *client.Client) {
	m, token, err := v.door(v.name, v.options...)
	if err == nil && v.habit == neverComes {
		v.ledger.count(func(t *Tally) { t.UnusedTokens++ })
		return nil, nil
	}
	var c *client.Client
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, dialLimit)
		defer cancel()
		c, err = client.Dial(ctx, token, v.clientConfig(m))
	}
	if err != nil {
		v.ledger.count(func(t *Tally) { t.NotAdmitted[reasonOf(err)]++ })
		return nil, nil
	}
	v.ledger.count(func(t *Tally) { t.Clients++ })
	return m, c
}

func (v *visitor) clientConfig(m *host.Match) client.Config {
	link := v.config.link()
	return client.Config{
		Game: v.game, Logger: v.logger, Network: emulate.Config{Up: link, Down: link, Seed: v.number},
		// On Linux a manual client that is not updated sends nothing, not even keep-alives.
		Manual:      v.habit == vanishes || v.habit == returns,
		TokenSource: func(context.Context) ([]byte, error) { return m.Token(v.name, v.options...) },
	}
}

// play runs a client's frame loop for a while, and reports whether the client goes on.
func (v *visitor) play(ctx context.Context, c *client.Client, d time.Duration) bool {
	frames := time.NewTicker(time.Second / tickRate)
	defer frames.Stop()
	for end := time.Now().Add(d); c.Update() == nil && ctx.Err() == nil; <-frames.C {
		if time.Now().After(end) {
			return true
		}
	}
	return false
}

func (v *visitor) hangUp(c *client.Client) {
	predicted := c.Stats().PredictedTicks
	v.ledger.count(func(t *Tally) { t.PredictedTicks += predicted })
	c.Close()
}
