package webtransport

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	wt "github.com/quic-go/webtransport-go"

	"github.com/troupe-net/troupe/connection/internal/web"
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
)

const (
	// framing is the headers of a datagram, a QUIC packet with its tag, UDP and IPv4.
	framing        = 4 + 23 + 8 + 20
	maxHeaderBytes = 8 << 10
)

// ServerConfig describes a server, which takes up to 65,536 clients. Tokens and Accept
// are required.
type ServerConfig struct {
	// Addr is the UDP address to bind. The default is "127.0.0.1:0".
	Addr string
	// TLS, if not nil, has a certificate that browsers trust. By default the server
	// signs its own, and clients need [Server.CertificateHashes].
	TLS *tls.Config
	// Failed, if not nil, is told if the socket fails. That ends every session, and the
	// server takes no more. It must not call [Server.Close].
	Failed func(error)

	// The rest are as in websocket.ServerConfig.
	Tokens  *netcode.Server
	Origins []string
	Admit   func(userData []byte) error
	Accept  func(conn transport.Conn, userData []byte)
}

// Server accepts WebTransport sessions on one UDP socket, at any path. All methods are
// safe for concurrent use.
type Server struct {
	door     *web.Door
	udp      *net.UDPConn
	quic     *quic.Transport
	listener *quic.Listener
	sessions *wt.Server
	own      *certificates // Nil with the operator's certificate.
	// listening is closed once listener is set.
	listening chan struct{}
	// shaking counts the QUIC handshakes that are under way, and ushers the goroutines that await them.
	shaking, ushers atomic.Int64
	running         sync.WaitGroup
	closing         sync.Once
}

// Listen binds the socket and starts the server.
func Listen(cfg ServerConfig) (*Server, error) {
	s := &Server{}
	if err := s.listen(cfg); err != nil {
		return nil, fmt.Errorf("webtransport: listen: %w", err)
	}
	s.running.Go(func() {
		if err := s.accept(); !errors.Is(err, quic.ErrServerClosed) && cfg.Failed != nil {
			cfg.Failed(err)
		}
	})
	return s, nil
}

func (s *Server) listen(cfg ServerConfig) (err error) {
	s.door, err = web.NewDoor(web.Config{Tokens: cfg.Tokens, Origins: cfg.Origins, Admit: cfg.Admit, Accept: cfg.Accept}, framing)
	if err != nil {
		return err
	}
	secure, err := s.tlsConfig(cfg.TLS)
	if err != nil {
		return err
	}
	addr, err := net.ResolveUDPAddr("udp", cmp.Or(cfg.Addr, "127.0.0.1:0"))
	if err != nil {
		return fmt.Errorf("%w; write Addr as host:port", err)
	}
	if s.udp, err = net.ListenUDP("udp", addr); err != nil {
		return err
	}
	s.sessions = &wt.Server{
		H3:          &http3.Server{Handler: http.HandlerFunc(s.upgrade), MaxHeaderBytes: maxHeaderBytes},
		CheckOrigin: s.door.Allows,
	}
	s.quic = &quic.Transport{Conn: packetConn(s.udp), ConnContext: s.begin, VerifySourceAddress: s.rushed}
	s.listening = make(chan struct{})
	defer close(s.listening)
	if s.listener, err = s.quic.Listen(secure, quicConfig()); err != nil {
		return errors.Join(err, s.quic.Close(), s.udp.Close())
	}
	return nil
}

func (s *Server) tlsConfig(given *tls.Config) (*tls.Config, error) {
	if given != nil {
		if len(given.Certificates) == 0 && given.GetCertificate == nil && given.GetConfigForClient == nil {
			return nil, errors.New("the TLS configuration has no certificate; give it one, or leave it nil for a self-signed one")
		}
		return http3.ConfigureTLSConfig(given), nil
	}
	s.own = &certificates{}
	_, err := s.own.at(time.Now())
	return http3.ConfigureTLSConfig(&tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := s.own.at(time.Now())
		return pair[0], err
	}}), err
}

// upgrade runs a session for as long as that lasts.
func (s *Server) upgrade(w http.ResponseWriter, r *http.Request) {
	c := r.Context().Value(callerKey{}).(*caller)
	if !s.door.Screen(w, r) {
		return
	}
	if c.answered.Swap(true) {
		http.Error(w, "a connection carries one session; open another", http.StatusTooManyRequests)
		return
	}
	session, err := s.sessions.Upgrade(w, r)
	if err != nil {
		http.Error(w, "this address takes only WebTransport sessions", http.StatusBadRequest)
		return
	}
	wire := &wire{conn: c.conn, session: session, request: w.(http3.HTTPStreamer).HTTPStream(), counters: &s.door.Counters}
	defer wire.Abort()
	if wire.stream, err = session.OpenStreamSync(session.Context()); err != nil {
		return
	}
	if !c.visit.Challenge(wire) {
		wire.close(codeRefused, "the handshake was refused")
		return
	}
	pump := web.NewPump(wire, &s.door.Counters, c.visit.Timeout())
	c.visit.Open(pump)
	pump.Run()
}

// Addr returns the address that the socket is bound to.
func (s *Server) Addr() netip.AddrPort {
	addr := s.udp.LocalAddr().(*net.UDPAddr).AddrPort()
	return netip.AddrPortFrom(addr.Addr().Unmap(), addr.Port())
}

// CertificateHashes returns the SHA-256 hashes by which clients trust the server's own
// certificates, or nil if it was given one. They are good for five days at least, so
// ask again for each token.
func (s *Server) CertificateHashes() [][]byte {
	if s.own == nil {
		return nil
	}
	return s.own.hashes(time.Now())
}

// Stats returns the server's totals, as websocket.Server.Stats does. But a datagram that
// is malformed does not end its connection, and one that is too large for the path is
// dropped as send_failed.
func (s *Server) Stats() netcode.Stats { return s.door.Stats() }

// Close disconnects every client, and closes the socket. It gives them about half a
// second to take what was sent, and leaves no goroutine.
func (s *Server) Close() {
	s.closing.Do(func() {
		// With every connection over, no failure to close can lose anything.
		_ = s.listener.Close()
		s.door.Close()
		s.running.Wait()
		_ = s.sessions.Close()
		_ = s.quic.Close()
		_ = s.udp.Close()
	})
}
