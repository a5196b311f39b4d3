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

	mu       sync.Mutex
	order    list.List // Of net.Conn, by when each last opened, or began or ended a request.
	places   map[net.Conn]*list.Element
	closed   int
	warnedAt time.Time
}

func newConnections(limit int, log *zap.Logger) *connections {
	return &connections{limit: limit, log: log, places: map[net.Conn]*list.Element{}}
}

// track is an [http.Server]'s ConnState.
func (c *connections) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	place, held := c.places[conn]
	switch {
	case state == http.StateNew:
		c.places[conn] = c.order.PushBack(conn)
		if len(c.places) > c.limit {
			c.closeStalest()
		}
	case !held: // It has made way.
	case state == http.StateActive || state == http.StateIdle:
		c.order.MoveToBack(place)
	default:
		c.forget(place)
	}
}

func (c *connections) forget(place *list.Element) net.Conn {
	conn := c.order.Remove(place).(net.Conn)
	delete(c.places, conn)
	return conn
}

func (c *connections) closeStalest() {
	conn := c.forget(c.order.Front())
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
