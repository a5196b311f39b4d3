package web

import (
	"cmp"
	"container/list"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
)

// Config holds the fields that the configurations of both servers have.
type Config struct {
	Tokens     *netcode.Server
	Origins    []string
	MaxClients int
	Admit      func(userData []byte) error
	Accept     func(conn transport.Conn, userData []byte)
}

// Door lets a server's clients in, and keeps track of each until it has left.
//
// Invariant: a visit that has not left is counted in visits, and is in pending for as
// long as its peer can hold it up. It is in clients from when its token is accepted.
type Door struct {
	Counters
	config  Config
	origins origins
	visits  sync.WaitGroup

	mu      sync.Mutex
	closed  bool
	pending list.List                 // Of *Visit, oldest first.
	clients map[*Visit]transport.Conn // The connection is nil until Open.
}

// NewDoor checks a configuration. framing is that of [Counters].
func NewDoor(config Config, framing uint64) (*Door, error) {
	switch {
	case config.Tokens == nil:
		return nil, errors.New("no Tokens is set; pass the netcode server that the tokens are for")
	case config.Accept == nil:
		return nil, errors.New("no Accept is set; pass the function that takes new connections")
	case config.MaxClients < 0:
		return nil, fmt.Errorf("MaxClients is %d; make it positive, or 0 for %d", config.MaxClients, defaultMaxClients)
	}
	config.MaxClients = cmp.Or(config.MaxClients, defaultMaxClients)
	origins, err := parseOrigins(config.Origins)
	if err != nil {
		return nil, err
	}
	return &Door{Counters: Counters{Framing: framing}, config: config, origins: origins, clients: map[*Visit]transport.Conn{}}, nil
}

// Allows reports whether a request comes from no page, or from one that may connect.
func (d *Door) Allows(r *http.Request) bool { return d.origins.allow(r.Header.Get("Origin"), r.Host) }

// Screen reports whether a request may start a handshake, and else answers it.
func (d *Door) Screen(w http.ResponseWriter, r *http.Request) bool {
	d.mu.Lock()
	closed := d.closed
	d.mu.Unlock()
	switch {
	case closed:
		http.Error(w, "the server has stopped", http.StatusServiceUnavailable)
	case !d.Allows(r):
		d.Drop(dropWrongOrigin)
		http.Error(w, "pages of this origin may not connect; add it to the server's origins", http.StatusForbidden)
	default:
		return true
	}
	return false
}

// Stats returns the server's totals.
func (d *Door) Stats() netcode.Stats {
	s := d.Counters.Stats()
	d.mu.Lock()
	defer d.mu.Unlock()
	s.Clients = len(d.clients)
	return s
}

// Close ends every handshake and connection, and waits until all have left.
func (d *Door) Close() {
	d.mu.Lock()
	d.closed = true
	for d.pending.Len() > 0 {
		d.pending.Front().Value.(*Visit).expel()
	}
	conns := slices.Collect(maps.Values(d.clients))
	d.mu.Unlock()
	for _, conn := range conns {
		if conn != nil {
			conn.Close()
		}
	}
	d.visits.Wait()
}

// Visit is one peer's stay, from its first packet until its socket is closed.
type Visit struct {
	door  *Door
	grant netcode.Grant
	timer *time.Timer
	// place is its element of pending. It and abort, which would keep the handshake's
	// buffers alive, are nil once it has settled. The door's mu guards both.
	place *list.Element
	abort func()
}

// Arrive starts a visit, which must end with Leave. abort, which must make the
// visit's reads and writes fail, is called on a goroutine of its own if the
// handshake is given up. A door that has closed calls it at once, and returns nil.
func (d *Door) Arrive(abort func()) *Visit {
	d.mu.Lock()
	if d.closed {
		d.mu.Unlock()
		abort()
		return nil
	}
	defer d.mu.Unlock()
	if d.pending.Len() >= MaxPending {
		d.Drop(DropPendingFull)
		d.pending.Front().Value.(*Visit).expel()
	}
	d.visits.Add(1)
	v := &Visit{door: d, abort: abort}
	v.place = d.pending.PushBack(v)
	v.timer = time.AfterFunc(HandshakePatience, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if v.place != nil {
			d.Drop(dropUnanswered)
			v.expel()
		}
	})
	return v
}

// settle takes the visit out of pending. The caller holds the door's mu.
func (v *Visit) settle() {
	if v.place != nil {
		v.timer.Stop()
		v.door.pending.Remove(v.place)
		v.place, v.abort = nil, nil
	}
}

// expel aborts a pending visit. The caller holds the door's mu.
func (v *Visit) expel() {
	v.door.visits.Go(v.abort)
	v.settle()
}

// Challenge is the server's side of the handshake, and reports whether the client is
// accepted. If so, Open comes next. Timeout is then the token's.
func (v *Visit) Challenge(m Messenger) bool {
	challenge := newChallenge()
	if m.WriteMessage(challenge) != nil {
		return false
	}
	answer, err := m.ReadMessage()
	if err != nil {
		return false
	}
	if err := v.judge(challenge, answer); err != nil {
		why := refusalFor(err)
		v.door.Drop(string(why.reason))
		_ = m.WriteMessage(why.verdict()) // The connection ends either way.
		return false
	}
	if m.WriteMessage([]byte{accepted}) != nil {
		return false
	}
	v.door.mu.Lock()
	defer v.door.mu.Unlock()
	defer v.settle()
	return v.place != nil
}

func (v *Visit) judge(challenge, answer []byte) (err error) {
	d := v.door
	if v.grant, err = d.config.Tokens.Redeem(challenge, answer); err != nil {
		return err
	}
	if d.config.Admit != nil {
		if err := d.config.Admit(slices.Clone(v.grant.UserData)); err != nil {
			return err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.clients) >= d.config.MaxClients {
		return fmt.Errorf("%w: the server has no room for another connection; try again later", reasons.Reason("server_full"))
	}
	d.clients[v] = nil
	return nil
}

// Timeout returns the silence that ends the connection, or 0 for none.
func (v *Visit) Timeout() time.Duration { return v.grant.Timeout }

// Open hands over the connection of an accepted client, which may have ended already.
func (v *Visit) Open(conn transport.Conn) {
	d := v.door
	d.mu.Lock()
	_, present := d.clients[v]
	if present {
		d.clients[v] = conn
	}
	open := present && !d.closed
	if open {
		d.visits.Add(1)
		defer d.visits.Done()
	}
	d.mu.Unlock()
	if open {
		d.config.Accept(conn, v.grant.UserData)
	} else {
		conn.Close()
	}
}

// Leave ends the visit, once its socket is closed.
func (v *Visit) Leave() {
	d := v.door
	d.mu.Lock()
	defer d.mu.Unlock()
	v.settle()
	delete(d.clients, v)
	d.visits.Done()
}
