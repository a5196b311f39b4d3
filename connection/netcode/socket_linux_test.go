package netcode

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sys/unix"

	"github.com/troupe-net/troupe/connection/transport"
)

// idleHost returns a server without its goroutine, so only Poll reads for it.
func idleHost(t *testing.T) *host {
	s, _, err := bind(ServerConfig{Key: testKey, Accept: func(transport.Conn, []byte) {}})
	require.NoError(t, err)
	close(s.done)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return &host{Server: s, t: t}
}

func TestSockaddrRoundTrips(t *testing.T) {
	for text, families := range map[string][]bool{
		"192.0.2.1:258":     {false, true},
		"[2001:db8::1]:258": {true},
		"[fe80::1%3]:258":   {true},
	} {
		for _, ipv6 := range families {
			var a sockaddr
			a.set(netip.MustParseAddrPort(text), ipv6)
			assert.Equal(t, text, a.get().String())
		}
	}
}

func TestPollReadsBatchAfterBatch(t *testing.T) {
	h := idleHost(t)
	m := h.newManual()
	const count = 2*serverBatch + 1
	for range count {
		m.write([]byte{1})
	}
	require.Zero(t, h.Stats().PacketsReceived)
	await(t, "every datagram", func() bool {
		h.Poll()
		return h.Stats().PacketsReceived == count
	})
	assert.Equal(t, drops{"malformed": count}, h.Stats().Drops)
}

func TestKernelDropsAreCounted(t *testing.T) {
	h := idleHost(t)
	require.NoError(t, unix.SetsockoptInt(h.raw.(*linuxSocket).fd, unix.SOL_SOCKET, unix.SO_RCVBUF, 4096))
	m := h.newManual()
	const count = 100
	for range count {
		m.write([]byte{1})
	}
	await(t, "every datagram to be counted", func() bool {
		h.Poll()
		return h.Stats().PacketsReceived+h.Stats().Drops["kernel_buffer"] == count
	})
	dropped := h.Stats().Drops["kernel_buffer"]
	assert.Positive(t, dropped)
	h.Poll()
	assert.Equal(t, dropped, h.Stats().Drops["kernel_buffer"])
}

func TestADatagramIsStampedWhenItArrives(t *testing.T) {
	h := idleHost(t)
	m := h.newManual()
	// The kernel turns stamps on some time after it is asked to.
	await(t, "a stamp from before the read", func() bool {
		m.write([]byte{1})
		time.Sleep(time.Millisecond)
		fill, _ := h.raw.pressure()
		before := time.Now()
		batch, _, _ := h.raw.read()
		return fill > 0 && len(batch) > 0 && batch[0].at.Before(before)
	})
	assert.Equal(t, addrOf(m.udp), h.raw.(*linuxSocket).batch[0].from)
}

// endless is a raw socket that is never empty.
type endless struct{ rawSocket }

func (endless) read() ([]datagram, time.Time, bool) {
	return make([]datagram, serverBatch), epoch, true
}

func TestADrainIsBounded(t *testing.T) {
	total := 0
	drainSocket(endless{}, func(batch []datagram) { total += len(batch) })
	assert.Equal(t, maxDrainDatagrams, total)
}

func TestAPolledClientHasNoGoroutineAndReadsInItsCalls(t *testing.T) {
	h := newHost(t, ServerConfig{})
	running := goleak.IgnoreCurrent()
	client, server := h.connect(DialConfig{Polled: true})
	goleak.VerifyNone(t, running)

	wakes := 0
	client.Notify(func() { wakes++ })
	server.Send([]byte("x"))
	server.Close()
	require.NoError(t, client.Err())
	require.Zero(t, wakes)

	await(t, "Send to notice the end", func() bool {
		client.Send([]byte("x"))
		return client.Err() != nil
	})
	assert.ErrorIs(t, client.Err(), transport.ErrPeerClosed)
	assert.Equal(t, 2, wakes)
	assert.Equal(t, []string{"x"}, waiting(client))
	assert.Nil(t, client.(*polledClient).raw, "the socket is closed without a call of Close")
}

func TestAnICMPErrorDoesNotHideWaitingDatagrams(t *testing.T) {
	h := newHost(t, ServerConfig{})
	client, server := h.connect(DialConfig{Polled: true})
	server.Send([]byte("last words"))
	require.NoError(t, h.Close())
	polled := client.(*polledClient)
	await(t, "the error", func() bool {
		polled.greet()
		fds := []unix.PollFd{{Fd: int32(polled.raw.(*linuxSocket).fd)}}
		_, err := unix.Poll(fds, 0)
		return err == nil && fds[0].Revents&unix.POLLERR != 0
	})
	assert.Equal(t, []string{"last words"}, waiting(client))
	assert.ErrorIs(t, client.Err(), transport.ErrPeerClosed)
}
