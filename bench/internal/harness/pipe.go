package harness

import (
	"encoding/binary"
	"sync"
	"time"

	"github.com/troupe-net/troupe/connection/transport"
)

// pipe is one end of a connection in memory, for a rig. Unlike transport.Pipe it keeps
// the rig's time and reuses its memory. It needs no bound, since the ends take turns.
type pipe struct {
	mu   *sync.Mutex // Shared by both ends.
	now  func() time.Time
	peer *pipe
	// queue holds the datagrams from read on, each after its length. They came at arrived.
	queue   []byte
	read    int
	arrived time.Time
	sent    uint64
	wake    func()
	err     error
}

func newPipes(now func() time.Time) (a, b *pipe) {
	mu, ignore := new(sync.Mutex), func() {}
	a, b = &pipe{mu: mu, now: now, wake: ignore}, &pipe{mu: mu, now: now, wake: ignore}
	a.peer, b.peer = b, a
	return a, b
}

func (p *pipe) Send(data []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err != nil {
		return
	}
	to := p.peer
	if to.read == len(to.queue) {
		to.queue, to.read, to.arrived = to.queue[:0], 0, p.now()
		defer to.wake()
	}
	to.queue = append(binary.LittleEndian.AppendUint16(to.queue, uint16(len(data))), data...)
	p.sent += uint64(len(data))
}

func (p *pipe) Receive(buf []byte) (int, time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	rest := p.queue[p.read:]
	if len(rest) == 0 {
		return 0, time.Time{}
	}
	n := int(binary.LittleEndian.Uint16(rest))
	p.read += 2 + n
	return copy(buf, rest[2:2+n]), p.arrived
}

func (p *pipe) Notify(wake func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.wake = wake; p.read < len(p.queue) || p.err != nil {
		wake()
	}
}

func (p *pipe) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

func (p *pipe) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil {
		p.err, p.peer.err = transport.ErrClosed, transport.ErrPeerClosed
		p.wake()
		p.peer.wake()
	}
}

func (p *pipe) bytesSent() uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sent
}
