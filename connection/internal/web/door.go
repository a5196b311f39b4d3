package web

import (
	"container/list"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
)

// Config holds the fields that the configurations of both servers have.
type Config struct {
	Tokens  *netcode.Server
	Origins []string
	Admit   func(userData []byte) error
	Accept  func(conn transport.Conn, userData []byte)
}

// Door lets a server's clients in, and keeps track of each until it has left.
//
// Invariant: a visit that has not left is counted in visits, and is in pending for as
// long as its peer can hold it up. It is in clients from when its token is accepted.
type Door struct {
	Counters
	config  Config
	origins origins
	seats   int // The most clients there may be.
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
	}
	origins, err := parseOrigins(config.Origins)
	if err != nil {
		return nil, err
	}
	return &Door{Counters: Counters{Framing: framing}, config: config, origins: origins, seats: maxClients, clients: map[*Visit]transport.Conn{}}, nil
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
