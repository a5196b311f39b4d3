package netcode

import (
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"
)

// Server accepts netcode connections on one UDP socket. Its one goroutine does
// handshakes, keep-alives and timeouts. All methods are safe for concurrent use.
type Server struct {
	addr     netip.AddrPort
	sock     socket
	raw      rawSocket // The same socket, or nil if that is a net.UDPConn.
	counters counters

	closeOnce sync.Once
	closeErr  error
	stop      chan struct{} // Close closes it.
	done      chan struct{} // The goroutine closes it as it ends.

	// mu serialises reading and upkeep. No method of a connection takes it.
	mu         sync.Mutex
	closed     bool
	hub        *hub
	pacer      pacer
	nextUpkeep time.Time
	timer      *time.Timer // Wakes the goroutine of a raw socket.
}

// Listen binds the socket and starts the server.
func Listen(cfg ServerConfig) (*Server, error) {
	s, udp, err := bind(cfg)
	if err != nil {
		return nil, fmt.Errorf("netcode: listen: %w", err)
	}
	if s.raw != nil {
		go s.runRaw()
	} else {
		go s.runPortable(udp)
	}
	return s, nil
}

// bind returns a server whose goroutine has not started. The net.UDPConn is
// already closed if the server has a raw socket.
func bind(cfg ServerConfig) (*Server, *net.UDPConn, error) {
	addr, err := cfg.bindAddr()
	if err != nil {
		return nil, nil, err
	}
	udp, err := net.ListenUDP("udp", addr)
	if err != nil {
		return nil, nil, err
	}
	growBuffers(udp, serverBufferBytes)
	s := &Server{
		addr: unmap(udp.LocalAddr().(*net.UDPAddr).AddrPort()),
		sock: portableSocket{udp},
		stop: make(chan struct{}),
		done: make(chan struct{}),
	}
	if hasRawSocket && !cfg.Portable {
		if s.raw, err = detach(udp, serverBatch); err != nil {
			return nil, nil, err
		}
		s.sock, s.timer = s.raw, time.NewTimer(0)
	}
	cfg.fillDefaults(s.addr)
	s.hub = newHub(&cfg, s.sock, &s.counters)
	return s, udp, nil
}

// Addr returns the address that the socket is bound to.
func (s *Server) Addr() netip.AddrPort { return s.addr }

// Stats returns the server's totals. It takes no lock.
func (s *Server) Stats() Stats { return s.counters.snapshot() }

// Poll moves the datagrams that wait in the kernel to their connections, on the
// caller's goroutine. Admit, Accept and wake functions may run inside it.
//
// Calling it is optional: without it the server reads every 10 ms. A server
// that is polled leaves the reading to its caller, unless its buffer would
// fill or 100 ms pass. With Portable, and on systems other than Linux, the
// socket is read all the time and Poll does nothing.
func (s *Server) Poll() {
	if s.raw == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.pacer.lastPoll = s.drain()
		s.schedule()
	}
}

// Close disconnects every client, closes the socket and waits for the server's
// goroutine. Later calls return the same result.
func (s *Server) Close() error {
	s.closeOnce.Do(func() {
		s.mu.Lock()
		s.closed = true
		s.hub.close()
		s.mu.Unlock()
		close(s.stop)
		s.closeErr = s.sock.close()
		<-s.done
	})
	return s.closeErr
}

func (s *Server) runRaw() {
	defer close(s.done)
	defer s.timer.Stop()
	for {
		select {
		case <-s.stop:
			return
		case <-s.timer.C:
		}
		s.mu.Lock()
		if !s.closed {
			s.upkeep(s.drain()) // Read first, so that nobody times out unheard.
			s.schedule()
		}
		s.mu.Unlock()
	}
}

// drain empties the raw socket, and returns the time of its last read.
func (s *Server) drain() time.Time {
	fill, dropped := s.raw.pressure()
	s.counters.drops[dropKernelBuffer].Add(dropped)
	now := drainSocket(s.raw, func(batch []datagram) {
		s.counters.received(batch...)
		for i := range batch {
			s.hub.route(&batch[i])
		}
	})
	s.pacer.drained(now, fill)
	return now
}

// schedule moves the goroutine's next wake-up as late as is safe.
func (s *Server) schedule() {
	s.timer.Reset(min(time.Until(s.pacer.next()), time.Until(s.nextUpkeep)))
}

func (s *Server) upkeep(now time.Time) {
	if !now.Before(s.nextUpkeep) {
		s.nextUpkeep = now.Add(upkeepInterval)
		s.hub.upkeep(now)
	}
}

func (s *Server) runPortable(udp *net.UDPConn) {
	defer close(s.done)
	readLoop(udp, func(d *datagram) bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !s.closed {
			s.counters.received(*d)
			s.hub.route(d)
		}
		return !s.closed
	}, func(now time.Time) bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.hub.upkeep(now)
		return !s.closed
	})
}
