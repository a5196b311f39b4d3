package cell

import (
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// Request names somebody who awaits an answer: an actor, or a player's client.
// Its ID is 0 if nobody does.
type Request struct {
	ID, Actor, Player, Link uint64
	// Call is nil if the request came with a message.
	Call *schema.Call
	// expires is the tick after which the asker has given up.
	expires uint64
}

// Answered receives the one answer to a request: a reply or an error.
type Answered func(in *Instance, reply proto.Message, err error)

type question struct {
	then  Answered
	timer uint64
}

func (in *Instance) replyTicks() uint64 { return limits.Ticks(in.env.Limits.Reply, in.env.TickRate) }

func (in *Instance) ask(then Answered) Request {
	x := in.more()
	if x.asked == nil {
		x.asked = map[uint64]question{}
	}
	x.lastRequest++
	id := x.lastRequest
	x.asked[id] = question{then, in.StartTimer(in.replyTicks(), 0, func(in *Instance) {
		in.answered(id, nil, in.Refuse(reasons.Timeout, "Ask", "no answer came within the limit Reply"))
	})}
	return Request{ID: id, Actor: in.id}
}

// Reject gives then an error in the next round, as the answer to a request that
// could not be made.
func (in *Instance) Reject(then Answered, err error) { in.Effect(in.ask(then).failure(err)) }

func (in *Instance) answered(id uint64, reply proto.Message, err error) {
	q, ok := in.more().asked[id]
	if !ok {
		in.env.Report.Drop(reasons.AlreadyAnswered, in.root.class.Name, "")
		return
	}
	delete(in.extra.asked, id)
	if in.StopTimer(q.timer); q.then != nil {
		q.then(in, reply, err)
	}
}

func (in *Instance) takeAnswer(m *mailpb.Answer, reply proto.Message) {
	if m.Reason != "" {
		in.answered(m.Request, nil, report.Because(reasons.Reason(m.Reason), m.Detail))
	} else {
		in.answered(m.Request, reply, nil)
	}
}

// owe notes a request, so that the actor's end can answer it.
func (in *Instance) owe(r Request) Request {
	if r.ID == 0 {
		return r
	}
	x := in.more()
	for len(x.owed) > 0 && x.owed[0].expires < in.tick {
		x.owed = x.owed[1:]
	}
	r.expires = in.tick + in.replyTicks()
	x.owed = append(x.owed, r)
	return r
}

// settle reports whether a request was still owed.
func (in *Instance) settle(r Request) bool {
	x := in.more()
	for i := len(x.owed) - 1; i >= 0; i-- {
		if x.owed[i] == r {
			x.owed = slices.Delete(x.owed, i, i+1)
			return true
		}
	}
	return false
}

// Answer replies to a request that this actor received.
func (in *Instance) Answer(r Request, reply proto.Message) error {
	if in.replaying {
		return nil
	}
	if !in.settle(r) {
		return in.Refuse(reasons.AlreadyAnswered, "Reply", "")
	}
	if r.Player == 0 {
		in.Effect(r.Success(Clone(reply)))
		return nil
	}
	data, err := in.encode(in.env.Game.Class(r.Call.Class), r.Call.Name, reply, in.env.Limits.CallBytes)
	if err != nil {
		in.Effect(r.failure(err))
		return err
	}
	in.Effect(r.toClient(&wirepb.Reply{Request: r.ID, Result: data}))
	return nil
}

// Fail answers a request that this actor received with an error.
func (in *Instance) Fail(r Request, why error) error {
	if in.replaying {
		return nil
	}
	if !in.settle(r) {
		return in.Refuse(reasons.AlreadyAnswered, "Reply", "")
	}
	in.Effect(r.failure(why))
	return nil
}

// Success returns the mail that gives an actor its reply.
func (r Request) Success(reply proto.Message) Post {
	return Post{r.Actor, &mailpb.Answer{Request: r.ID}, reply}
}

// Failure returns the mail that tells an actor why it gets no reply.
func (r Request) Failure(reason reasons.Reason, detail string) Post {
	return Post{To: r.Actor, Header: &mailpb.Answer{Request: r.ID, Reason: string(reason), Detail: detail}}
}

// failure returns the effect that answers with an error. One that is not the
// runtime's own is a refusal.
func (r Request) failure(err error) any {
	var why *report.Error
	if !errors.As(err, &why) {
		why = report.Because(reasons.Refused, "")
		if err != nil {
			why.Detail = err.Error()
		}
	}
	if r.Player == 0 {
		return r.Failure(why.Reason, why.Detail)
	}
	return r.toClient(&wirepb.Reply{Request: r.ID, Reason: string(why.Reason), Detail: report.Clip(why.Detail)})
}

func (r Request) toClient(reply *wirepb.Reply) Emit {
	body, _ := proto.Marshal(reply) // Its strings are UTF-8.
	return Emit{r.Player, r.Link, &frame.Message{Kind: wirepb.Kind_REPLY, Call: r.Call, Body: body, Size: len(body)}}
}

// DecodeReply parses the server's reply to a call.
func (g *Game) DecodeReply(call *schema.Call, data []byte) (proto.Message, error) {
	reply := g.Class(call.Class).newMessage(call.Desc.Output())
	return reply, merge(data, reply)
}

// Pending is a request as game code holds it, with nothing to read or change.
type Pending struct{ request Request }

// Seal hides a request.
func (r Request) Seal() Pending { return Pending{r} }

// Request returns what was sealed.
func (p Pending) Request() Request { return p.request }
