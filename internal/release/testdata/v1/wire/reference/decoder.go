// Package reference decodes both directions of a connection as
// docs/protocol.md describes them, to test that page. It shares no code with
// the runtime, and prefers plainness to speed. It trusts its input's size, so
// it is no client.
package reference

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/internal/wirepb"
)

// Reading is what a decoder found in one packet.
type Reading struct {
	// Layout describes the packet's header, items, blocks and inputs.
	Layout []string
	// Meanings lists what the receiver's game learns. An actor starts with all
	// its fields zero, and only those that change are listed.
	Meanings []string
}

// Decoder is both receivers of one connection.
type Decoder struct {
	table       *wirepb.Table
	fingerprint []byte
	// sides holds the receivers, by whether their packets go up.
	sides map[bool]*side
	// actors holds the channels that have opened. One that has closed is nil.
	actors   map[uint64]*actor
	bySerial map[uint64]*actor
	requests map[uint64]*wirepb.CallSpec
	players  []uint64
	level    level
	// reading and learned are those of the present packet.
	reading Reading
	learned []meaning
}

type side struct {
	stored map[uint64]bool
	orders map[uint64]*order
	ended  bool
}

// New returns the decoder of a new connection. table is the client's own, which
// is needed only if its fingerprint is the server's.
func New(table *wirepb.Table) *Decoder {
	d := &Decoder{table: table, sides: map[bool]*side{}, actors: map[uint64]*actor{}, bySerial: map[uint64]*actor{}, requests: map[uint64]*wirepb.CallSpec{}}
	for _, up := range []bool{false, true} {
		d.sides[up] = &side{stored: map[uint64]bool{}, orders: map[uint64]*order{}}
	}
	return d
}

// Table returns the server's table, once the client has been welcomed.
func (d *Decoder) Table() *wirepb.Table { return d.table }

// violation unwinds the decoder as far as Decode.
type violation string

func need(ok bool, format string, args ...any) {
	if !ok {
		panic(violation(fmt.Sprintf(format, args...)))
	}
}

func when(ok bool, text string) string {
	if ok {
		return text
	}
	return ""
}

func parse[T any, P interface {
	*T
	proto.Message
}](data []byte) P {
	m := P(new(T))
	need(proto.Unmarshal(data, m) == nil, "a %T does not parse", m)
	return m
}

func (d *Decoder) note(format string, args ...any) {
	d.reading.Layout = append(d.reading.Layout, fmt.Sprintf(format, args...))
}

func (d *Decoder) mean(format string, args ...any) {
	d.learned = append(d.learned, meaning{unranked, fmt.Sprintf(format, args...)})
}

// Decode takes the next packet that arrives, at the server if up is set.
func (d *Decoder) Decode(data []byte, up bool) (reading Reading, err error) {
	defer func() {
		switch v := recover().(type) {
		case nil:
		case violation:
			err = fmt.Errorf("protocol violation: %s", v)
		default:
			panic(v)
		}
	}()
	d.reading, d.learned = Reading{}, nil
	d.packet(data, up)
	d.reading.Meanings = d.meanings(up)
	return d.reading, nil
}

func (d *Decoder) packet(data []byte, up bool) {
	p, s := parse[wirepb.Packet](data), d.sides[up]
	need(len(data) <= 1100 && p.Seq != 0, "a packet is too long, or has no number")
	d.note("seq %d tick %d%s%s", p.Seq, p.Tick, d.acknowledgement(p, d.sides[!up]), when(p.Paused, " paused"))
	if p.Goodbye != nil && !s.ended {
		s.ended = true
		d.mean("the %s says goodbye as %s%s", when(up, "client")+when(!up, "server"), p.Goodbye.Reason, when(p.Goodbye.Detail != "", ": "+p.Goodbye.Detail))
	}
	if s.ended || s.stored[p.Seq] {
		return
	}
	d.bunches("before", p.Before, p.Tick, up)
	whole := true
	for _, b := range d.blocks(p.Blocks, p.Tick) {
		if a := d.bySerial[b.serial]; a != nil && p.Tick > a.opened {
			whole = d.update(a, &b) && whole
		}
	}
	d.bunches("after", p.After, p.Tick, up)
	for _, in := range p.Inputs {
		d.note("input: channel %d age %d frames %d%s%s", in.Channel, in.Age, len(in.Frames), when(in.Views != nil, fmt.Sprint(" views ", in.Views)), when(in.Check, " check"))
		if a := d.actors[in.Channel]; a != nil {
			d.input(a, in, p.Tick)
		}
	}
	s.stored[p.Seq] = whole
}

// acknowledgement checks that a packet acknowledges only what its sender has stored.
func (d *Decoder) acknowledgement(p *wirepb.Packet, sender *side) string {
	if p.Ack == 0 {
		return ""
	}
	text, high, runs := " acknowledges ", p.Ack, p.AckRuns
	if len(runs) == 0 {
		runs = []uint64{0}
	}
	for i, run := range runs {
		need(run < high, "a run passes the first packet")
		if i%2 == 0 {
			for seq := high - run; seq <= high; seq++ {
				need(sender.stored[seq], "packet %d is acknowledged and was not stored", seq)
			}
			text += fmt.Sprintf("%s%d-%d", when(i > 0, " and "), high-run, high)
		}
		high -= run + 1
	}
	return fmt.Sprintf("%s after %d ms", text, p.AckDelay)
}

func (d *Decoder) bunches(where string, bunches []*wirepb.Bunch, tick uint64, up bool) {
	orders := d.sides[up].orders
	for _, b := range bunches {
		if orders[b.Channel] == nil {
			orders[b.Channel] = newOrder()
		}
		for _, it := range b.Items {
			need(it.Age <= tick, "an item is older than the match")
			d.note("%s: channel %d %s", where, b.Channel, describe(it))
			if a, opened := d.actors[b.Channel]; a == nil && (opened || it.Seq == 0) {
				continue
			}
			for _, m := range orders[b.Channel].take(message{it, tick - it.Age, it.Body}) {
				d.release(b.Channel, m, up)
			}
		}
	}
}

func describe(it *wirepb.Item) string {
	counter := func(name string, n uint64) string { return when(n != 0, fmt.Sprint(" ", name, " ", n)) }
	return it.Kind.String() + when(it.Bulk, " bulk") + counter("seq", it.Seq) + when(it.Pieces != 0, fmt.Sprintf(" piece %d of %d", it.Piece, it.Pieces)) +
		counter("age", it.Age) + counter("order", it.Order) + counter("waits for", it.After) + when(it.Queued, " queued")
}

func (d *Decoder) release(channel uint64, m message, up bool) {
	if channel == 0 {
		d.control(m, up)
		return
	}
	a := d.actors[channel]
	need((a == nil) == (m.Kind == wirepb.Kind_OPEN), "channel %d is not opened first and once", channel)
	need((!up || m.Kind == wirepb.Kind_CALL) && (!m.Bulk || m.Kind == wirepb.Kind_STATE), "%s has the wrong direction or lane", m.Kind)
	switch m.Kind {
	case wirepb.Kind_OPEN:
		d.actors[channel] = d.open(channel, m)
	case wirepb.Kind_STATE:
		need(d.update(a, d.single(m.body, m.stamp)), "a reliable block lacks its baseline")
	case wirepb.Kind_AMEND:
		d.amend(a, m)
	case wirepb.Kind_CALL:
		d.call(a, m, up)
	case wirepb.Kind_REPLY:
		d.reply(m)
	case wirepb.Kind_CLOSE:
		d.mean("%s closes as %s", a.name(0), parse[wirepb.Close](m.body).Cause)
		d.actors[channel] = nil
		delete(d.bySerial, a.serial)
	default:
		need(false, "channel %d carries %s", channel, m.Kind)
	}
}

// control takes a message of channel 0.
func (d *Decoder) control(m message, up bool) {
	fromClient := m.Kind == wirepb.Kind_HELLO || m.Kind == wirepb.Kind_READY || m.Kind == wirepb.Kind_LOADED
	need(fromClient == up && !m.Bulk && (m.Seq == 1) == (m.Kind == wirepb.Kind_HELLO || m.Kind == wirepb.Kind_WELCOME), "%s is out of turn", m.Kind)
	switch m.Kind {
	case wirepb.Kind_ENTER:
		d.enter(parse[wirepb.Enter](m.body))
	case wirepb.Kind_GONE:
		d.gone(parse[wirepb.Gone](m.body).Keys)
	case wirepb.Kind_LOADED:
		d.loaded(parse[wirepb.Loaded](m.body).Epoch)
	case wirepb.Kind_HELLO:
		hello := parse[wirepb.Hello](m.body)
		d.fingerprint = hello.Fingerprint
		d.mean("hello with protocol %d and build %d", hello.Protocol, hello.Build)
	case wirepb.Kind_WELCOME:
		welcome := parse[wirepb.Welcome](m.body)
		if welcome.Table != nil {
			d.table = welcome.Table
		}
		encoded, err := proto.Marshal(d.table)
		sum := sha256.Sum256(encoded)
		need(err == nil && (string(sum[:]) == string(d.fingerprint)) == (welcome.Table == nil), "the table is not sent just when the fingerprints differ")
		d.players = welcome.Players
		need(1 <= len(d.players) && len(d.players) <= 8, "a connection has %d players", len(d.players))
		d.checkTable()
		d.mean("welcome to players %d at %d Hz with a lead of %d ms, a grace of %d ms and up to %d actors%s", d.players, welcome.TickRate,
			welcome.Limits.GetLeadMs(), welcome.Limits.GetGraceMs(), welcome.Limits.GetActors(), when(welcome.Table != nil, ", and a table"))
	default:
		need(m.Kind == wirepb.Kind_READY && m.Seq == 2, "channel 0 has %s", m.Kind)
		d.mean("ready")
	}
}

// checkTable requires that each actor's class starts with the 12 numbers.
func (d *Decoder) checkTable() {
	for _, class := range d.table.Classes {
		for i, name := range strings.Fields(when(!class.Component, "(x) (y) (z) (yaw) (pitch) (roll) (vx) (vy) (vz) (teleports) (parent) (spawns)")) {
			need(i < len(class.Fields), "%s lacks %s", class.Name, name)
			f := class.Fields[i]
			need(f.Name == name && int(f.Number) == -1-i && f.Type == "int64" && f.Linear == (i < 3), "%s has %s in place of %s", class.Name, f.Name, name)
		}
	}
}

// seat returns the text of a seat, which is none for the first.
func (d *Decoder) seat(seat uint32) string {
	need(int64(seat) < int64(len(d.players)), "the connection has no seat %d", seat)
	return when(seat != 0, fmt.Sprint(" by player ", d.players[seat]))
}
