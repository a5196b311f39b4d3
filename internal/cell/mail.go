package cell

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/report"
)

// Send posts a copy of a message to an actor, or to one of its components. If
// then is not nil, it gets the answer.
func (in *Instance) Send(to Target, m proto.Message, then Answered) {
	if m == nil {
		in.env.Report.Report(report.Error{Reason: reasons.BadValue, Class: in.root.class.Name, Member: "Send", Detail: "the message is nil"})
		return
	}
	if in.replaying {
		return
	}
	addressed := to.Class != nil && to.Class.Component
	if x := in.more(); then == nil && !addressed {
		if x.plainLetter == nil {
			x.plainLetter = &mailpb.Letter{Sender: in.id}
		}
		in.Effect(Post{to.Actor, x.plainLetter, Clone(m)})
		return
	}
	letter := &mailpb.Letter{Sender: in.id}
	if addressed {
		letter.Component, letter.Key = uint32(to.Class.Index)+1, to.Key
	}
	if then != nil {
		letter.Request = in.ask(then).ID
	}
	in.Effect(Post{to.Actor, letter, Clone(m)})
}

// takeLetter gives a message to the component that it names, or else to the first
// part that takes it.
func (in *Instance) takeLetter(m *mailpb.Letter, payload proto.Message) {
	in.sender = m.Sender
	reply := in.owe(Request{ID: m.Request, Actor: m.Sender})
	takes := func(p *Part) bool { return p.class.code.Receive(p.behaviour, in, payload, reply) }
	why := reasons.NoHandler
	if m.Component == 0 {
		if takes(&in.root) || slices.ContainsFunc(in.components, takes) {
			return
		}
	} else if p := in.find(in.env.Game.classes[m.Component-1], m.Key); p == nil {
		why = reasons.NoComponent
	} else if takes(p) {
		return
	}
	in.settle(reply)
	in.bounce(m, payload, why)
}

func (in *Instance) bounce(header, payload proto.Message, reason reasons.Reason) {
	if effect := in.env.Bounce(Post{in.id, header, payload}, in.root.class.Name, reason); effect != nil {
		in.Effect(effect)
	}
}

// Vital reports whether mail goes in even when the mailbox is full. The actor's
// own watches, requests and parent bound how much there can be.
func (p Post) Vital() bool {
	switch p.Header.(type) {
	case *mailpb.End, *mailpb.Ended, *mailpb.Detach, *mailpb.Answer, *mailpb.PostTick:
		return true
	}
	return false
}

// Bounce reports mail that cannot be handled by an actor of the named class,
// and returns the Post or Emit that tells its sender, or nil.
func (env *Env) Bounce(mail Post, class string, reason reasons.Reason) any {
	var reply Request
	switch m := mail.Header.(type) {
	case *mailpb.Call:
		call := env.Game.classes[m.Class].Calls[m.Index]
		env.Report.Report(report.Error{Reason: reason, Class: call.Class.Name, Member: call.Name, Routine: reason == reasons.NoActor && m.Player != 0})
		reply = requestOf(m, call)
	case *mailpb.Letter:
		env.Report.Drop(reason, class, string(proto.MessageName(mail.Payload).Name()))
		if reply = (Request{ID: m.Request, Actor: m.Sender}); reply.ID == 0 {
			return Post{m.Sender, &mailpb.Returned{Target: mail.To, Reason: string(reason)}, mail.Payload}
		}
	case *mailpb.Input:
		env.Report.Report(report.Error{Reason: reason, Class: class, Member: "input", Routine: reason == reasons.NoActor})
	case *mailpb.Answer:
		env.Report.Drop(reason, class, "Reply")
	case *mailpb.Run:
		env.Report.Drop(reason, class, "Run")
	case *mailpb.Attach:
		env.Report.Drop(reason, class, "Attach")
	case *mailpb.Returned:
		if reason == reasons.MailboxFull {
			env.Report.Drop(reason, class, "Undelivered")
		}
	}
	if reply.ID == 0 {
		return nil
	}
	return reply.failure(report.Because(reason, ""))
}
