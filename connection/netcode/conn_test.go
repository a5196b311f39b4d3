package netcode

import (
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/connection/transport"
)

func TestKeepAlivesHoldAnIdleConnection(t *testing.T) {
	for timeout, perMinute := range map[time.Duration]uint64{time.Second: 600, 10 * time.Second: 120, time.Hour: 60, -1: 60} {
		s := newSim(t)
		p := s.connect(withTimeout(timeout))
		up, down := p.client.counters.packetsSent.Load(), s.stats().PacketsSent
		s.run(time.Minute, p)
		assert.Equal(t, perMinute, p.client.counters.packetsSent.Load()-up, "timeout %v", timeout)
		assert.Equal(t, perMinute, s.stats().PacketsSent-down, "timeout %v", timeout)
		p.requireWorks()
	}
}

func TestPayloadsReplaceKeepAlives(t *testing.T) {
	s := newSim(t)
	p := s.connect()
	for range 30 {
		p.server.Send([]byte("x"))
		s.run(upkeepInterval)
	}
	assert.Equal(t, slices.Repeat([]kind{kindPayload}, 30), kindsOf(t, p.incoming()))
}

func TestAKeepAliveLeadsEachPayloadUntilTheClientIsHeard(t *testing.T) {
	s := newSim(t)
	p := s.newPlayer(s.token())
	p.join()
	p.server.Send([]byte("a"))
	p.server.Send([]byte("b"))
	assert.Equal(t, []kind{kindKeepAlive, kindPayload, kindKeepAlive, kindPayload}, kindsOf(t, p.incoming()))
	p.client.greet()
	p.exchange()
	p.server.Send([]byte("c"))
	assert.Equal(t, []kind{kindPayload}, kindsOf(t, p.incoming()))
}

func TestSilenceEndsAConnectionAtItsTimeout(t *testing.T) {
	s := newSim(t)
	silent, talking := s.connect(withTimeout(3*time.Second)), s.connect(withTimeout(3*time.Second))
	patient := s.connect(withTimeout(-1))
	wakes := 0
	silent.server.Notify(func() { wakes++ })

	s.run(3*time.Second-upkeepInterval, talking)
	silent.client.upkeep(s.now)
	require.NoError(t, silent.server.Err())
	require.NoError(t, silent.client.Err())
	s.run(upkeepInterval, talking)
	silent.client.upkeep(s.now)
	assert.ErrorIs(t, silent.server.Err(), transport.ErrTimeout)
	assert.ErrorIs(t, silent.client.Err(), transport.ErrTimeout)

	s.run(time.Minute, talking)
	assert.Equal(t, 1, wakes)
	assert.Equal(t, 2, s.stats().Clients)
	assert.NotContains(t, s.hub.peers, silent.addr)
	talking.requireWorks()
	patient.requireWorks()
}

func TestReplaysAndForgeriesDoNotPostponeATimeout(t *testing.T) {
	s := newSim(t)
	p := s.connect()
	p.client.greet()
	keepAlive := p.outgoing()[0]
	s.route(p.addr, keepAlive)
	for range defaultTimeout / time.Second {
		p.client.greet()
		s.route(p.addr, flipped(p.outgoing()[0], -1))
		s.route(p.addr, keepAlive)
		s.route(p.addr, p.shake.token.request())
		s.run(time.Second)
	}
	assert.ErrorIs(t, p.server.Err(), transport.ErrTimeout)
	assert.Equal(t, drops{"forged": 10, "replayed": 10, "already_connected": 10}, s.stats().Drops)
}

func TestEachPayloadIsDeliveredOnceInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newSim(t)
		p := s.connect()
		for i := range 20 {
			p.client.Send([]byte(strconv.Itoa(i)))
			p.server.Send([]byte(strconv.Itoa(i)))
		}
		up, down := p.outgoing(), p.incoming()
		var want []string
		arrivals := rapid.SliceOf(rapid.IntRange(0, 19)).Draw(t, "arrivals")
		for _, i := range arrivals {
			s.route(p.addr, up[i])
			p.client.deliver(s.now, slices.Clone(down[i]))
			if text := strconv.Itoa(i); !slices.Contains(want, text) {
				want = append(want, text)
			}
		}
		require.Equal(t, want, waiting(p.server))
		require.Equal(t, want, waiting(p.client))
		require.EqualValues(t, len(arrivals)-len(want), s.stats().Drops["replayed"])
	})
}

func TestNotifyAnnouncesTheFirstDatagramAndTheEnd(t *testing.T) {
	s := newSim(t)
	p := s.connect()
	wakes := 0
	wake := func() { wakes++ }
	send := func() {
		p.client.Send([]byte("x"))
		p.exchange()
	}
	p.server.Notify(wake)
	s.run(time.Second, p)
	require.Zero(t, wakes, "keep-alives are not news")
	send()
	send()
	require.Equal(t, 1, wakes)
	p.server.Notify(wake)
	require.Equal(t, 2, wakes, "datagrams wait already")

	_, at := p.server.Receive(make([]byte, transport.MaxPayload))
	assert.Equal(t, s.now, at)
	waiting(p.server)
	send()
	require.Equal(t, 3, wakes)
	waiting(p.server)
	p.server.Close()
	p.server.Close()
	require.Equal(t, 4, wakes)
	p.server.Notify(wake)
	assert.Equal(t, 5, wakes, "the connection has ended already")
}

func TestAnyOneDisconnectEndsTheConnection(t *testing.T) {
	for survivor := range disconnectCopies {
		s := newSim(t)
		p := s.connect()
		p.client.Send([]byte("last words"))
		p.client.Close()
		p.client.Send([]byte("too late"))
		p.client.Close()
		sent := p.outgoing()
		require.Len(t, sent, 1+disconnectCopies)
		s.route(p.addr, sent[0])
		s.route(p.addr, sent[1+survivor])
		p.server.Close()
		assert.ErrorIs(t, p.server.Err(), transport.ErrPeerClosed)
		assert.ErrorIs(t, p.client.Err(), transport.ErrClosed)
		assert.Equal(t, []string{"last words"}, waiting(p.server))
		assert.Empty(t, p.incoming())
	}
}

func TestAnOldConnectionCannotTouchItsSuccessor(t *testing.T) {
	s := newSim(t)
	old := s.connect()
	old.client.Close()
	disconnects := old.outgoing()
	s.route(old.addr, disconnects[0])

	p := s.newPlayer(s.token())
	p.addr = old.addr
	p.join()
	s.route(p.addr, disconnects[1])
	old.server.Close()
	s.run(2*defaultTimeout, p)
	p.requireWorks()
	assert.Equal(t, 1, s.stats().Clients)
}

func TestSendsAreCounted(t *testing.T) {
	s := newSim(t)
	p := s.connect()
	want := s.stats()
	p.server.Send(make([]byte, 100))
	p.server.Send(nil)
	p.server.Send(make([]byte, transport.MaxPayload+1))
	s.sock.broken = true
	p.server.Send([]byte("x"))

	sent := p.incoming()
	require.Len(t, sent, 1)
	want.PacketsSent++
	want.PayloadBytesSent += 100
	want.WireBytesSent += uint64(len(sent[0]) + 28)
	want.Drops = drops{"send_size": 2, "send_failed": 1}
	assert.Equal(t, want, s.stats())
}

func TestEveryDropHasItsOwnName(t *testing.T) {
	var c counters
	for why := range dropKinds {
		c.count(why)
	}
	assert.Len(t, c.snapshot().Drops, int(dropKinds)-1)
	assert.NotContains(t, c.snapshot().Drops, "")
}

// One token meets several servers, as it does after a restart. Each denies it,
// challenges it and connects it, all under the token's two keys.
func TestNoncesNeverRepeat(t *testing.T) {
	token := mint(t, epoch, simAddr)
	var up, down [][]byte
	for range 4 {
		admit := false
		s := newSim(t, func(cfg *ServerConfig) { cfg.Admit = func([]byte) bool { return admit } })
		p := s.newPlayer(token)
		for _, admit = range []bool{false, false, true, true} {
			down = append(down, s.route(p.addr, p.shake.token.request())...)
		}
		p.step()
		up = append(up, p.next())
		p.shake.try(s.now, simAddr)
		p.join()

		var senders sync.WaitGroup
		for _, c := range []*conn{p.client, p.client, p.server, p.server} {
			senders.Go(func() {
				for range 100 {
					c.Send([]byte("x"))
					c.greet()
				}
			})
		}
		senders.Wait()
		p.client.Close()
		p.server.Close()
		up, down = append(up, p.outgoing()...), append(down, p.incoming()...)
	}
	for _, packets := range [][][]byte{up, down} {
		require.Greater(t, len(packets), 1600)
		seen := map[uint64]bool{}
		for _, packet := range packets {
			e := envelopeOf(t, packet)
			require.False(t, seen[e.sequence], "nonce %d is used twice", e.sequence)
			seen[e.sequence] = true
			require.Equal(t, e.kind() <= kindChallenge, e.sequence >= 1<<63, "only the gate uses the upper half")
		}
	}
}
