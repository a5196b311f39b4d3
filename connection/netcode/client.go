package netcode

import (
	"net"
	"net/netip"
	"time"
)

// client is a connection with a goroutine that reads and keeps it alive. The
// goroutine and the socket end with the connection, however that ends.
type client struct {
	*conn
	done chan struct{} // The goroutine closes it as it ends.
}

func newClient(s *session, udp *net.UDPConn) *client {
	c := &client{conn: newConn(s, portableSocket{udp}, netip.AddrPort{}, &counters{}), done: make(chan struct{})}
	c.greet()
	go func() {
		defer close(c.done)
		readLoop(udp, func(d *datagram) bool {
			c.deliver(d.at, d.data)
			return c.Err() == nil
		}, func(now time.Time) bool {
			c.upkeep(now)
			return c.Err() == nil
		})
		_ = c.sock.close() // Close may have been first.
	}()
	return c
}

// Close implements transport.Conn.
func (c *client) Close() {
	c.conn.Close()
	_ = c.sock.close() // The goroutine may have been first.
	<-c.done
}
