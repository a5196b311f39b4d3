package harness

import (
	"context"
	"net"
	"net/http"

	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/connection/websocket"
	"github.com/troupe-net/troupe/connection/webtransport"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

// newHost starts a host that takes a transport, for as long as the process lasts.
func newHost(name string) (*host.Host, error) {
	config := host.Config{UDP: loopback, TokenLifetime: joinLimit, MaxLoad: limits.None}
	if name == webTransport {
		config.WebTransport = loopback
	}
	if name != webSocket {
		return host.New(config)
	}
	listener, err := net.Listen("tcp", loopback)
	if err != nil {
		return nil, err
	}
	config.WebSocketURL = "ws://" + listener.Addr().String()
	h, err := host.New(config)
	if err == nil {
		go func() { _ = http.Serve(listener, h.WebSocket()) }() // If it fails, the clients say so.
	}
	return h, err
}

// dialer returns the Dial of a client's configuration.
func dialer(name string, at host.Endpoints) func(context.Context, []byte) (transport.Conn, error) {
	switch name {
	case webSocket:
		return websocket.Dialer{URL: at.WebSocketURL, Polled: true}.Dial
	case webTransport:
		return webtransport.Dialer{URL: at.WebTransportURL, CertificateHashes: at.CertificateHashes}.Dial
	}
	return nil
}

func describeTransport(name string) string {
	switch name {
	case webSocket:
		return "WebSocket with no TLS"
	case webTransport:
		return "WebTransport"
	}
	return "encrypted UDP"
}
