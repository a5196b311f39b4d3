package netcode

import (
	"net/netip"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/troupe-net/troupe/connection/transport"
)

// roundTrip returns a function that sends a payload to the server and back.
// Between them, the two ends use every step of sending and receiving.
func roundTrip(t testing.TB, cfg ServerConfig, dial DialConfig) func() {
	h := newHost(t, cfg)
	client, server := h.connect(dial)
	buf := make([]byte, transport.MaxPayload)
	pass := func(from, to transport.Conn, polled bool) {
		from.Send(buf[:300])
		for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
			h.Poll()
			if n, _ := to.Receive(buf); n > 0 {
				return
			}
			if polled {
				runtime.Gosched()
			} else {
				time.Sleep(time.Microsecond) // The runtime reads sockets when it is idle.
			}
		}
		t.Fatal("the payload did not arrive")
	}
	trip := func() {
		pass(client, server, h.raw != nil)
		pass(server, client, hasRawSocket && dial.Polled)
	}
	for range 10 { // Buffers grow to their working size.
		trip()
	}
	return trip
}

func TestSendAndReceiveDoNotAllocate(t *testing.T) {
	onEachPairing(t, func(t *testing.T, cfg ServerConfig, dial DialConfig) {
		assert.Zero(t, testing.AllocsPerRun(100, roundTrip(t, cfg, dial)))
	})
}

func BenchmarkRoundTrip(b *testing.B) {
	for socket, portable := range sockets {
		for client, dial := range clients {
			b.Run(socket+"/"+client, func(b *testing.B) {
				trip := roundTrip(b, ServerConfig{Portable: portable}, dial)
				b.ReportAllocs()
				for b.Loop() {
					trip()
				}
			})
		}
	}
}

// pipe is a socket that hands each packet straight to a connection.
type pipe struct {
	socket
	to *conn
}

func (p pipe) send(packet []byte, _ netip.AddrPort) bool { return p.to.deliver(epoch, packet) }

func BenchmarkSendAndReceiveWithoutASocket(b *testing.B) {
	p := newSim(b).connect()
	p.client.sock = pipe{to: p.server}
	buf := make([]byte, transport.MaxPayload)
	b.SetBytes(transport.MaxPayload)
	b.ReportAllocs()
	for b.Loop() {
		p.client.Send(buf)
		if n, _ := p.server.Receive(buf); n != len(buf) {
			b.Fatal("the payload did not arrive")
		}
	}
}
