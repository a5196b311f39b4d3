package conformance

import (
	"encoding/hex"
	"errors"
	"fmt"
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

func newGame(t *testing.T, more ...actors.Class) *actors.Game {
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

// record starts a connection, in a step that is yet to run.
func record(t *testing.T, match worldtest.Config, config client.Config) *recorder {
	match.World, match.Logger = world.Config{Game: newGame(t), MinBuild: minBuild}, zap.NewNop()
	r := &recorder{Match: worldtest.New(t, match), t: t}
	// The first hello leaves before it can be observed, so it is lost, and sent again.
	config.Network.Send.Loss = 1
	r.client = r.Connect("alice", config)
	r.client.Link.SetConditions(emulate.Conditions{}, emulate.Conditions{})
	r.client.Link.Observe(r.observe)
	r.begin("The handshake, after a first hello that was lost and is not recorded")
	r.means("hello with protocol 1 and build %d", config.Build)
	return r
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
	require.True(r.t, r.Until(time.Second, func() bool { return r.client.Err() != nil && r.client.Closed() != nil }))
	return transcript{name, r.steps}
}
