package websocket

import (
	"fmt"
	"net/http"

	ws "github.com/coder/websocket"

	"github.com/troupe-net/troupe/connection/internal/web"
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
)

// framing is the headers of a frame, TCP with timestamps, and IPv4.
const framing = 4 + 32 + 20

// ServerConfig describes a server, which takes up to 65,536 clients. Tokens and Accept
// are required.
type ServerConfig struct {
	// Tokens is the server whose tokens clients connect with.
	Tokens *netcode.Server
	// Origins holds the pages that may connect, besides those on the host that they
	// connect to: "https://game.example.com", "https://*.example.com", or "*" for all.
	Origins []string
	// Portable gives each connection goroutines on Linux too. It costs more CPU.
	Portable bool
	// Admit, if not nil, may refuse a client whose token is good. The client is told
	// the error, and the reasons.Reason that it wraps, or else "denied".
	Admit func(userData []byte) error
	// Accept receives each new connection. It and Admit may be called from several
	// goroutines at once, and must not call Close on the server.
	Accept func(conn transport.Conn, userData []byte)
}

// Server is an http.Handler that accepts WebSocket connections, at whatever path it is
// mounted. All methods are safe for concurrent use.
type Server struct {
	door     *web.Door
	portable bool
	poller   poller
}

// NewServer returns a server, which has no goroutine while it has no client.
func NewServer(cfg ServerConfig) (*Server, error) {
	door, err := web.NewDoor(web.Config{Tokens: cfg.Tokens, Origins: cfg.Origins, Admit: cfg.Admit, Accept: cfg.Accept}, framing)
	if err != nil {
		return nil, fmt.Errorf("websocket: %w", err)
	}
	return &Server{door: door, portable: cfg.Portable}, nil
}

// ServeHTTP returns after the handshake. The connection outlives the request and its
// http.Server, until it or this server is closed.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.door.Screen(w, r) {
		return
	}
	taken := &hijacker{ResponseWriter: w}
	conn, err := ws.Accept(taken, r, &ws.AcceptOptions{InsecureSkipVerify: true}) // Screen has checked the origin.
	if err != nil {
		return // Accept has answered.
	}
	wire := newWire(conn, taken.conn, &s.door.Counters)
	visit := s.door.Arrive(wire.Abort)
	if visit == nil {
		return
	}
	if !visit.Challenge(wire) {
		wire.close(ws.StatusPolicyViolation)
		visit.Leave()
		return
	}
	// The library holds bytes only of a client that has not waited for the verdict.
	if tcp, ok := wire.tcp(); ok && !s.portable && taken.buffered.Reader.Buffered() == 0 {
		if polled := s.poller.adopt(tcp, visit, &s.door.Counters); polled != nil {
			wire.Abort()
			visit.Open(polled)
			return
		}
	}
	pump := web.NewPump(wire, &s.door.Counters, visit.Timeout())
	go func() {
		defer visit.Leave()
		pump.Run()
	}()
	visit.Open(pump)
}

// Allows reports whether a request's origin, if it has one, may connect.
func (s *Server) Allows(r *http.Request) bool { return s.door.Allows(r) }

// Poll moves the datagrams that wait in the kernel to their connections, on the
// caller's goroutine, where wake functions may run. Calling it is optional: a server
// that has not been polled for 100 ms reads every 10 ms. Connections that have
// goroutines, as those over TLS do, are read all the time.
func (s *Server) Poll() { s.poller.poll() }

// Stats returns the server's totals. Packets are datagrams, and their framing is an
// estimate. Drops has the reasons for which handshakes were refused, and these:
//
//	wrong_origin       a page that may not connect
//	handshake_timeout  a client that did not answer the challenge
//	pending_full       the oldest of too many unfinished handshakes
//	malformed          a bad frame, or a message that is text or too large, which ends its connection
//	queue_full         the connection had too many unread datagrams
//	send_queue_full    the socket was too far behind
//	send_size          Send was given no bytes, or too many
func (s *Server) Stats() netcode.Stats { return s.door.Stats() }

// Close refuses further clients, and disconnects those that it has. It gives them
// about half a second to take what was sent, and leaves no goroutine.
func (s *Server) Close() {
	s.door.Close()
	s.poller.running.Wait()
}
