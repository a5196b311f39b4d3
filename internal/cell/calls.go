package cell

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/codec"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
	"github.com/troupe-net/troupe/proto/troupepb"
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
		return nil, in.env.Report.Refuse(reasons.TooLarge, class.Name, member, fmt.Sprintf("it has %d bytes, and the limit is %d", len(data), limit))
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
	if in.replaying {
		return nil
	}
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
	if call.FromClients() && in.OnServer() && in.caller.player == 0 && !in.stepping {
		if bot := in.Bot(); bot != 0 {
			return in.callAsBot(bot, t, call, args, reply)
		}
	}
	target := in
	if t.Actor != in.id {
		target = nil
		if !in.OnServer() {
			target = in.env.Uplink.Replica(t.Actor)
		}
	}
	if target != nil {
		p := target.find(t.Class, t.Key)
		if target.out.Ended != "" {
			return in.env.Report.Refuse(reasons.NoActor, t.Class.Name, call.Name, "")
		}
		if p == nil {
			return in.env.Report.Refuse(missing(t.Class), t.Class.Name, call.Name, "")
		}
		if target.replica != nil && (call.To == troupepb.CallOptions_SERVER || call.To == troupepb.CallOptions_PLAYERS) {
			return in.callUp(p, call, args, reply)
		}
		if target == in {
			return in.route(p, call, args, reply)
		}
	} else if in.ClassOf(t.Actor) == nil {
		return in.env.Report.Refuse(reasons.NoActor, t.Class.Name, call.Name, "")
	}
	if in.OnServer() && call.To > troupepb.CallOptions_SERVER {
		if _, err := in.encodeArgs(t.Class, call, args); err != nil {
			return err
		}
	}
	header := &mailpb.Call{Actor: t.Actor, Class: uint32(t.Class.Index), Key: t.Key, Index: uint32(call.Index), Sender: in.id, Request: reply.ID, Stamp: in.tick}
	in.Effect(Post{t.Actor, header, Clone(args)})
	return nil
}

// missing returns why an actor has no part of a class.
func missing(class *Class) reasons.Reason {
	if class.Component {
		return reasons.NoComponent
	}
	return reasons.WrongClass
}

// callUp makes a call on a replica that does not run on the client.
func (in *Instance) callUp(p *Part, call *schema.Call, args proto.Message, reply Request) error {
	if call.To == troupepb.CallOptions_PLAYERS {
		return in.env.Report.Refuse(reasons.NotAuthority, p.class.Name, call.Name, "")
	}
	if !p.in.replica.standing.Owned && !call.AnyClient {
		return in.env.Report.Refuse(reasons.NotOwner, p.class.Name, call.Name, "")
	}
	data, err := in.encodeArgs(p.class, call, args)
	if err != nil {
		return err
	}
	return in.env.Uplink.Call(in, p, call, data, reply)
}

// callAsBot makes a SERVER call as a client would, for the next round.
func (in *Instance) callAsBot(bot uint64, t Target, call *schema.Call, args proto.Message, reply Request) error {
	switch {
	case in.ClassOf(t.Actor) == nil:
		return in.env.Report.Refuse(reasons.NoActor, t.Class.Name, call.Name, "")
	case !call.AnyClient && in.playerOf(t.Actor) != bot:
		return in.env.Report.Refuse(reasons.NotOwner, t.Class.Name, call.Name, "")
	}
	data, err := in.encodeArgs(t.Class, call, args)
	if err == nil {
		in.Effect(Post{To: t.Actor, Header: &mailpb.Call{
			Actor: t.Actor, Class: uint32(t.Class.Index), Key: t.Key, Index: uint32(call.Index),
			Sender: in.id, Player: bot, Args: data, Request: reply.ID, Stamp: in.tick,
		}})
	}
	return err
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
		switch {
		case call.To == troupepb.CallOptions_CLIENT && player == 0:
			err = in.env.Report.Refuse(reasons.NoOwner, p.class.Name, call.Name, "")
		case call.To == troupepb.CallOptions_CLIENT && IsBot(player):
			in.invokeAsBot(p, call, args)
			return nil
		default:
			if err = in.emit(p, call, data, player); call.To != troupepb.CallOptions_MULTICAST {
				return err
			}
		}
	}
	if in.stepping && in.mirrored(call) && in.hasTwin(twin{in.tick, p.id, call, true}) {
		in.skipTwin(reply)
		return nil
	}
	in.invoke(p, call, args, reply)
	return err
}

// invokeAsBot runs a CLIENT call as the bot's own code, whatever made it.
func (in *Instance) invokeAsBot(p *Part, call *schema.Call, args proto.Message) {
	caller, stepping := in.caller, in.stepping
	in.caller.player, in.stepping = 0, false
	in.invoke(p, call, args, Request{})
	in.caller, in.stepping = caller, stepping
}

func (in *Instance) emit(p *Part, call *schema.Call, args []byte, player uint64) error {
	if p.access != nil && p.access.Private {
		return in.env.Report.Refuse(reasons.NotRelevant, p.class.Name, call.Name, "the component does not replicate")
	}
	body, _ := proto.Marshal(&wirepb.Call{Component: p.id, Index: uint32(call.Index), Args: args, Stepped: in.stepping}) // It has no field that can fail.
	in.Effect(Emit{Player: player, Message: &frame.Message{Kind: wirepb.Kind_CALL, Call: call, Component: p.id, Body: body, Size: len(args)}})
	return nil
}

func (in *Instance) invoke(p *Part, call *schema.Call, args proto.Message, reply Request) {
	reply = in.owe(reply)
	outer := in.handling
	in.handling = call
	handled := p.class.code.Call(p.behaviour, in, call.Index, args, reply)
	if in.handling = outer; !handled && reply.ID != 0 {
		_ = in.Fail(reply, in.env.Report.Refuse(reasons.NoHandler, p.class.Name, call.Name, "")) // It is owed.
	}
}

// TakeCall runs a call that the server made at a tick on a replica.
func (in *Instance) TakeCall(m *wirepb.Call, stamp uint64) {
	p := in.byID(m.Component)
	if p == nil || uint64(m.Index) >= uint64(len(p.RemoteClass().Calls)) {
		in.env.Report.Drop(reasons.NoActor, in.root.class.Name, "")
		return
	}
	remote := p.RemoteClass().Calls[m.Index]
	call := remote.Local
	if call == nil {
		in.env.Report.Drop(reasons.Unknown, p.class.Name, remote.Name)
		return
	}
	if m.Stepped && in.root.class.steps() && in.hasTwin(twin{stamp, p.id, call, false}) {
		return
	}
	args := p.class.newMessage(call.Desc.Input())
	if err := merge(m.Args, args); err != nil {
		in.env.Report.Drop(reasons.BadValue, call.Class.Name, call.Name)
		return
	}
	in.invoke(p, call, args, Request{})
}

// Decline reports that the game itself has refused what it was asked.
func (in *Instance) Decline(text string) {
	e := report.Error{Reason: reasons.Refused, Class: in.root.class.Name, Detail: report.Clip(text), Routine: true}
	if call := in.handling; call != nil {
		e.Class, e.Member = call.Class.Name, call.Name
	}
	in.env.Report.Report(e)
}
