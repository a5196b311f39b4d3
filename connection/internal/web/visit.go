package web

import (
	"container/list"
	"fmt"
	"slices"
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
)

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
	if len(d.clients) >= d.seats {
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
