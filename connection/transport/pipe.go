package transport

import (
	"bytes"
	"sync"
	"time"
)

// pipeDepth bounds the datagrams that wait at one end of a pipe. More are dropped.
const pipeDepth = 1024

// Pipe returns the two ends of a connection in memory, for a client in the
// same process as its match.
func Pipe() (Conn, Conn) {
	mu := new(sync.Mutex)
	a, b := &pipe{mu: mu}, &pipe{mu: mu}
	a.peer, b.peer = b, a
	return a, b
}

type pipe struct {
	mu    *sync.Mutex // Shared by both ends.
	peer  *pipe
	queue []datagram
	wake  func()
	err   error
}

type datagram struct {
	data []byte
	at   time.Time
}

func (p *pipe) Send(data []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if to := p.peer; p.err == nil && len(to.queue) < pipeDepth && len(data) > 0 && len(data) <= MaxPayload {
		if to.queue = append(to.queue, datagram{bytes.Clone(data), time.Now()}); len(to.queue) == 1 {
			to.notify()
		}
	}
}

func (p *pipe) notify() {
	if p.wake != nil {
		p.wake()
	}
}

func (p *pipe) Receive(buf []byte) (int, time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.queue) == 0 {
		return 0, time.Time{}
	}
	d := p.queue[0]
	p.queue[0], p.queue = datagram{}, p.queue[1:]
	return copy(buf, d.data), d.at
}

func (p *pipe) Notify(wake func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.wake = wake; len(p.queue) > 0 || p.err != nil {
		p.notify()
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
		p.err, p.peer.err = ErrClosed, ErrPeerClosed
		p.notify()
		p.peer.notify()
	}
}
