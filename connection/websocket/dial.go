package websocket

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"time"

	ws "github.com/coder/websocket"

	"github.com/troupe-net/troupe/connection/internal/web"
	"github.com/troupe-net/troupe/connection/transport"
)

// Dialer connects to a [Server].
type Dialer struct {
	_ [0]func() // Not comparable, so that it can gain any field.

	// URL starts with ws:// or wss://.
	URL string
	// TLS, if not nil, replaces the default configuration for wss://.
	TLS *tls.Config
	// Polled makes a client with no goroutine, for load drivers. Receive and Send do
	// its reading and answer pings, so call one of them several times a second. Its Close
	// does not wait, and it uses no HTTP proxy. Polled is ignored with wss://, and on
	// systems other than Linux.
	Polled bool
}

// Dial returns after the handshake, which is all that the context bounds, and takes
// 10 s at most. The connection's Close waits up to half a second for what was sent to
// leave.
//
// If the server refuses, the error wraps its reasons.Reason, and one of
// netcode.ErrInvalidToken, ErrTokenExpired and ErrDenied.
func (d Dialer) Dial(ctx context.Context, token []byte) (transport.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, web.DialPatience)
	defer cancel()
	d.Polled = d.Polled && hasRawSocket && strings.HasPrefix(d.URL, "ws://")
	wire, err := d.open(ctx)
	if err != nil {
		return nil, fmt.Errorf("websocket: dial: %w; check the URL, and that the server runs", err)
	}
	timeout, err := web.Greet(ctx, wire, token)
	if err != nil {
		return nil, fmt.Errorf("websocket: dial: %w", err)
	}
	if !d.Polled {
		return web.Dialled(wire, timeout), nil
	}
	defer wire.Abort()
	sock, err := detach(wire.below.(sipper).Conn.(*net.TCPConn))
	if err != nil {
		return nil, fmt.Errorf("websocket: dial: duplicating the socket: %w; check the limit on open files", err)
	}
	return &polledClient{polledConn: newPolledConn(sock, false, wire.counters, timeout, time.Now())}, nil
}

func (d Dialer) open(ctx context.Context) (*wire, error) {
	carrier := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: d.TLS}
	defer carrier.CloseIdleConnections()
	if d.Polled {
		carrier.DialContext = func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, addr)
			return sipper{conn}, err
		}
		carrier.Proxy = nil
	}
	var below net.Conn
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { below = got.Conn }})
	direct := &http.Client{Transport: upgrader{carrier}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	conn, _, err := ws.Dial(ctx, d.URL, &ws.DialOptions{HTTPClient: direct}) //nolint:bodyclose // The library closes it.
	if err != nil {
		return nil, err
	}
	return newWire(conn, below, &web.Counters{}), nil
}
