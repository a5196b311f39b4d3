package webtransport

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quic-go/quic-go/http3"
	wt "github.com/quic-go/webtransport-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/troupe-net/troupe/connection/internal/web"
	"github.com/troupe-net/troupe/connection/internal/webtest"
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func start(t *testing.T, secure *tls.Config) (*webtest.Rig, *Server, *Dialer) {
	r := webtest.NewRig(t)
	s, err := Listen(ServerConfig{TLS: secure, Tokens: r.Tokens, Admit: r.Admit, Accept: r.Accept})
	require.NoError(t, err)
	t.Cleanup(s.Close)
	d := &Dialer{URL: "https://" + s.Addr().String(), CertificateHashes: s.CertificateHashes()}
	r.Dial, r.Stats, r.Close = d.Dial, s.Stats, s.Close
	return r, s, d
}

func TestTheContractHolds(t *testing.T) {
	t.Parallel()
	webtest.Contract(t, func(t *testing.T) *webtest.Rig {
		r, _, _ := start(t, nil)
		return r
	})
}

// relay passes one client's packets to a server and back, until it is cut.
func relay(t *testing.T, server netip.AddrPort, cut *atomic.Bool) string {
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	go func() {
		routes, buf := map[netip.AddrPort]netip.AddrPort{}, make([]byte, 2048)
		for n, from, err := socket.ReadFromUDPAddrPort(buf); err == nil && !cut.Load(); n, from, err = socket.ReadFromUDPAddrPort(buf) {
			if from != server {
				routes[from], routes[server] = server, from
			}
			_, _ = socket.WriteToUDPAddrPort(buf[:n], routes[from])
		}
	}()
	return "https://" + socket.LocalAddr().String()
}

func TestADeadPathHoldsUpNoSendAndTimesOut(t *testing.T) {
	t.Parallel()
	r, s, d := start(t, nil)
	var cut atomic.Bool
	d.URL = relay(t, s.Addr(), &cut)
	r.Dial = d.Dial
	client, server := r.Connect(r.Token(netcode.TokenConfig{Timeout: time.Second}))
	cut.Store(true)
	began := time.Now()
	for range 1000 {
		server.Send(make([]byte, 1000))
	}
	assert.Positive(t, s.Stats().Drops["send_queue_full"])
	assert.ErrorIs(t, webtest.WhyEnded(t, server), transport.ErrTimeout)
	assert.ErrorIs(t, webtest.WhyEnded(t, client), transport.ErrTimeout)
	assert.Less(t, time.Since(began), quicConfig().MaxIdleTimeout/2, "the token's timeout counts, and not QUIC's")
}

func TestOnlyTheRightCertificateIsTrusted(t *testing.T) {
	t.Parallel()
	r, _, d := start(t, nil)
	d.CertificateHashes = [][]byte{make([]byte, 32)}
	_, err := d.Dial(t.Context(), r.Token(netcode.TokenConfig{}))
	assert.ErrorContains(t, err, "none of CertificateHashes")

	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	r, s, d := start(t, &tls.Config{Certificates: issuer.TLS.Certificates})
	assert.Nil(t, s.CertificateHashes())
	_, err = d.Dial(t.Context(), r.Token(netcode.TokenConfig{}))
	assert.ErrorContains(t, err, "certificate")
	d.TLS = issuer.Client().Transport.(*http.Transport).TLSClientConfig
	d.TLS.NextProtos = []string{"h2", "http/1.1"} // As an HTTP client leaves it.
	r.Dial = d.Dial
	r.Connect(r.Token(netcode.TokenConfig{}))

	_, err = Listen(ServerConfig{TLS: &tls.Config{}, Tokens: r.Tokens, Accept: r.Accept})
	assert.ErrorContains(t, err, "has no certificate")
}

func TestAPageOfAnotherSiteIsRefusedAndCloseEndsAHandshake(t *testing.T) {
	t.Parallel()
	_, s, d := start(t, nil)
	open := func(origin string) (int, *wt.Session) {
		response, session, err := (&wt.Transport{TLSClientConfig: d.tlsConfig()}).Dial(t.Context(), d.URL, http.Header{"Origin": {origin}}) //nolint:bodyclose // The body is the session.
		require.NotNil(t, response, err)
		return response.StatusCode, session
	}
	status, _ := open("https://other.test")
	assert.Equal(t, http.StatusForbidden, status)
	status, session := open("http://localhost:5173")
	require.Equal(t, http.StatusOK, status)
	s.Close()
	<-session.Context().Done()
	assert.Equal(t, map[string]uint64{"wrong_origin": 1}, s.Stats().Drops)
}

func TestASessionIsClosedWithTheCodesOfWebSocket(t *testing.T) {
	t.Parallel()
	r, s, d := start(t, nil)
	closeCode := func(act func(*wire)) wt.SessionErrorCode {
		_, session, err := (&wt.Transport{TLSClientConfig: d.tlsConfig()}).Dial(t.Context(), d.URL, nil) //nolint:bodyclose // The body is the session.
		require.NoError(t, err)
		stream, err := session.AcceptStream(t.Context())
		require.NoError(t, err)
		act(&wire{stream: stream})
		_, err = session.AcceptStream(t.Context())
		var closed *wt.SessionError
		require.ErrorAs(t, err, &closed)
		assert.NotEmpty(t, closed.Message)
		return closed.ErrorCode
	}
	answer := func(size int) func(*wire) {
		return func(w *wire) { require.NoError(t, w.WriteMessage(make([]byte, size))) }
	}
	assert.EqualValues(t, 1008, closeCode(answer(1)))
	assert.EqualValues(t, 1009, closeCode(answer(web.MaxMessage+1)))
	assert.EqualValues(t, 1000, closeCode(func(w *wire) {
		_, err := web.Greet(t.Context(), w, r.Token(netcode.TokenConfig{}))
		require.NoError(t, err)
		r.Accepted().Close()
	}))
	assert.Equal(t, map[string]uint64{"malformed": 2}, s.Stats().Drops)

	client, server := r.Connect(r.Token(netcode.TokenConfig{}))
	client.Close()
	assert.ErrorContains(t, webtest.WhyEnded(t, server), "code 1000")
}

func TestDialStopsWithItsContextIfTheRequestIsNotAnswered(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	own := &Server{}
	secure, err := own.tlsConfig(nil)
	require.NoError(t, err)
	mute := &wt.Server{H3: &http3.Server{TLSConfig: secure, Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		select {
		case <-r.Context().Done():
		case <-time.After(webtest.Patience):
			t.Error("the client is still waiting")
		}
	})}}
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	go func() { _ = mute.Serve(socket) }()
	_, err = Dialer{URL: "https://" + socket.LocalAddr().String(), CertificateHashes: own.CertificateHashes()}.Dial(ctx, nil)
	assert.ErrorIs(t, err, context.Canceled)
	assert.NoError(t, errors.Join(mute.Close(), socket.Close()))
}

func TestDialRefusesAURLOfAnotherKind(t *testing.T) {
	t.Parallel()
	r, _, d := start(t, nil)
	d.URL = strings.Replace(d.URL, "https", "wss", 1)
	_, err := d.Dial(t.Context(), r.Token(netcode.TokenConfig{}))
	assert.ErrorContains(t, err, "write it like https://")
}

func TestAFailedSocketIsReportedAndAClosedServerIsNot(t *testing.T) {
	t.Parallel()
	r, failures := webtest.NewRig(t), make(chan error, 2)
	listen := func() *Server {
		s, err := Listen(ServerConfig{Tokens: r.Tokens, Accept: r.Accept, Failed: func(err error) { failures <- err }})
		require.NoError(t, err)
		t.Cleanup(s.Close)
		return s
	}
	listen().Close()
	require.Empty(t, failures)

	broken := listen()
	require.NoError(t, broken.udp.Close())
	broken.running.Wait()
	require.Len(t, failures, 1)
	assert.ErrorIs(t, <-failures, net.ErrClosed)
}
