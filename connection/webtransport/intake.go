package webtransport

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"

	"github.com/quic-go/quic-go"

	"github.com/troupe-net/troupe/connection/internal/web"
)

// calmHandshakes is how many QUIC handshakes may be under way before a client must
// first show that its address is its own, which costs it a round trip.
const calmHandshakes = 64

// caller is one QUIC connection, which gets one session. Its context holds it.
type caller struct {
	shaken   func() // Takes it out of shaking, once.
	conn     *quic.Conn
	visit    *web.Visit
	answered atomic.Bool
}

type callerKey struct{}

func (s *Server) rushed(net.Addr) bool { return s.shaking.Load() >= calmHandshakes }

// begin is called with the first packet of each QUIC connection.
func (s *Server) begin(ctx context.Context, _ *quic.ClientInfo) (context.Context, error) {
	if s.shaking.Load() >= web.MaxPending {
		s.door.Drop(web.DropPendingFull)
		return nil, errors.New("too many handshakes are under way")
	}
	if s.shaking.Add(1) > s.ushers.Load() {
		s.ushers.Add(1)
		s.running.Go(s.usher)
	}
	c := &caller{shaken: sync.OnceFunc(func() { s.shaking.Add(-1) })}
	context.AfterFunc(ctx, c.shaken)
	return context.WithValue(ctx, callerKey{}, c), nil
}

// usher accepts one connection. quic-go refuses any that finds 32 others unaccepted, and on
// a busy core more handshakes than that can end before accept gets its turn. So an usher
// waits for each. That of a handshake which fails stays for the next.
func (s *Server) usher() {
	<-s.listening
	conn, err := s.listener.Accept(context.Background())
	s.ushers.Add(-1)
	if err == nil { // accept reports a failure.
		s.serve(conn)
	}
}

// accept takes the connections that find no usher, until the listener ends, and says why it did.
func (s *Server) accept() error {
	for {
		conn, err := s.listener.Accept(context.Background())
		if err != nil {
			return err
		}
		s.running.Go(func() { s.serve(conn) })
	}
}

func (s *Server) serve(conn *quic.Conn) {
	c := conn.Context().Value(callerKey{}).(*caller)
	c.shaken()
	if c.conn, c.visit = conn, s.door.Arrive(func() { hangUp(conn) }); c.visit == nil {
		return
	}
	defer c.visit.Leave()
	defer hangUp(conn)
	_ = s.sessions.ServeQUICConn(conn) // It returns after upgrade, and fails only with the connection.
}
