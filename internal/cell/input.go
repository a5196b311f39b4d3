package cell

import (
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/mailpb"
)

const sendInput = "SendInput"

// SendInput gives this tick's input to an actor that the client or the bot controls.
func (in *Instance) SendInput(t Target, input proto.Message) error {
	if in.stepping {
		return in.env.Report.Refuse(reasons.Refused, t.Class.Name, sendInput, "Step takes input and cannot give it; call this from Tick")
	}
	if in.ClassOf(t.Actor) != t.Class {
		return in.env.Report.Refuse(reasons.NoActor, t.Class.Name, sendInput, "")
	}
	var target *Instance
	if in.OnServer() {
		if !in.botControls(t.Actor) {
			return in.env.Report.Refuse(reasons.NotOwner, t.Class.Name, sendInput, "input comes from the client or the bot that controls the actor")
		}
	} else if target = in.env.Uplink.Replica(t.Actor); target == nil || !target.LocallyControlled() {
		return in.env.Report.Refuse(reasons.NotOwner, t.Class.Name, sendInput, "this client does not control the actor")
	}
	data, err := in.encode(t.Class, sendInput, input, limits.InputBytes)
	switch {
	case err != nil:
		return err
	case in.OnServer() && t.Actor == in.id && t.Class.Predicted:
		in.takeInput(&mailpb.Input{Player: in.Bot(), Data: data})
	case in.OnServer():
		in.Effect(Post{To: t.Actor, Header: &mailpb.Input{Actor: t.Actor, Player: in.Bot(), Data: data}})
	case target.Predicting():
		p := target.replica.prediction
		p.input, p.inputAt = data, in.tick
	default:
		return in.env.Uplink.Input(target, data)
	}
	return nil
}

// blankInput empties the actor's input message.
func (in *Instance) blankInput() {
	if class := in.root.class; in.steering == nil {
		in.steering = &steering{input: class.newMessage(class.Input)}
	}
	proto.Reset(in.steering.input)
}

// takeInput runs OnInput, or keeps the input for the next step.
func (in *Instance) takeInput(m *mailpb.Input) {
	class, from := in.root.class, caller{m.Player, m.Link, in.age(in.tick, m.View)}
	if !class.Predicted && in.steering != nil && in.steering.at == in.tick {
		in.env.Report.Drop(reasons.Duplicate, class.Name, "input")
		return
	}
	in.blankInput()
	if reason := in.admit(class, m.Data, in.steering.input, from); reason != "" {
		in.steering.by = caller{}
		in.env.Report.Drop(reason, class.Name, "input")
		return
	}
	if in.steering.at = in.tick; class.Predicted {
		in.steering.by = from
		return
	}
	in.caller = from
	class.code.Input(in.root.behaviour, in, in.steering.input)
}
