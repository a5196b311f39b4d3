package client

import (
	"context"
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/report"
)

const (
	// redialPause is the time between two attempts to reconnect, and redialPatience the most for one.
	redialPause    = 500 * time.Millisecond
	redialPatience = 5 * time.Second
)

// redial is an attempt to reconnect that runs in the background.
type redial struct {
	// why is what ended the last connection.
	why    *report.Error
	cancel context.CancelFunc
	// result gets the new connection, or the last error, once.
	result chan dialled
}

type dialled struct {
	conn transport.Conn
	err  error
}

// Reconnect goes on over a new connection, which the host has given to the match
// under the same name. The game instance stays. All other actors end as
// reasons.Disconnected, and the server's arrive afresh. A client with a
// TokenSource does this by itself.
func (c *Client) Reconnect(conn transport.Conn) error {
	if c.err != nil || c.inside {
		conn.Close()
		if c.inside {
			return errNested
		}
		return c.err
	}
	c.inside = true
	defer func() { c.inside = false }()
	c.stopRedial()
	c.leaveBehind(c.wire.close(report.Because(reasons.Disconnected, "the client is reconnecting"), false))
	c.connect(conn)
	return nil
}

// leaveBehind forgets all that came over a connection which has ended.
func (c *Client) leaveBehind(why *report.Error) {
	c.release(func(*link.Event) bool { return true })
	c.clear(why.Reason)
	c.level = level{name: c.level.name, visit: c.level.visit + 1}
}

// lose ends the client, or if it may come back starts to redial.
func (c *Client) lose(why *report.Error) {
	grace, now := c.env.Limits.ReconnectGrace, c.now()
	if c.giveUpAt.IsZero() {
		c.giveUpAt = now.Add(grace)
	}
	if c.config.TokenSource == nil || !c.admitted || !report.Accidental(why.Reason) || !now.Before(c.giveUpAt) {
		c.end(why)
		return
	}
	c.env.Report.Miss(why.Reason, "", "connection")
	c.leaveBehind(why)
	ctx, cancel := context.WithTimeout(context.Background(), c.giveUpAt.Sub(now))
	r, config := &redial{why: why, cancel: cancel, result: make(chan dialled, 1)}, c.config
	c.redial = r
	go func() { r.result <- keepDialling(ctx, config) }()
}

func keepDialling(ctx context.Context, config Config) dialled {
	for {
		d := dialOnce(ctx, config)
		if d.err == nil {
			return d
		}
		select {
		case <-ctx.Done():
			return d
		case <-time.After(redialPause):
		}
	}
}

func dialOnce(ctx context.Context, config Config) dialled {
	ctx, cancel := context.WithTimeout(ctx, redialPatience)
	defer cancel()
	token, err := config.TokenSource(ctx)
	if err != nil {
		return dialled{err: err}
	}
	conn, err := config.dial(ctx, token)
	if err != nil {
		return dialled{err: err}
	}
	return dialled{conn: conn}
}

func (c *Config) dial(ctx context.Context, token []byte) (transport.Conn, error) {
	if c.Dial != nil {
		return c.Dial(ctx, token)
	}
	return netcode.Dial(ctx, token, netcode.DialConfig{Polled: c.Manual})
}

// awaitRedial takes the result of a redial, if it has come.
func (c *Client) awaitRedial() {
	r := c.redial
	select {
	case d := <-r.result:
		r.cancel()
		if c.redial = nil; d.err != nil {
			c.end(report.Because(r.why.Reason, "the client could not reconnect within the limit ReconnectGrace: "+d.err.Error()))
		} else {
			c.connect(d.conn)
		}
	default:
	}
}

func (c *Client) stopRedial() {
	if r := c.redial; r != nil {
		c.redial = nil
		r.cancel()
		if d := <-r.result; d.conn != nil {
			d.conn.Close()
		}
	}
}
