package websocket

import (
	"net"
	"sync"
	"time"

	"github.com/troupe-net/troupe/connection/internal/web"
)

const (
	// upkeepInterval separates the rounds of keep-alives and timeouts. A server that
	// has not been polled for so long reads by itself, every unpolledInterval.
	upkeepInterval   = 100 * time.Millisecond
	unpolledInterval = 10 * time.Millisecond
)

// watchlist tells which of its sockets have something to read.
type watchlist interface {
	// adopt takes a socket out of the runtime's poller, and watches it. The caller
	// then closes tcp, which leaves the socket open.
	adopt(tcp *net.TCPConn) (sock socket, id int32, err error)
	// ready calls visit once for each socket with bytes or an end to read.
	ready(visit func(id int32))
	close()
}

// poller owns a server's polled connections.
//
// Invariant: list is nil unless the goroutine runs, which it does while there are guests.
type poller struct {
	running sync.WaitGroup

	mu       sync.Mutex // Taken before that of a connection.
	list     watchlist
	guests   map[int32]guest
	lastPoll time.Time
	buf      [readSize]byte
}

type guest struct {
	conn  *polledConn
	visit *web.Visit
}

// adopt returns nil if the system cannot watch another socket.
func (p *poller) adopt(tcp *net.TCPConn, visit *web.Visit, counters *web.Counters) *polledConn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.list == nil {
		list, err := newWatchlist()
		if err != nil {
			return nil
		}
		p.list, p.guests = list, map[int32]guest{}
		p.running.Go(p.run)
	}
	sock, id, err := p.list.adopt(tcp)
	if err != nil {
		return nil
	}
	conn := newPolledConn(sock, true, counters, visit.Timeout(), time.Now())
	p.guests[id] = guest{conn, visit}
	return conn
}

func (p *poller) poll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.list != nil {
		p.lastPoll = time.Now()
		p.drain(p.lastPoll)
	}
}

func (p *poller) drain(now time.Time) {
	p.list.ready(func(id int32) {
		if g, ok := p.guests[id]; ok && !g.conn.read(p.buf[:], now) {
			p.dismiss(id, g)
		}
	})
}

func (p *poller) dismiss(id int32, g guest) {
	delete(p.guests, id)
	g.conn.release()
	g.visit.Leave()
}

func (p *poller) run() {
	var nextUpkeep time.Time
	for pause := unpolledInterval; pause > 0; pause = p.tend(&nextUpkeep) {
		time.Sleep(pause)
	}
}

// tend does what is due, and returns how long to sleep, or 0 when no guest is left.
func (p *poller) tend(nextUpkeep *time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	now, pause := time.Now(), upkeepInterval
	if now.Sub(p.lastPoll) >= upkeepInterval {
		p.drain(now) // First, so that nobody times out unheard.
		pause = unpolledInterval
	}
	if !now.Before(*nextUpkeep) {
		*nextUpkeep = now.Add(upkeepInterval)
		for id, g := range p.guests {
			if !g.conn.upkeep(now) {
				p.dismiss(id, g)
			}
		}
	}
	if len(p.guests) > 0 {
		return pause
	}
	p.list.close()
	p.list, p.guests = nil, nil
	return 0
}
