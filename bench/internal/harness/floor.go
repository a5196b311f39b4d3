package harness

import (
	"context"
	"fmt"
	"math/bits"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/world"
)

const (
	// floorDownBytes and floorUpBytes are the mean sizes of arena's packets, of which
	// a client and the server each send one in a tick.
	floorDownBytes, floorUpBytes = 104, 24
	// As in a host's clock, a phase gets phaseFill matches before another is used.
	phases, phaseFill = 16, 8
)

// floor is the child that stands for a server with no game. It has a host's socket,
// cipher and clock, and exchanges arena's packets without looking into them.
type floor struct {
	meter
	clients int // In each match.
	key     netcode.Key
	socket  *netcode.Server
	// received counts the packets that ticks have taken.
	received atomic.Int64

	// roomsMu guards the rooms and their connections.
	roomsMu sync.Mutex
	rooms   []*room
	phases  [phases][]*room
}

// room is a match with no game.
type room struct {
	conns  []batchingConn
	onTick func(world.TickReport)
}

type batchingConn interface {
	transport.Conn
	transport.Batcher
}

func (f *floor) handle(ctx context.Context, r request) (out reply, err error) {
	switch r.Op {
	case opBegin:
		err = f.listen(ctx, r.Config)
	case opStart:
		for i := 0; i < r.Count && err == nil; i++ {
			out.Tokens, err = f.start(out.Tokens)
		}
	case opSample, opOpen, opClose, opHeap:
		out.Sample, err = f.sample(r.Op, f.describe)
	default:
		err = fmt.Errorf("%q is not among its requests", r.Op)
	}
	return out, err
}

func (f *floor) listen(ctx context.Context, config Config) (err error) {
	if err := f.begin(config, f.received.Load); err != nil {
		return err
	}
	f.clients, f.key = config.resolve().Clients, netcode.NewKey()
	if f.socket, err = netcode.Listen(netcode.ServerConfig{Addr: loopback, Key: f.key, Accept: f.accept}); err == nil {
		go f.run(ctx)
	}
	return err
}

// phaseOf returns the phase of the match with an index. With the bits reversed, the first few are far apart.
func phaseOf(index int) int {
	if index < phases*phaseFill {
		index /= phaseFill
	}
	return int(bits.Reverse8(uint8(index%phases))) * phases / 256
}

// start opens a room, and appends its clients' tokens.
func (f *floor) start(tokens [][]byte) ([][]byte, error) {
	f.roomsMu.Lock()
	defer f.roomsMu.Unlock()
	index, r := len(f.rooms), &room{onTick: f.watch()}
	f.rooms, f.phases[phaseOf(index)] = append(f.rooms, r), append(f.phases[phaseOf(index)], r)
	for range f.clients {
		token, err := netcode.NewToken(netcode.TokenConfig{
			Key: f.key, Addrs: []netip.AddrPort{f.socket.Addr()}, ExpiresIn: joinLimit, UserData: []byte(strconv.Itoa(index)),
		})
		if err != nil {
			return nil, err
		}
		tokens = append(tokens, token)
	}
	return tokens, nil
}

func (f *floor) accept(conn transport.Conn, userData []byte) {
	index, _ := strconv.Atoi(strings.TrimRight(string(userData), "\x00")) // start sealed it.
	f.roomsMu.Lock()
	defer f.roomsMu.Unlock()
	f.rooms[index].conns = append(f.rooms[index].conns, conn.(batchingConn))
}

// run wakes for each phase that has rooms, on absolute deadlines.
func (f *floor) run(ctx context.Context) {
	defer func() { _ = f.socket.Close() }() // The process is ending.
	buf, began := make([]byte, transport.MaxPayload), time.Now()
	for step := 0; ctx.Err() == nil; step++ {
		f.roomsMu.Lock()
		rooms := f.phases[step%phases]
		f.roomsMu.Unlock()
		if len(rooms) == 0 && step%phases != 0 {
			continue
		}
		due := began.Add(tickPeriod * time.Duration(step) / phases)
		time.Sleep(time.Until(due))
		f.socket.Poll()
		for _, r := range rooms {
			f.tick(r, due, buf)
		}
	}
}

func (f *floor) tick(r *room, due time.Time, buf []byte) {
	f.roomsMu.Lock()
	conns := r.conns
	f.roomsMu.Unlock()
	began, received := time.Now(), 0
	for _, c := range conns {
		received += drain(c, buf)
	}
	for _, c := range conns {
		c.Hold(buf[:floorDownBytes])
	}
	for _, c := range conns {
		c.Flush()
	}
	f.received.Add(int64(received))
	r.onTick(world.TickReport{Late: began.Sub(due), Took: time.Since(began)})
}

// drain returns how many packets were waiting.
func drain(c transport.Conn, buf []byte) (packets int) {
	for n, _ := c.Receive(buf); n > 0; n, _ = c.Receive(buf) {
		packets++
	}
	return packets
}

func (f *floor) describe(to *serverSample) {
	stats, h := f.socket.Stats(), &to.Host
	h.PayloadBytesSent, h.WireBytesSent, h.WireBytesReceived = stats.PayloadBytesSent, stats.WireBytesSent, stats.WireBytesReceived
	h.PacketsSent, h.PacketsReceived, h.PacketDrops = stats.PacketsSent, stats.PacketsReceived, stats.Drops
	to.Filled = int64(stats.Clients / f.clients)
}

// floorClient is a client of a floor.
type floorClient struct {
	transport.Conn
	buf  [transport.MaxPayload]byte
	sent *int64
}

// Update takes what has come, and sends one packet.
func (c *floorClient) Update() error {
	drain(c, c.buf[:])
	c.Send(c.buf[:floorUpBytes])
	*c.sent++
	return c.Err()
}
