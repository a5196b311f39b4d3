package serve

import (
	"container/list"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"

	"go.uber.org/zap"
)

const (
	// maxConnections bounds one listener's HTTP connections. They need no token, so the
	// stalest makes way: idle sockets cannot then lock players out.
	maxConnections = 8192
	// crowdingLogEvery is the least time between two warnings of that.
	crowdingLogEvery = 10 * time.Second
)

// connections keeps a server's HTTP connections within a limit. One that has become a
// WebSocket is the host's to bound.
type connections struct {
	limit int
	log   *zap.Logger

	mu sync.Mutex
	// waiting has those that await a request, and busy those that are in one, each from the longest so.
	waiting, busy list.List
	places        map[net.Conn]place
	closed        int
	warnedAt      time.Time
}

type place struct {
	list    *list.List
	element *list.Element
}

func newConnections(limit int, log *zap.Logger) *connections {
	return &connections{limit: limit, log: log, places: map[net.Conn]place{}}
}

// track is an [http.Server]'s ConnState.
func (c *connections) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	held := c.forget(conn) // One that has made way is not.
	switch {
	case state == http.StateNew:
		if len(c.places) >= c.limit {
			c.makeWay()
		}
		c.put(conn, &c.waiting)
	case held && state == http.StateIdle:
		c.put(conn, &c.waiting)
	case held && state == http.StateActive:
		c.put(conn, &c.busy)
	}
}

func (c *connections) put(conn net.Conn, in *list.List) {
	c.places[conn] = place{in, in.PushBack(conn)}
}

func (c *connections) forget(conn net.Conn) bool {
	at, held := c.places[conn]
	if held {
		at.list.Remove(at.element)
		delete(c.places, conn)
	}
	return held
}

// makeWay closes the stalest of the larger kind. A flood of idle sockets then spares a long
// download, and one of slow requests spares a newcomer who has yet to ask.
func (c *connections) makeWay() {
	from := &c.waiting
	if c.busy.Len() > from.Len() {
		from = &c.busy
	}
	conn := from.Front().Value.(net.Conn)
	c.forget(conn)
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn() // TLS would wait to say goodbye.
	}
	_ = conn.Close()
	c.closed++
	if now := time.Now(); now.Sub(c.warnedAt) >= crowdingLogEvery {
		c.warnedAt = now
		c.log.Warn("too many HTTP connections are open, so the stalest are closed; put a proxy in front that limits each address",
			zap.Stringer("listener", conn.LocalAddr()), zap.Int("limit", c.limit), zap.Int("closed", c.closed))
	}
}
