package webtest

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
)

// Contract tests what every transport promises, each part on a rig of its own.
func Contract(t *testing.T, start func(*testing.T) *Rig) {
	for name, test := range map[string]func(*testing.T, *Rig){
		"datagrams arrive whole":         datagramsArriveWhole,
		"the last word arrives":          lastWordArrives,
		"refusals say why":               refusalsSayWhy,
		"a quiet connection stays":       quietConnectionStays,
		"closing the server tells peers": closingTellsPeers,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

func datagramsArriveWhole(t *testing.T, r *Rig) {
	client, server := r.Connect(r.Token(netcode.TokenConfig{}))
	var total uint64
	for _, size := range []int{1, 125, 126, transport.MaxPayload} {
		p := bytes.Repeat([]byte{1, 2, 3, byte(size), 5}, size)[:size]
		client.Send(p)
		assert.Equal(t, p, Next(t, server))
		server.Send(p)
		assert.Equal(t, p, Next(t, client))
		total += uint64(size)
	}
	s := r.Stats()
	assert.Equal(t, []uint64{4, 4, total, 1}, []uint64{s.PacketsSent, s.PacketsReceived, s.PayloadBytesSent, uint64(s.Clients)})
	assert.Empty(t, s.Drops)
}

func lastWordArrives(t *testing.T, r *Rig) {
	for _, serverCloses := range []bool{false, true} {
		closer, other := r.Connect(r.Token(netcode.TokenConfig{}))
		if serverCloses {
			closer, other = other, closer
		}
		other.Send([]byte("unread"))
		closer.Send([]byte("goodbye"))
		closer.Close()
		assert.ErrorIs(t, closer.Err(), transport.ErrClosed)
		assert.Equal(t, "goodbye", string(Next(t, other)))
		assert.ErrorIs(t, WhyEnded(t, other), transport.ErrPeerClosed)
	}
	Eventually(t, "the seats to be free", func() bool { return r.Stats().Clients == 0 })
}

func refusalsSayWhy(t *testing.T, r *Rig) {
	want := map[string]uint64{}
	refused := func(token []byte, reason reasons.Reason, kind error) {
		_, err := r.Dial(t.Context(), token)
		assert.ErrorIs(t, err, reason)
		assert.ErrorIs(t, err, kind, reason)
		want[string(reason)]++
	}
	const private, clientKey = 100, 1100 // Offsets in a token with one IPv4 address.
	good, expiring := r.Token(netcode.TokenConfig{}), r.Token(netcode.TokenConfig{ExpiresIn: time.Nanosecond})
	expired := time.After(time.Second)
	spoil := func(offset int) []byte {
		spoilt := bytes.Clone(good)
		spoilt[offset]++
		return spoilt
	}
	refused(spoil(private), "token_invalid", netcode.ErrInvalidToken)
	refused(spoil(clientKey), "forged", netcode.ErrInvalidToken)
	refused(r.Token(netcode.TokenConfig{UserData: []byte{1}}), reasons.MatchEnded, netcode.ErrDenied)
	r.Connect(good)
	refused(good, "token_reused", netcode.ErrDenied)
	<-expired
	refused(expiring, "token_expired", netcode.ErrTokenExpired)
	assert.Equal(t, want, r.Stats().Drops)
}

func quietConnectionStays(t *testing.T, r *Rig) {
	const timeout = 2 * time.Second
	client, server := r.Connect(r.Token(netcode.TokenConfig{Timeout: timeout}))
	for end := time.Now().Add(timeout * 3 / 2); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		n, _ := client.Receive(make([]byte, transport.MaxPayload))
		require.Zero(t, n, "a keep-alive is no datagram")
	}
	assert.NoError(t, client.Err())
	assert.NoError(t, server.Err())
}

func closingTellsPeers(t *testing.T, r *Rig) {
	client, server := r.Connect(r.Token(netcode.TokenConfig{}))
	server.Send([]byte("goodbye"))
	r.Close()
	assert.ErrorIs(t, server.Err(), transport.ErrClosed)
	assert.Zero(t, r.Stats().Clients)
	assert.Equal(t, "goodbye", string(Next(t, client)))
	assert.ErrorIs(t, WhyEnded(t, client), transport.ErrPeerClosed)
}
