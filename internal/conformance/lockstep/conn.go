package main

import (
	"bytes"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// sent is a packet from the server. Items says what it carries, in a scenario.
type sent struct {
	Data  []byte   `json:"data"`
	Items []string `json:"items"`
	cargo []link.Cargo
}

// conn is the server's end of a connection. It is a transport.Conn and a link.Probe.
type conn struct {
	player actors.PlayerID

	mu    sync.Mutex
	inbox [][]byte
	at    time.Time
	wake  func()
	err   error
	split bool
	cargo []link.Cargo
	sent  []sent
	// goodbye is the reason that the server has given.
	goodbye string
}

func (c *conn) locked(fn func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fn()
}

// arrive gives the server packets, or ends the connection if err is not nil.
func (c *conn) arrive(packets [][]byte, at time.Time, err error) {
	c.locked(func() {
		if c.err == nil {
			c.inbox, c.at, c.err = append(c.inbox, packets...), at, err
		}
		if c.wake != nil {
			c.wake()
		}
	})
}

func (c *conn) Send(data []byte) {
	var p wirepb.Packet
	said := proto.Unmarshal(data, &p) == nil && p.Goodbye != nil
	c.locked(func() {
		if said {
			c.goodbye = p.Goodbye.Reason
		}
		c.sent, c.cargo = append(c.sent, sent{Data: bytes.Clone(data), cargo: c.cargo}), nil
	})
}

func (c *conn) Receive(buf []byte) (n int, at time.Time) {
	c.locked(func() {
		if len(c.inbox) > 0 {
			n, at, c.inbox = copy(buf, c.inbox[0]), c.at, c.inbox[1:]
		}
	})
	return n, at
}

func (c *conn) Err() (err error) {
	c.locked(func() { err = c.err })
	return err
}

func (c *conn) Split() (on bool) {
	c.locked(func() { on = c.split })
	return on
}

func (c *conn) Notify(wake func()) {
	c.locked(func() {
		if c.wake = wake; len(c.inbox) > 0 || c.err != nil {
			wake()
		}
	})
}

func (c *conn) Close()                      { c.locked(func() { c.err = transport.ErrClosed }) }
func (c *conn) Carrying(cargo []link.Cargo) { c.locked(func() { c.cargo = cargo }) }
func (c *conn) FirstPacket() uint64         { return 1 }
