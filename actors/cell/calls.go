package cell

import (
	"bytes"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/internal/codec"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/mailpb"
	"github.com/troupe-net/troupe/proto/troupepb"
	"github.com/troupe-net/troupe/proto/wirepb"
)

// Target is an actor, or a component of it, as a stub names it.
type Target struct {
	Actor uint64
	Class *Class
	Key   uint32
}

// Target returns the part as a stub names it.
func (p *Part) Target() Target { return Target{p.in.id, p.class, p.key} }

// encode returns a message as it crosses the network.
func (in *Instance) encode(class *Class, member string, m proto.Message, limit int) ([]byte, error) {
	e := in.env.Game.encoder()
	defer in.env.Game.encoders.Put(e)
	class.code.Encode(m, e)
	data, fault := codec.Result(e)
	if fault != "" {
		return nil, in.env.Report.Refuse(fault, class.Name, member, "")
	}
	if len(data) > limit {
		return nil, in.env.Report.Refuse(report.TooLarge, class.Name, member, fmt.Sprintf("it has %d bytes, and the limit is %d", len(data), limit))
	}
	return slices.Clone(data), nil
}

func (in *Instance) encodeArgs(class *Class, call *schema.Call, args proto.Message) ([]byte, error) {
	if call.Reliable {
		return in.encode(class, call.Name, args, in.env.Limits.CallBytes)
	}
	return in.encode(class, call.Name, args, limits.PieceBytes)
}

// Call makes a call, and routes it by the tables in docs/replication.md. If it
// has a reply, then gets exactly one answer, and the result is nil.
func (in *Instance) Call(t Target, index int, args proto.Message, then Answered) error {
	call := t.Class.Calls[index]
	if !args.ProtoReflect().IsValid() {
		args = t.Class.newMessage(call.Desc.Input())
	}
	if !call.Replies {
		return in.call(t, call, args, Request{})
	}
	request := in.ask(then)
	request.Call = call
	if err := in.call(t, call, args, request); err != nil {
		in.Effect(request.failure(err))
	}
	return nil
}

func (in *Instance) call(t Target, call *schema.Call, args proto.Message, reply Request) error {
	target := in
	if t.Actor != in.id {
		target = nil
		if !in.OnServer() {
			target = in.env.Uplink.Replica(t.Actor)
		}
	}
	if target != nil {
		p := target.find(t.Class, t.Key)
		if p == nil || target.out.Ended != "" {
			return in.env.Report.Refuse(missing(t.Class), t.Class.Name, call.Name, "")
		}
		if target.replica != nil && (call.To == troupepb.CallOptions_SERVER || call.To == troupepb.CallOptions_PLAYERS) {
			return in.callUp(p, call, args, reply)
		}
		if target == in {
			return in.route(p, call, args, reply)
		}
	} else if in.ClassOf(t.Actor) == nil {
		return in.env.Report.Refuse(report.NoActor, t.Class.Name, call.Name, "")
	}
	if in.OnServer() && call.To > troupepb.CallOptions_SERVER {
		if _, err := in.encodeArgs(t.Class, call, args); err != nil {
			return err
		}
	}
	header := &mailpb.Call{Actor: t.Actor, Class: uint32(t.Class.Index), Key: t.Key, Index: uint32(call.Index), Sender: in.id, Request: reply.ID, Stamp: in.tick}
	in.Effect(Post{t.Actor, header, clone(args)})
	return nil
}

// missing returns why an actor has no part of a class.
func missing(class *Class) report.Reason {
	if class.Component {
		return report.NoActor
	}
	return report.WrongClass
}

// callUp makes a call on a replica that does not run on the client.
func (in *Instance) callUp(p *Part, call *schema.Call, args proto.Message, reply Request) error {
	if call.To == troupepb.CallOptions_PLAYERS {
		return in.env.Report.Refuse(report.NotAuthority, p.class.Name, call.Name, "")
	}
	if !p.in.replica.standing.Owned && !call.AnyClient {
		return in.env.Report.Refuse(report.NotOwner, p.class.Name, call.Name, "")
	}
	data, err := in.encodeArgs(p.class, call, args)
	if err != nil {
		return err
	}
	return in.env.Uplink.Call(p, call, data, reply)
}

// route takes a call that this side made on the running actor.
func (in *Instance) route(p *Part, call *schema.Call, args proto.Message, reply Request) (err error) {
	if in.OnServer() && call.To > troupepb.CallOptions_SERVER {
		var player uint64
		data, tooLarge := in.encodeArgs(p.class, call, args)
		if tooLarge != nil {
			return tooLarge
		}
		if call.To == troupepb.CallOptions_CLIENT {
			player = in.OwningPlayer()
		}
		if call.To == troupepb.CallOptions_CLIENT && player == 0 {
			err = in.env.Report.Refuse(report.NoOwner, p.class.Name, call.Name, "")
		} else if err = in.emit(p, call, data, player); call.To != troupepb.CallOptions_MULTICAST {
			return err
		}
	}
	in.invoke(p, call, args, reply)
	return err
}

func (in *Instance) emit(p *Part, call *schema.Call, args []byte, player uint64) error {
	if p.access != nil && p.access.Private {
		return in.env.Report.Refuse(report.NotRelevant, p.class.Name, call.Name, "the component does not replicate")
	}
	body, _ := proto.Marshal(&wirepb.Call{Component: p.id, Index: uint32(call.Index), Args: args}) // It has no field that can fail.
	in.Effect(Emit{player, &frame.Message{Kind: wirepb.Kind_CALL, Call: call, Component: p.id, Body: body, Size: len(args)}})
	return nil
}

func (in *Instance) invoke(p *Part, call *schema.Call, args proto.Message, reply Request) {
	reply = in.owe(reply)
	if !p.class.code.Call(p.behaviour, in, call.Index, args, reply) && reply.ID != 0 {
		_ = in.Fail(reply, in.env.Report.Refuse(report.NoHandler, p.class.Name, call.Name, "")) // It is owed.
	}
}

// takeCall handles a call from another actor or from a client.
func (in *Instance) takeCall(m *mailpb.Call, args proto.Message) {
	class := in.env.Game.classes[m.Class]
	call := class.Calls[m.Index]
	reply := Request{ID: m.Request, Actor: m.Sender, Player: m.Player, Call: call}
	p := in.find(class, m.Key)
	if m.Player != 0 {
		p = in.byID(m.Component)
	}
	switch {
	case p == nil || p.class != class:
		in.bounce(m, args, missing(class))
	case m.Player == 0:
		in.sender = m.Sender
		_ = in.route(p, call, args, reply) // It has reported its fault, and nobody waits for it.
	case in.extra != nil && slices.Contains(in.extra.banned, m.Player):
		in.bounce(m, nil, report.ValidationFailed)
	case !call.AnyClient && in.OwningPlayer() != m.Player:
		in.bounce(m, nil, report.NotOwner)
	default:
		in.serve(p, call, m, reply)
	}
}

// serve runs a client's call.
func (in *Instance) serve(p *Part, call *schema.Call, m *mailpb.Call, reply Request) {
	args := p.class.newMessage(call.Desc.Input())
	if reason := in.admit(p.class, m.Args, args, m.Player); reason != "" {
		in.bounce(m, nil, reason)
		return
	}
	in.caller = m.Player
	if call.Validate {
		if err := p.class.code.Validate(p.behaviour, in, call.Index, args); err != nil {
			in.ban(m.Player, &report.Error{Reason: report.ValidationFailed, Class: p.class.Name, Member: call.Name, Detail: err.Error()})
			in.env.Report.Drop(report.ValidationFailed, p.class.Name, call.Name)
			return
		}
	}
	in.invoke(p, call, args, reply)
}

func (in *Instance) ban(player uint64, why *report.Error) {
	x := in.more()
	x.banned = append(slices.DeleteFunc(x.banned, func(id uint64) bool {
		_, present := in.env.Host.Player(id)
		return !present && id != player
	}), player)
	in.Effect(Kick{player, why})
}

// admit decodes what a client sent, and snaps it as an honest client has.
func (in *Instance) admit(class *Class, data []byte, into proto.Message, player uint64) report.Reason {
	if err := merge(data, into); err != nil {
		in.ban(player, report.Because(report.ProtocolViolation, "a message does not parse"))
		return report.ProtocolViolation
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

// TakeCall runs a call from the server on a replica.
func (in *Instance) TakeCall(m *wirepb.Call) {
	p := in.byID(m.Component)
	if p == nil || uint64(m.Index) >= uint64(len(p.RemoteClass().Calls)) {
		in.env.Report.Drop(report.NoActor, in.root.class.Name, "")
		return
	}
	remote := p.RemoteClass().Calls[m.Index]
	call := remote.Local
	if call == nil {
		in.env.Report.Drop(report.Unknown, p.class.Name, remote.Name)
		return
	}
	args := p.class.newMessage(call.Desc.Input())
	if err := merge(m.Args, args); err != nil {
		in.env.Report.Drop(report.BadValue, call.Class.Name, call.Name)
		return
	}
	in.invoke(p, call, args, Request{})
}

// SendInput sends this tick's input for a replica that the client controls.
func (in *Instance) SendInput(t Target, input proto.Message) error {
	const member = "SendInput"
	if in.OnServer() {
		return in.env.Report.Refuse(report.NotOwner, t.Class.Name, member, "input comes from the client that controls the actor")
	}
	target := in.env.Uplink.Replica(t.Actor)
	switch {
	case target == nil || target.root.class != t.Class:
		return in.env.Report.Refuse(report.NoActor, t.Class.Name, member, "")
	case target.replica == nil || !target.replica.standing.Autonomous:
		return in.env.Report.Refuse(report.NotOwner, t.Class.Name, member, "this client does not control the actor")
	}
	data, err := in.encode(t.Class, member, input, limits.InputBytes)
	if err != nil {
		return err
	}
	return in.env.Uplink.Input(target, data)
}

func (in *Instance) takeInput(m *mailpb.Input) {
	class := in.root.class
	if in.input == nil {
		in.input = class.newMessage(class.Input)
	}
	proto.Reset(in.input)
	if reason := in.admit(class, m.Data, in.input, m.Player); reason != "" {
		in.env.Report.Drop(reason, class.Name, "input")
		return
	}
	in.caller = m.Player
	class.code.Input(in.root.behaviour, in, in.input)
}
