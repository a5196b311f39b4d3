package cell

import (
	"bytes"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/codec"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/schema"
)

// requestOf returns who awaits the answer to a call. A bot's goes to its actor.
func requestOf(m *mailpb.Call, call *schema.Call) Request {
	if m.Sender != 0 {
		return Request{ID: m.Request, Actor: m.Sender, Call: call}
	}
	return Request{ID: m.Request, Player: m.Player, Link: m.Link, Call: call}
}

// takeCall handles a call from another actor, a client or a bot.
func (in *Instance) takeCall(m *mailpb.Call, args proto.Message) {
	class := in.env.Game.classes[m.Class]
	call := class.Calls[m.Index]
	reply, from := requestOf(m, call), caller{m.Player, m.Link, in.age(m.Stamp, m.View)}
	p := in.find(class, m.Key)
	if m.Sender == 0 {
		p = in.byID(m.Component)
	}
	switch {
	case p == nil || p.class != class:
		in.bounce(m, args, missing(class))
	case m.Player == 0:
		in.sender = m.Sender
		_ = in.route(p, call, args, reply) // It has reported its fault, and nobody waits for it.
	case in.isBanned(from):
		in.bounce(m, nil, reasons.ValidationFailed)
	case !call.AnyClient && in.OwningPlayer() != m.Player:
		in.bounce(m, nil, reasons.NotOwner)
	case call.Reach > 0 && !in.reaches(m.Player, call.Reach):
		in.bounce(m, nil, reasons.OutOfReach)
	case m.Stepped && in.root.class.Predicted && in.hasTwin(twin{m.Stamp, p.id, call, false}):
		in.skipTwin(reply)
	default:
		in.caller = from
		in.serve(p, call, m, reply)
	}
}

// reaches reports whether a player's pawn is within a distance of the actor.
func (in *Instance) reaches(player uint64, distance float64) bool {
	p, _ := in.env.Host.Player(player)
	at, ok := in.env.Host.Locate(p.Pawn)
	return p.Pawn == in.id || ok && at.Position.Distance(in.WorldTransform().Position) <= distance
}

// serve runs a player's call.
func (in *Instance) serve(p *Part, call *schema.Call, m *mailpb.Call, reply Request) {
	args := p.class.newMessage(call.Desc.Input())
	if reason := in.admit(p.class, m.Args, args, in.caller); reason != "" {
		in.bounce(m, nil, reason)
		return
	}
	if call.Validate {
		if err := p.class.code.Validate(p.behaviour, in, call.Index, args); err != nil {
			in.ban(in.caller, &report.Error{Reason: reasons.ValidationFailed, Class: p.class.Name, Member: call.Name, Detail: err.Error()})
			in.env.Report.Drop(reasons.ValidationFailed, p.class.Name, call.Name)
			return
		}
	}
	in.invoke(p, call, args, reply)
}

// isBanned reports whether a player, or another on its connection, has failed validation.
func (in *Instance) isBanned(c caller) bool {
	return in.extra != nil && slices.ContainsFunc(in.extra.banned, func(b caller) bool {
		return b.link == c.link && (b.link != 0 || b.player == c.player)
	})
}

func (in *Instance) ban(c caller, why *report.Error) {
	x := in.more()
	x.banned = append(slices.DeleteFunc(x.banned, func(b caller) bool {
		_, present := in.env.Host.Player(b.player)
		return !present
	}), c)
	in.Effect(Kick{c.player, why})
}

// admit decodes what a player sent, and snaps it as an honest client has.
func (in *Instance) admit(class *Class, data []byte, into proto.Message, from caller) reasons.Reason {
	if err := merge(data, into); err != nil {
		in.ban(from, report.Because(reasons.ProtocolViolation, "a message does not parse"))
		return reasons.ProtocolViolation
	}
	e := in.env.Game.encoder()
	defer in.env.Game.encoders.Put(e)
	class.code.Encode(into, e)
	snapped, fault := codec.Result(e)
	if fault == "" && !bytes.Equal(snapped, data) {
		proto.Reset(into)
		_ = merge(snapped, into) // This side encoded it.
	}
	return fault
}
