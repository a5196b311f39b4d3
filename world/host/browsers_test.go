package host_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/connection/websocket"
	"github.com/troupe-net/troupe/connection/webtransport"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
)

// listenEverywhere starts a host whose WebSocket is on an embedder's mux, and returns how to dial each transport.
func listenEverywhere(t *testing.T) (*host.Host, map[string]client.Config) {
	mux := http.NewServeMux()
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	h := listen(t, host.Config{WebSocketURL: strings.Replace(site.URL, "http", "ws", 1) + "/play", WebTransport: "127.0.0.1:0"})
	mux.Handle("/play", h.WebSocket())
	probe := start(t, h, world.Config{})
	e, err := probe.Ticket("")
	require.NoError(t, err)
	probe.End("")
	<-probe.Done()
	return h, map[string]client.Config{
		"udp":          {},
		"websocket":    {Dial: websocket.Dialer{URL: e.WebSocketURL}.Dial},
		"webtransport": {Dial: webtransport.Dialer{URL: e.WebTransportURL, CertificateHashes: e.CertificateHashes}.Dial},
	}
}

func TestPlayersOnAllTransportsShareAMatchAndAreToldOfTheDrain(t *testing.T) {
	t.Parallel()
	h, ways := listenEverywhere(t)
	m := start(t, h, world.Config{})
	var guests []*guest
	for name, config := range ways {
		g := m.joinWith(m.token(name), config)
		g.exchange(name)
		guests = append(guests, g)
	}
	players, err := m.Players()
	require.NoError(t, err)
	assert.Len(t, players, 3)
	assert.Equal(t, map[string]int{"udp": 1, "websocket": 1, "webtransport": 1}, h.Stats().Transports)
	assert.Equal(t, 3, h.Stats().Connections)

	over, cancel := context.WithCancel(t.Context())
	cancel()
	require.NoError(t, h.Drain(over))
	assert.Zero(t, h.Stats().Connections)
	for _, g := range guests {
		assert.ErrorIs(t, g.whyEnded(), reasons.HostStopped)
	}
}

func TestBrowsersHearWhyTheyAreRefusedAndSayThatTheyLeave(t *testing.T) {
	t.Parallel()
	h, ways := listenEverywhere(t)
	m, ended := start(t, h, world.Config{}), start(t, h, world.Config{})
	used, orphans := m.token("ann"), map[string][]byte{"websocket": ended.token("bob"), "webtransport": ended.token("cy")}
	m.joinWith(used, ways["udp"])
	ended.End("")
	<-ended.Done()
	for name, orphan := range orphans {
		_, err := dial(t.Context(), used, ways[name])
		assert.ErrorIs(t, err, reasons.Reason("token_reused"), name)
		_, err = dial(t.Context(), orphan, ways[name])
		assert.ErrorIs(t, err, reasons.MatchEnded, name)

		m.joinWith(m.token(name), ways[name]).Close()
		assert.ErrorIs(t, m.whyLeft(name), reasons.Left, name)
	}
	assert.EqualValues(t, 2, h.Stats().PacketDrops["token_reused"])
	assert.EqualValues(t, 2, h.Stats().PacketDrops["match_ended"])
}

func TestAClientReconnectsThroughItsDial(t *testing.T) {
	t.Parallel()
	h, ways := listenEverywhere(t)
	m, conns := start(t, h, world.Config{}), make(chan transport.Conn, 8)
	g := m.joinWith(nil, client.Config{
		TokenSource: func(context.Context) ([]byte, error) { return m.Token("ann") },
		Dial: func(ctx context.Context, token []byte) (transport.Conn, error) {
			conn, err := ways["websocket"].Dial(ctx, token)
			conns <- conn
			return conn, err
		},
	})
	(<-conns).Close()
	g.await("another connection", func() bool { return len(conns) > 0 })
	g.await("the same pawn", func() bool { return g.Player().Pawn == g.pawn })
	g.exchange("back")
}

func TestATicketSaysHowToReachTheHost(t *testing.T) {
	t.Parallel()
	public := []netip.AddrPort{netip.MustParseAddrPort("127.0.0.9:7777")}
	for want, config := range map[string]host.Config{
		`^https://127\.0\.0\.1:\d+/v1/webtransport$`: {WebTransport: "127.0.0.1:0", PublicAddrs: public},
		`^https://127\.0\.0\.9:\d+/v1/webtransport$`: {WebTransport: ":0", PublicAddrs: public},
		`^https://play\.test:\d+/v1/webtransport$`:   {WebTransport: ":0", WebSocketURL: "wss://play.test/ws"},
		`^https://other\.test$`:                      {WebTransport: "127.0.0.1:0", WebTransportURL: "https://other.test"},
	} {
		e, err := start(t, listen(t, config), world.Config{}).Ticket("ann")
		require.NoError(t, err)
		assert.Regexp(t, want, e.WebTransportURL)
		assert.Len(t, e.CertificateHashes, 2)
	}
	m := start(t, listen(t, host.Config{WebSocketURL: "wss://play.test/ws", TokenLifetime: time.Minute}), world.Config{})
	ticket, err := m.Ticket("ann")
	require.NoError(t, err)
	ticket.Token = []byte{1}
	text, err := json.Marshal(ticket)
	require.NoError(t, err)
	assert.JSONEq(t, `{"id": "`+m.ID()+`", "player": "ann", "token": "AQ==", "expires_in": 60, "websocket_url": "wss://play.test/ws"}`, string(text))
}

func TestBadSettingsForBrowsersAreNamed(t *testing.T) {
	t.Parallel()
	for want, config := range map[string]host.Config{
		"write it like wss://":     {WebSocketURL: "https://play.test"},
		"write it like https://":   {WebTransport: "127.0.0.1:0", WebTransportURL: "play.test:4433"},
		"set without WebTransport": {WebTransportURL: "https://play.test"},
		"set WebTransportURL":      {WebTransport: ":0"},
		`"play.test" is no origin`: {Origins: []string{"play.test"}},
	} {
		_, err := host.New(config)
		assert.ErrorContains(t, err, want)
	}
}
