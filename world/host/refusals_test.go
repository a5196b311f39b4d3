package host_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/wirepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
)

func TestBadDatagramsAreCountedAndDisturbNobody(t *testing.T) {
	t.Parallel()
	r := listenBehindRelay(t)
	h := r.host
	m := start(t, h, world.Config{})
	g := m.join("ann")
	g.exchange("before")
	stranger := loopback(t)
	fromStranger := func(d []byte) {
		_, err := stranger.WriteToUDPAddrPort(d, h.Addr())
		require.NoError(t, err)
	}
	for _, c := range []struct {
		reason string
		send   func(datagram []byte)
	}{
		{"replayed", r.send},
		{"forged", func(d []byte) {
			d[1] += 100 // A sequence number that has not been used.
			r.send(d)
		}},
		{"malformed", func(d []byte) { r.send(d[:5]) }},
		{"malformed", func([]byte) { fromStranger([]byte("hello")) }},
		{"unknown_peer", fromStranger},
	} {
		want := h.Stats().PacketDrops[c.reason]
		datagrams := r.payloads()
		require.NotEmpty(t, datagrams)
		for _, d := range datagrams[:min(len(datagrams), 20)] {
			c.send(d)
			want++
		}
		g.await(c.reason, func() bool { return h.Stats().PacketDrops[c.reason] >= want })
	}
	g.exchange("after")
	assert.Equal(t, []string{"begin", "before", "after"}, m.Ran(g.pawn))
	assert.Equal(t, 1, h.Stats().Connections)
}

func TestBadTokensAreCountedAndDisturbNobody(t *testing.T) {
	// Where netcode's tokens have their protocol id, and the part that only the server can read.
	const protocolID, sealed = 13, 100
	damaged := func(at int) func(*host.Host, *match) []byte {
		return func(_ *host.Host, m *match) []byte {
			token := m.token("eve")
			token[at] ^= 1
			return token
		}
	}
	for reason, token := range map[string]func(h *host.Host, m *match) []byte{
		"token_invalid":  damaged(sealed),
		"wrong_protocol": damaged(protocolID),
		"token_expired": func(_ *host.Host, m *match) []byte {
			token := m.token("eve")
			time.Sleep(3 * time.Second)
			return token
		},
		"token_reused": func(_ *host.Host, m *match) []byte {
			token := m.token("once")
			m.joinWith(token, client.Config{}).Close()
			require.ErrorIs(m.t, m.whyLeft("once"), reasons.Left)
			return token
		},
		"denied": func(h *host.Host, m *match) []byte {
			ended := start(m.t, h, world.Config{})
			token := ended.token("eve")
			ended.End("")
			<-ended.Done()
			return token
		},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			var config host.Config
			if reason == "token_expired" {
				config.TokenLifetime = 2 * time.Second
			}
			h := listen(t, config)
			m := start(t, h, world.Config{})
			g := m.join("ann")
			bad := token(h, m)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			refused := make(chan error, 1)
			go func() {
				_, err := dial(ctx, bad, client.Config{})
				refused <- err
			}()
			g.await(reason, func() bool { return h.Stats().PacketDrops[reason] > 0 })
			if reason == "denied" {
				assert.ErrorIs(t, <-refused, netcode.ErrDenied)
			} else {
				cancel() // Servers do not answer such a token.
				assert.Error(t, <-refused)
			}
			g.exchange("undisturbed")
			assert.Equal(t, 1, h.Stats().Connections)
		})
	}
}

func TestDialRefusesWhatIsNoToken(t *testing.T) {
	_, err := dial(t.Context(), []byte("no token"), client.Config{})
	assert.ErrorIs(t, err, netcode.ErrInvalidToken)
}

// goodbye returns the reason in the server's last packet, if that has come.
func goodbye(t *testing.T, conn transport.Conn) actors.Reason {
	buf := make([]byte, transport.MaxPayload)
	for n, _ := conn.Receive(buf); n > 0; n, _ = conn.Receive(buf) {
		var p wirepb.Packet
		require.NoError(t, proto.Unmarshal(buf[:n], &p))
		if p.Goodbye != nil {
			return actors.Reason(p.Goodbye.Reason)
		}
	}
	return ""
}

func TestD3_T2_AClientThatBreaksTheProtocolIsClosedAloneWithItsReason(t *testing.T) {
	encode := func(p *wirepb.Packet) []byte {
		data, err := proto.Marshal(p)
		require.NoError(t, err)
		return data
	}
	for name, c := range map[string]struct {
		reason actors.Reason
		text   string
		packet func(seq uint64) []byte
	}{
		"garbage":             {reasons.ProtocolViolation, "does not parse", func(uint64) []byte { return []byte{0xff, 0xff} }},
		"flood":               {reasons.RateLimited, "UpPacketsPerSecond", func(seq uint64) []byte { return encode(&wirepb.Packet{Seq: seq}) }},
		"flood of one packet": {reasons.RateLimited, "UpPacketsPerSecond", func(uint64) []byte { return encode(&wirepb.Packet{Seq: 1}) }},
		"lead":                {reasons.ProtocolViolation, "Lead", func(seq uint64) []byte { return encode(&wirepb.Packet{Seq: seq, Tick: 100_000}) }},
		"state":               {reasons.ProtocolViolation, "sent state", func(seq uint64) []byte { return encode(&wirepb.Packet{Seq: seq, Blocks: []byte{1}}) }},
		"another's channel": {reasons.ProtocolViolation, "channels that it was given", func(seq uint64) []byte {
			return encode(&wirepb.Packet{Seq: seq, Before: []*wirepb.Bunch{{Channel: 2, Items: []*wirepb.Item{{Order: seq}}}}})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			core, logs := observer.New(zap.WarnLevel)
			h := listen(t, host.Config{Logger: zap.New(core)})
			m := start(t, h, world.Config{Limits: world.Limits{UpPacketsPerSecond: 100}})
			g := m.join("ann")
			conn, err := netcode.Dial(t.Context(), m.token("eve"), netcode.DialConfig{})
			require.NoError(t, err)
			defer conn.Close()

			const most = 2000
			var seq uint64
			var told actors.Reason
			g.await("the goodbye", func() bool {
				for i := 0; i < 20 && seq < most; i++ {
					seq++
					conn.Send(c.packet(seq))
				}
				told = goodbye(t, conn)
				return told != ""
			})
			assert.Equal(t, c.reason, told)
			ofEve := func() []observer.LoggedEntry { return logs.FilterField(zap.String("name", "eve")).All() }
			eventually(t, "the log line", func() bool { return len(ofEve()) > 0 })
			assert.EqualValues(t, c.reason, ofEve()[0].ContextMap()["reason"])
			assert.Contains(t, ofEve()[0].ContextMap()["detail"], c.text)
			g.exchange("undisturbed")
			assert.Equal(t, 1, h.Stats().Connections)
		})
	}
}
