package conformance

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	pb "github.com/troupe-net/troupe/internal/conformance/conformancepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

const (
	fromClient, fromServer = "client", "server"
	lost, late             = "lost", "late"
	minBuild               = 7
)

type walker struct{ pb.WalkerActor }

func (*walker) OnOrder(*actors.Context, *pb.Text)  {}
func (*walker) OnWave(*actors.Context, *pb.Text)   {}
func (*walker) OnInput(*actors.Context, *pb.Point) {}

func (*walker) OnEcho(ctx *actors.Context, args *pb.Text, reply actors.Reply[*pb.Text]) {
	if args.Text == "" {
		_ = reply.Fail(ctx, errors.New("say something")) // The transcript shows whether it was sent.
	} else {
		_ = reply.Send(ctx, args)
	}
}

func newGame(t *testing.T, more ...actors.Part) *actors.Game {
	game, err := actors.NewGame(append(more,
		pb.WalkerClass(actors.New[walker]), pb.CrateClass(actors.New[pb.CrateActor]), pb.LampClass(actors.New[pb.LampComponent]),
	)...)
	require.NoError(t, err)
	return game
}

// recorder is a match with one client, whose packets it writes down in order of arrival.
type recorder struct {
	*worldtest.Match
	t      *testing.T
	client *worldtest.Client
	steps  []*step
	// fate befalls the packets that victims selects, and held is those that are late.
	fate    string
	victims worldtest.Filter
	held    []*packet
}

// record starts a match and a connection, in a step that is yet to run.
func record(t *testing.T, match worldtest.Config, config client.Config, options ...world.JoinOption) *recorder {
	match.World.Game, match.World.MinBuild, match.Logger = cmp.Or(match.World.Game, newGame(t)), minBuild, zap.NewNop()
	r := &recorder{Match: worldtest.New(t, match), t: t}
	// The first hello leaves before it can be observed, so it is lost, and sent again.
	config.Network.Up.Loss = 1
	r.client = r.Connect("alice", config, options...)
	r.listen(config.Build)
	return r
}

// redial starts the client's next connection, and returns its recorder.
func (r *recorder) redial() *recorder {
	r.client.Link.SetConditions(emulate.Conditions{Loss: 1}, emulate.Conditions{})
	r.client.Redial()
	next := &recorder{Match: r.Match, t: r.t, client: r.client}
	next.listen(minBuild)
	return next
}

func (r *recorder) listen(build uint64) {
	r.client.Link.SetConditions(emulate.Conditions{}, emulate.Conditions{})
	r.client.Link.Observe(r.observe)
	r.begin("The handshake, after a first hello that was lost and is not recorded")
	r.means("hello with protocol 1 and build %d", build)
}

// welcomed says what follows the hello.
func (r *recorder) welcomed(table bool) {
	var ids []actors.PlayerID
	for _, p := range r.client.Players() {
		ids = append(ids, p.ID)
	}
	r.means("welcome to players %d at 30 Hz with a lead of 1000 ms, a grace of 30000 ms and up to 1000000 actors%s", ids, map[bool]string{true: ", and a table"}[table])
	r.means("ready")
}

// moment is a tick of the client's, and by how many ticks its view was behind.
type moment struct {
	tick uint64
	view float64
}

func (m moment) String() string {
	return fmt.Sprintf("of tick %d seen from %v ticks before", m.tick, m.view)
}

// asClient runs fn on the client and then a tick, and returns when fn ran.
func (r *recorder) asClient(fn func(ctx *actors.Context)) (m moment) {
	whole, part := math.Modf(r.client.Stats().ViewTick)
	shown := whole + min(math.Round(8*part), 7)/8
	r.client.Do(func(ctx *actors.Context) {
		m = moment{ctx.Tick(), float64(ctx.Tick()) - shown}
		fn(ctx)
	})
	r.Tick(1)
	return m
}

func (r *recorder) observe(sent worldtest.Packet) {
	p := &packet{From: fromServer, Hex: hex.EncodeToString(sent.Data)}
	if sent.Up {
		p.From = fromClient
	}
	if r.victims != nil && r.victims(sent) {
		p.Fate = r.fate
	}
	if p.Fate == late {
		r.held = append(r.held, p)
	} else {
		r.step().Packets = append(r.step().Packets, p)
	}
}

func (r *recorder) step() *step { return r.steps[len(r.steps)-1] }

func (r *recorder) begin(name string) { r.steps = append(r.steps, &step{Name: name}) }

// next ends a step with the Go client in agreement with the server, and begins another.
func (r *recorder) next(name string) {
	r.Converge()
	r.begin(name)
}

// means says what a receiver is to learn next.
func (r *recorder) means(format string, args ...any) {
	r.step().Means = append(r.step().Means, fmt.Sprintf(format, args...))
}

// impair loses or delays packets for one tick or more.
func (r *recorder) impair(fate string, victims worldtest.Filter) {
	if r.fate, r.victims = fate, victims; fate == lost {
		r.client.Link.Lose(victims)
	} else {
		r.client.Link.Delay(victims)
	}
}

func (r *recorder) heal() {
	r.client.Link.Heal()
	r.step().Packets, r.held, r.victims = append(r.step().Packets, r.held...), nil, nil
}

func (r *recorder) must(errs ...error) { require.NoError(r.t, errors.Join(errs...)) }

// awaitEnd runs until both ends know that the connection is over.
func (r *recorder) awaitEnd(name string) transcript {
	require.True(r.t, r.Until(time.Second, func() bool { return r.client.Err() != nil && r.client.ServerErr() != nil }))
	return transcript{name, r.steps}
}
