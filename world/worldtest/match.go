package worldtest

import (
	"cmp"
	"encoding/binary"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/sched"
	"github.com/troupe-net/troupe/world"
)

// patience is how much virtual time Join, Settle and Outcome allow.
const patience = 60 * time.Second

// T is the part of *testing.T that a match uses. Fatalf must not return.
type T interface {
	Helper()
	Cleanup(func())
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Config describes a match under test. Only World.Game is required.
type Config struct {
	// World is as for a host, except that an empty match goes on unless the limit EmptyTimeout is set.
	World world.Config
	// Seed decides the fate of packets, and the actors' random streams unless
	// World has its own.
	Seed uint64
	// Logger gets the logs of the server and the clients. By default all but the debug level go to the test's.
	Logger *zap.Logger
	// OnJoin and OnLeave are told what a host's are, but at once and within the tick,
	// so they must not use the match. OnLeave also hears of logins that came to nothing.
	OnJoin  func(player actors.Player)
	OnLeave func(player actors.Player, why error)
	// AllowPanics keeps a panic in game code from failing the test.
	AllowPanics bool
	// FirstTick and FirstPacket start those counters elsewhere than at 1.
	FirstTick, FirstPacket uint64
}

// Match is a server and its clients. Use it from one goroutine.
type Match struct {
	// World is the server, for Explain, Kick and the like. Its methods run no ticks,
	// so Wait blocks until the match has ended: use [Match.Outcome].
	World *world.World

	t       T
	config  Config
	driver  drive.Driver
	period  time.Duration
	elapsed atomic.Int64
	tick    uint64
	clients []*Client
	network emulate.Config
	names   names
	// lasting is how much work of actors.Go has outlasted workPatience, and is no longer waited for.
	lasting int

	// pace is the share of its ticks that the server manages, and credit how much of the next it has.
	pace, credit float64
	links        uint64
}

type testLog struct{ t T }

func (l testLog) Write(line []byte) (int, error) {
	if t, ok := l.t.(interface{ Output() io.Writer }); ok { // That names no line of this file.
		return t.Output().Write(line)
	}
	l.t.Logf("%s", strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}

// New starts a match, which ends with the test. No tick has run yet.
func New(t T, config Config) *Match {
	t.Helper()
	if config.Logger == nil {
		encoding := zap.NewDevelopmentEncoderConfig()
		encoding.TimeKey = ""
		config.Logger = zap.New(zapcore.NewCore(zapcore.NewConsoleEncoder(encoding), zapcore.AddSync(testLog{t}), zap.InfoLevel))
	}
	m := &Match{t: t, config: config, pace: 1, tick: max(config.FirstTick, 1) - 1}
	wc := config.World
	if len(wc.Seed) == 0 {
		wc.Seed = binary.LittleEndian.AppendUint64(nil, config.Seed)
	}
	wc.Limits.EmptyTimeout = cmp.Or(wc.Limits.EmptyTimeout, -1)
	closed := func(conn transport.Conn, why error) {
		if e, ok := conn.(*endpoint); ok {
			e.link.change(func() { e.link.closed = why })
		}
	}
	system := sched.NewSystem(config.Logger)
	w, driver, err := drive.Start(world.New, wc, drive.Runtime{
		System: system, Report: report.New(config.Logger), Now: m.Now, FirstTick: config.FirstTick,
		OnJoin: config.OnJoin, OnLeave: config.OnLeave, OnClose: closed,
	})
	if err != nil {
		t.Fatalf("the match cannot start: %v", err)
	}
	m.World, m.driver, m.names.table = w, driver, (*cell.Game)(wc.Game).Table()
	m.period = time.Second / time.Duration(m.driver.TickRate())
	// A finished test can keep its cleanups, so this one lets go of the match.
	finish := func() {
		m.close()
		system.Shutdown()
	}
	t.Cleanup(func() {
		finish()
		finish = nil
	})
	return m
}

func (m *Match) close() {
	for _, c := range m.clients {
		c.Link.reset()
		c.Close()
	}
	m.pace = 1
	for m.World.End(""); m.World.Err() == nil; {
		m.step()
	}
	m.World.Wait()
	if fault := m.names.takeFault(); fault != "" {
		m.t.Errorf("%s", fault)
	}
	if n := m.Drops()[reasons.ActorPanicked]; n > 0 && !m.config.AllowPanics {
		m.t.Errorf("game code panicked; the log has the stack")
	}
}

// Now returns the virtual time.
func (m *Match) Now() time.Time { return time.Unix(1_700_000_000, m.elapsed.Load()) }

// LastTick returns the number of the server's last tick.
func (m *Match) LastTick() uint64 { return m.tick }

// SetConditions sets those of every client's link, as [Link.SetConditions] does,
// and of the links of later clients that have no Network of their own.
func (m *Match) SetConditions(up, down emulate.Conditions) {
	m.t.Helper()
	m.network = emulate.Config{Up: up, Down: down}
	if err := m.network.Validate(); err != nil {
		m.t.Fatalf("SetConditions: %v", err)
	}
	for _, c := range m.clients {
		c.Link.SetConditions(up, down)
	}
}

// Slow makes the server manage only so many ticks a second, as an overloaded one
// would. With 0 it stands still, and with its tick rate it is well again.
func (m *Match) Slow(ticksPerSecond int) {
	m.pace = min(max(float64(ticksPerSecond), 0)/float64(m.driver.TickRate()), 1)
}

// Tick lets the time of n ticks pass. In each the server runs, and then every client.
func (m *Match) Tick(n int) {
	m.t.Helper()
	for range n {
		m.step()
	}
	m.checkFilters()
}

func (m *Match) checkFilters() {
	if fault := m.names.takeFault(); fault != "" {
		m.t.Helper()
		m.t.Fatalf("%s", fault)
	}
}

func (m *Match) step() {
	m.driver.Wait()
	m.elapsed.Add(int64(m.period))
	now := m.Now()
	for _, c := range m.clients {
		for _, l := range c.former {
			l.carry(now)
		}
		c.Link.carry(now)
	}
	if m.credit += m.pace; m.credit >= 1-1e-9 {
		m.credit--
		m.driver.Pulse(now)
	}
	m.tick = m.driver.Wait()
	for _, c := range m.clients {
		if c.Link.carry(now); !c.Stalled {
			_ = c.Update() // The test reads it from Err.
		}
	}
}

// Drops returns how often the server and all clients dropped or refused something, by reason.
func (m *Match) Drops() map[actors.Reason]uint64 {
	drops := m.World.Drops()
	for _, c := range m.clients {
		for reason, n := range c.Drops() {
			drops[reason] += n
		}
	}
	return drops
}
