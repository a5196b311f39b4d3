package web

import (
	"encoding/binary"
	"errors"
	"sync"
	"time"

	"github.com/troupe-net/troupe/connection/transport"
)

// ErrDropped is what [Wire.Write] returns if a datagram is lost but the wire goes on.
var ErrDropped = errors.New("the datagram was not sent")

// Wire is a transport whose calls block. Each method has one caller at a time.
type Wire interface {
	// Read returns the next datagram, which is valid until the next call. Its error
	// becomes that of the connection.
	Read() ([]byte, error)
	// Write sends a datagram, or for an empty one a keep-alive.
	Write(p []byte) error
	// Probe reports whether the peer shows a sign of life other than a datagram.
	Probe() bool
	// Finish closes the wire in good order, after what was written.
	Finish()
	// Abort closes it at once, and makes all other calls return. Any goroutine may
	// call it, any number of times.
	Abort()
}

// Pump is a transport.Conn whose goroutines wait on a [Wire], so that its callers never do.
type Pump struct {
	End
	wire Wire
	// out holds the datagrams to write, each behind its length. writing is the size
	// of those that the writer has taken.
	out     []byte
	writing int
	probing bool

	queued chan struct{} // Wakes the writer.
	ended  chan struct{} // Closed as the connection ends.
	done   chan struct{} // Closed as Run returns.
}

// NewPump returns a connection that works once Run is called.
func NewPump(wire Wire, counters *Counters, timeout time.Duration) *Pump {
	p := &Pump{wire: wire, queued: make(chan struct{}, 1), ended: make(chan struct{}), done: make(chan struct{})}
	p.Start(counters, timeout, time.Now())
	return p
}

// Send implements [transport.Conn].
func (p *Pump) Send(datagram []byte) {
	p.Mu.Lock()
	defer p.Mu.Unlock()
	if p.MaySend(datagram, len(p.out)+p.writing) {
		p.queue(datagram)
	}
}

func (p *Pump) queue(datagram []byte) {
	p.out = append(binary.LittleEndian.AppendUint16(p.out, uint16(len(datagram))), datagram...)
	select {
	case p.queued <- struct{}{}:
	default:
	}
}

// Close implements [transport.Conn].
func (p *Pump) Close() { p.end(transport.ErrClosed) }

func (p *Pump) end(err error) {
	p.Mu.Lock()
	defer p.Release()
	if p.Fail(err) {
		close(p.ended)
	}
}

// Run works until the connection has ended and the wire is closed, which is at most
// [Linger] later. It leaves no goroutine.
func (p *Pump) Run() {
	defer close(p.done)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer p.wire.Abort()
	written := make(chan struct{})
	workers.Go(p.read)
	workers.Go(func() {
		defer close(written)
		p.write()
	})
	p.watch(&workers)
	if errors.Is(p.Err(), transport.ErrClosed) {
		select {
		case <-written:
		case <-time.After(Linger):
		}
	}
}

func (p *Pump) read() {
	for {
		datagram, err := p.wire.Read()
		if err != nil {
			p.end(err)
			return
		}
		p.Mu.Lock()
		p.Deliver(time.Now(), datagram)
		p.Release()
	}
}

// write leaves a broken wire for read to find, which first takes all that has come.
func (p *Pump) write() {
	var batch []byte
	for last := false; !last; {
		select {
		case <-p.queued:
		case <-p.ended:
			last = true
		}
		p.Mu.Lock()
		batch, p.out, p.writing = p.out, batch[:0], len(p.out)
		p.Mu.Unlock()
		for rest := batch; len(rest) > 0; {
			next := 2 + int(binary.LittleEndian.Uint16(rest))
			if err := p.wire.Write(rest[2:next]); errors.Is(err, ErrDropped) {
				p.Counters.Drop(DropSendFailed)
			} else if err != nil {
				return
			}
			rest = rest[next:]
		}
		p.Mu.Lock()
		p.writing = 0
		p.Mu.Unlock()
	}
	if errors.Is(p.Err(), transport.ErrClosed) {
		p.wire.Finish()
	}
}

// watch keeps the connection alive until it ends.
func (p *Pump) watch(workers *sync.WaitGroup) {
	beats := time.NewTicker(p.Interval())
	defer beats.Stop()
	for {
		select {
		case <-p.ended:
			return
		case <-beats.C:
		}
		p.Mu.Lock()
		open := !p.Ended()
		probe, keepAlive := p.Beat(time.Now())
		if open && p.Ended() {
			close(p.ended)
		}
		if keepAlive && len(p.out) == 0 {
			p.queue(nil)
		}
		if probe && !p.probing {
			p.probing = true
			workers.Go(p.probe)
		}
		p.Release()
	}
}

func (p *Pump) probe() {
	alive := p.wire.Probe()
	p.Mu.Lock()
	defer p.Mu.Unlock()
	p.probing, p.Heard = false, p.Heard || alive
}

// Dialled returns a client's running connection. Its Close waits for the wire to
// close, so that a program which then exits has said goodbye.
func Dialled(wire Wire, timeout time.Duration) transport.Conn {
	p := NewPump(wire, &Counters{}, timeout)
	go p.Run()
	return dialled{p}
}

type dialled struct{ *Pump }

func (d dialled) Close() {
	d.Pump.Close()
	<-d.done
}
