package websocket_test

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	ws "github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/troupe-net/troupe/connection/internal/webtest"
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/connection/websocket"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// setup is one way to run both ends.
type setup struct{ portable, polledClient, tls, proxy bool }

type rig struct {
	*webtest.Rig
	t   *testing.T
	url string
}

func (s setup) start(t *testing.T) rig {
	r := webtest.NewRig(t)
	server, err := websocket.NewServer(websocket.ServerConfig{
		Tokens: r.Tokens, Admit: r.Admit, Accept: r.Accept, Portable: s.portable, Origins: []string{"https://game.test"},
	})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	var handler http.Handler = server
	if s.proxy {
		inner := httptest.NewServer(server)
		t.Cleanup(inner.Close)
		handler = httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: inner.Listener.Addr().String()})
	}
	site := httptest.NewUnstartedServer(handler)
	if s.tls {
		site.StartTLS()
	} else {
		site.Start()
	}
	t.Cleanup(site.Close)
	dialer := websocket.Dialer{URL: strings.Replace(site.URL, "http", "ws", 1), Polled: s.polledClient, TLS: site.Client().Transport.(*http.Transport).TLSClientConfig}
	r.Dial, r.Stats, r.Close = dialer.Dial, server.Stats, server.Close
	return rig{r, t, dialer.URL}
}

func TestTheContractHolds(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]setup{
		"polled server behind a TLS proxy": {tls: true, proxy: true},
		"polled client":                    {portable: true, polledClient: true},
		"TLS":                              {tls: true, polledClient: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			webtest.Contract(t, func(t *testing.T) *webtest.Rig { return s.start(t).Rig })
		})
	}
}

func onBothServers(t *testing.T, test func(*testing.T, rig)) {
	t.Parallel()
	for name, s := range map[string]setup{"polled": {}, "portable": {portable: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, s.start(t))
		})
	}
}

// tab is a browser's end, with the socket below it.
type tab struct {
	*ws.Conn
	socket net.Conn
}

// browser connects as docs/protocol-transports.md says, with none of our client's code.
func (r rig) browser(timeout time.Duration) (tab, transport.Conn) {
	t, token := r.t, r.Token(netcode.TokenConfig{Timeout: timeout})
	var socket net.Conn
	traced := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { socket = got.Conn }})
	page, _, err := ws.Dial(traced, r.url, &ws.DialOptions{HTTPHeader: http.Header{"Origin": {"https://game.test"}}}) //nolint:bodyclose // The library closes it.
	require.NoError(t, err)
	t.Cleanup(func() { _ = page.CloseNow() })
	_, challenge, err := page.Read(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, timeout.Seconds(), binary.LittleEndian.Uint32(token[1085:]))
	proof := hmac.New(sha256.New, token[1093+7:][:32])
	proof.Write(slices.Concat([]byte("troupe proof"), challenge))
	require.NoError(t, page.Write(t.Context(), ws.MessageBinary, proof.Sum(bytes.Clone(token[:1085]))))
	_, verdict, err := page.Read(t.Context())
	require.NoError(t, err)
	require.Equal(t, []byte{0}, verdict)
	return tab{page, socket}, r.Accepted()
}

func TestAHiddenTabStaysAndADeadOneTimesOut(t *testing.T) {
	onBothServers(t, func(t *testing.T, r rig) {
		hidden, hiddenEnd := r.browser(2 * time.Second)
		_, deadEnd := r.browser(2 * time.Second)
		for range 4 { // Reading answers pings, as a browser does. Nothing else is sent.
			_, keepAlive, err := hidden.Read(t.Context())
			require.NoError(t, err)
			require.Empty(t, keepAlive)
		}
		go func() {
			for err := error(nil); err == nil; {
				_, _, err = hidden.Read(context.Background())
			}
		}()
		assert.ErrorIs(t, webtest.WhyEnded(t, deadEnd), transport.ErrTimeout)
		time.Sleep(500 * time.Millisecond)
		assert.NoError(t, hiddenEnd.Err())
	})
}

func TestASlowReaderLosesWholeDatagramsAndCatchesUp(t *testing.T) {
	onBothServers(t, func(t *testing.T, r rig) {
		page, end := r.browser(time.Minute)
		const total = 20_000
		for i := range uint32(total) {
			end.Send(bytes.Repeat(binary.BigEndian.AppendUint32(nil, i), 250))
		}
		s := r.Stats()
		require.EqualValues(t, total, s.PacketsSent+s.Drops["send_queue_full"])
		require.Less(t, s.PayloadBytesSent, uint64(2<<20), "the kernel is not left to hold megabytes")
		var last []byte
		for got := uint64(0); got < s.PacketsSent; {
			_, p, err := page.Read(t.Context())
			require.NoError(t, err)
			if len(p) > 0 {
				require.Equal(t, bytes.Repeat(p[:4], 250), p)
				require.Positive(t, bytes.Compare(p, last))
				got, last = got+1, p
			}
		}
		assert.NoError(t, end.Err())
	})
}

func TestAFragmentedMessageIsOneDatagram(t *testing.T) {
	onBothServers(t, func(t *testing.T, r rig) {
		page, end := r.browser(time.Minute)
		message, err := page.Writer(t.Context(), ws.MessageBinary)
		require.NoError(t, err)
		for _, piece := range []string{"one ", "datagram"} {
			_, err = message.Write([]byte(piece))
			require.NoError(t, err)
		}
		require.NoError(t, message.Close())
		assert.Equal(t, "one datagram", string(webtest.Next(t, end)))
	})
}

func TestTextAndLargeMessagesEndTheConnection(t *testing.T) {
	onBothServers(t, func(t *testing.T, r rig) {
		for kind, want := range map[ws.MessageType]ws.StatusCode{ws.MessageText: 1003, ws.MessageBinary: 1009} {
			page, end := r.browser(time.Minute)
			err := page.Write(t.Context(), kind, make([]byte, transport.MaxPayload+1))
			for err == nil {
				_, _, err = page.Read(t.Context())
			}
			assert.Equal(t, want, ws.CloseStatus(err))
			assert.ErrorContains(t, webtest.WhyEnded(t, end), "broke the WebSocket protocol")
		}
		assert.Equal(t, map[string]uint64{"malformed": 2}, r.Stats().Drops)
	})
}

func TestACloseFrameIsAnsweredWithItsCodeUnlessItIsMalformed(t *testing.T) {
	onBothServers(t, func(t *testing.T, r rig) {
		for payload, want := range map[string]ws.StatusCode{"\x03\xe9bye": 1001, "\x0f\xa0": 4000, "\x03": 1002, "\x03\xed": 1002, "\x00\x00": 1002} {
			page, end := r.browser(time.Minute)
			_, err := page.socket.Write(append([]byte{0x88, 0x80 | byte(len(payload)), 0, 0, 0, 0}, payload...))
			for err == nil {
				_, _, err = page.Read(t.Context())
			}
			assert.Equal(t, want, ws.CloseStatus(err), "%x", payload)
			require.Error(t, webtest.WhyEnded(t, end))
			webtest.Eventually(t, "the seat to be free", func() bool { return r.Stats().Clients == 0 })
		}
	})
}

func TestRequestsThatCannotConnectGetAStatus(t *testing.T) {
	r := setup{}.start(t)
	status := func(origin string) int {
		_, response, err := ws.Dial(t.Context(), r.url, &ws.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}}) //nolint:bodyclose // The library closes it.
		require.Error(t, err)
		return response.StatusCode
	}
	assert.Equal(t, http.StatusForbidden, status("https://other.test"))
	assert.Equal(t, map[string]uint64{"wrong_origin": 1}, r.Stats().Drops)
	r.Close()
	assert.Equal(t, http.StatusServiceUnavailable, status("https://game.test"))
}

func TestAMalformedFrameIsCountedAndGetsItsCloseCode(t *testing.T) {
	onBothServers(t, func(t *testing.T, r rig) {
		frames := map[string]string{"no mask": "\x82\x01a", "a reserved bit": "\xc2\x80mask", "the rest of no message": "\x80\x80mask"}
		for fault, frame := range frames {
			page, end := r.browser(time.Minute)
			_, err := page.socket.Write([]byte(frame))
			for err == nil {
				_, _, err = page.Read(t.Context())
			}
			assert.Equal(t, ws.StatusProtocolError, ws.CloseStatus(err), fault)
			assert.ErrorContains(t, webtest.WhyEnded(t, end), "broke the WebSocket protocol", fault)
			webtest.Eventually(t, "the seat to be free", func() bool { return r.Stats().Clients == 0 })
		}
		assert.Equal(t, map[string]uint64{"malformed": 3}, r.Stats().Drops)
	})
}

func TestAServerDeliversNoMessageThatWasCutOff(t *testing.T) {
	onBothServers(t, func(t *testing.T, r rig) {
		page, end := r.browser(time.Minute)
		_, err := page.socket.Write([]byte("\x02\x84\x00\x00\x00\x00half"))
		require.NoError(t, err)
		require.NoError(t, page.socket.(*net.TCPConn).CloseWrite())
		webtest.Eventually(t, "the connection to end", func() bool { return end.Err() != nil })
		assert.ErrorIs(t, end.Err(), transport.ErrPeerClosed)
		assert.Zero(t, r.Stats().PacketsReceived)
		assert.Empty(t, r.Stats().Drops)
	})
}

func TestAClientTakesNoMessageThatWasCutOff(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := ws.Accept(w, r, nil)
		if !assert.NoError(t, err) {
			return
		}
		defer func() { _ = conn.CloseNow() }()
		message, _ := conn.Writer(r.Context(), ws.MessageBinary)
		_, _ = message.Write([]byte("half"))
		assert.NoError(t, conn.Ping(conn.CloseRead(r.Context()))) // It flushes the fragment.
	}))
	defer site.Close()
	_, err := websocket.Dialer{URL: strings.Replace(site.URL, "http", "ws", 1)}.Dial(t.Context(), nil)
	assert.ErrorIs(t, err, transport.ErrPeerClosed)
}
