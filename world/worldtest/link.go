package worldtest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/link"
)

// Link is the network between one client and the server. At first it is perfect.
//
// Like a real transport it has keep-alives, so it times out only while all the
// packets of one direction are lost or held.
type Link struct {
	match *Match

	mu sync.Mutex
	// closed is why the server has ended the connection.
	closed         error
	server, client endpoint
	lose, delay    []Filter
	observers      []func(Packet)
	held           []Packet
	split, cut     bool
}

// endpoint is one end of a link, and the line that leads to it. It is a
// transport.Conn and a link.Probe.
type endpoint struct {
	link *Link
	peer *endpoint
	// up says that it sends towards the server.
	up    bool
	cargo []link.Cargo

	line       *emulate.Line
	conditions emulate.Conditions
	inbox      []datagram
	wake       func()
	heard      time.Time
	// callsUntil is when the last call on the line has surely arrived.
	callsUntil time.Time
	err        error
}

type datagram struct {
	data []byte
	at   time.Time
}

func newLink(m *Match, seed uint64) *Link {
	l := &Link{match: m}
	l.server = endpoint{link: l, peer: &l.client, line: emulate.NewLine(emulate.Conditions{}, 2*seed), heard: m.Now()}
	l.client = endpoint{link: l, peer: &l.server, line: emulate.NewLine(emulate.Conditions{}, 2*seed+1), heard: m.Now(), up: true}
	return l
}

// SetConditions adds seeded loss, delay, jitter, duplication, reordering or a
// rate limit, from and to the client. Zero values remove them.
func (l *Link) SetConditions(up, down emulate.Conditions) {
	l.match.t.Helper()
	if err := errors.Join(up.Validate(), down.Validate()); err != nil {
		l.match.t.Fatalf("SetConditions: %v", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.server.conditions, l.client.conditions = up, down
	l.server.line.Set(up)
	l.client.line.Set(down)
}

// Lose loses, until Heal, every packet that one of the filters selects.
func (l *Link) Lose(filters ...Filter) { l.change(func() { l.lose = append(l.lose, filters...) }) }

// Delay holds, until Heal, every packet that one of the filters selects.
func (l *Link) Delay(filters ...Filter) { l.change(func() { l.delay = append(l.delay, filters...) }) }

// Cut loses for good all that is on the link or is sent on it. The server finds it
// dead after the limit Timeout. The client does not, and so can Redial at any
// time; to let both find out, use Lose(Up, Down).
func (l *Link) Cut() { l.change(func() { l.cut = true }) }

// Split says whether each call, spawn, close and block travels in a packet of
// its own, so that losing one loses nothing else.
func (l *Link) Split(on bool) { l.change(func() { l.split = on }) }

// Observe shows fn every packet that is sent from now on, before its fate is
// decided. fn must not use the link.
func (l *Link) Observe(fn func(Packet)) { l.change(func() { l.observers = append(l.observers, fn) }) }

// Heal ends Lose and Delay, and delivers the held packets in the order that they were sent.
func (l *Link) Heal() { l.change(l.heal) }

// HealReversed is Heal, with the newest packet first.
func (l *Link) HealReversed() {
	l.change(func() {
		slices.Reverse(l.held)
		l.heal()
	})
}

func (l *Link) change(fn func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fn()
}

func (l *Link) heal() {
	for _, p := range l.held {
		l.push(p)
	}
	l.lose, l.delay, l.held = nil, nil, nil
}

// reset makes the link perfect and unobserved, so that the match can end.
func (l *Link) reset() {
	l.change(func() {
		l.lose, l.delay, l.held, l.observers, l.cut = nil, nil, nil, nil, false
		l.server.line.Set(emulate.Conditions{})
		l.client.line.Set(emulate.Conditions{})
	})
}

func (l *Link) push(p Packet) {
	to, now := &l.client, l.match.Now()
	if p.Up {
		to = &l.server
	}
	to.line.Push(now, p.Data)
	if Carrying(func(it Item) bool { return it.Kind == KindCall })(p) {
		const reordering = 400 * time.Millisecond // And the queue of a rate limit.
		to.callsUntil = now.Add(to.conditions.Delay + to.conditions.Jitter + reordering)
	}
}

func selects(filters []Filter, p Packet) bool {
	return slices.ContainsFunc(filters, func(f Filter) bool { return f(p) })
}

// carry delivers what is due, and ends a connection whose peer has closed or is silent.
func (l *Link) carry(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range [...]*endpoint{&l.server, &l.client} {
		news := false
		for data, at, ok := e.line.Pop(now); ok; data, at, ok = e.line.Pop(now) {
			if e.err == nil && !l.cut {
				e.inbox, news = append(e.inbox, datagram{data, at}), true
			}
		}
		keepAlive := Packet{Up: e.peer.up, names: &l.match.names}
		open := !l.cut && !selects(l.lose, keepAlive) && !selects(l.delay, keepAlive) && e.conditions.Loss < 1
		_, flying := e.line.Next()
		switch {
		case e.err != nil, l.cut && e.up:
		case open && e.peer.err == nil:
			e.heard = now
		case open && !flying && errors.Is(e.peer.err, transport.ErrClosed):
			e.err, news = transport.ErrPeerClosed, true
		case now.Sub(e.heard) > cmp.Or(l.match.config.World.Limits.Timeout, 10*time.Second):
			e.err, news = transport.ErrTimeout, true
		}
		if news && e.wake != nil {
			e.wake()
		}
	}
}

// carriesCalls reports whether a call is on its way, or has arrived and not been read.
func (l *Link) carriesCalls() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.match.Now()
	return slices.ContainsFunc([]*endpoint{&l.server, &l.client}, func(e *endpoint) bool {
		_, flying := e.line.Next()
		return e.err == nil && now.Before(e.callsUntil) && (flying || len(e.inbox) > 0)
	})
}

func (l *Link) isCut() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.cut
}

// troubles lists what the test has done to the link that can keep it from settling.
func (l *Link) troubles() (all []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.lose) > 0 {
		all = append(all, "loses packets until Heal")
	}
	if len(l.held) > 0 {
		all = append(all, "holds packets until Heal")
	}
	if up, down := l.server.conditions.Loss, l.client.conditions.Loss; up+down > 0 {
		all = append(all, fmt.Sprintf("has a loss of %g up and %g down", up, down))
	}
	return all
}

func (e *endpoint) Carrying(cargo []link.Cargo) { e.cargo = cargo }

func (e *endpoint) FirstPacket() uint64 { return e.link.match.config.FirstPacket }

func (e *endpoint) Split() bool {
	e.link.mu.Lock()
	defer e.link.mu.Unlock()
	return e.link.split
}

func (e *endpoint) Send(data []byte) {
	l := e.link
	l.mu.Lock()
	defer l.mu.Unlock()
	p := Packet{Up: e.up, Data: bytes.Clone(data), names: &l.match.names}
	for _, c := range e.cargo {
		p.Items = append(p.Items, describe(c))
	}
	if e.cargo = nil; e.err != nil {
		return
	}
	for _, observe := range l.observers {
		observe(p)
	}
	switch {
	case selects(l.lose, p):
	case selects(l.delay, p):
		l.held = append(l.held, p)
	default:
		l.push(p)
	}
}

func (e *endpoint) Receive(buf []byte) (int, time.Time) {
	e.link.mu.Lock()
	defer e.link.mu.Unlock()
	if len(e.inbox) == 0 {
		return 0, time.Time{}
	}
	d := e.inbox[0]
	e.inbox = e.inbox[1:]
	return copy(buf, d.data), d.at
}

func (e *endpoint) Notify(wake func()) {
	e.link.change(func() {
		if e.wake = wake; len(e.inbox) > 0 || e.err != nil {
			wake()
		}
	})
}

func (e *endpoint) Err() error {
	e.link.mu.Lock()
	defer e.link.mu.Unlock()
	return e.err
}

func (e *endpoint) Close() {
	e.link.change(func() {
		if e.err == nil {
			e.err = transport.ErrClosed
		}
	})
}
