package world

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
)

// Send gives a copy of a message to the game instance, or else to the game mode,
// whichever lists it under receives. It returns once the match has taken it.
func (w *World) Send(ctx context.Context, message actors.Message) error {
	_, err := w.write(ctx, message, false)
	return err
}

// Ask puts a question to a match's game instance, or else to its game mode,
// whichever lists it under answers, and waits for the reply.
func Ask[R actors.Message](ctx context.Context, w *World, question actors.Message) (reply R, err error) {
	answer, err := w.write(ctx, question, true)
	reply, ok := answer.(R)
	if !ok && err == nil {
		err = w.env.Report.Refuse(reasons.WrongClass, "", "Ask", fmt.Sprintf("the reply is a %T, and not a %T", answer, reply))
	}
	return reply, err
}

type answer struct {
	reply proto.Message
	err   error
}

// write hands the embedder's message to the game. Between levels it waits for the next game mode.
func (w *World) write(ctx context.Context, m proto.Message, question bool) (proto.Message, error) {
	if m == nil {
		return nil, w.env.Report.Refuse(reasons.BadValue, "", "Send", "the message is nil")
	}
	m = cell.Clone(m)
	answered := make(chan answer, 1)
	var post func(*cell.Instance)
	post = func(in *cell.Instance) {
		stage := w.env.Host.Stage()
		to := stage.Mode
		if in.ClassOf(stage.Instance).Handles(m, question) {
			to = stage.Instance
		}
		switch class := in.ClassOf(to); {
		case ctx.Err() != nil:
		case to != 0 && class == nil:
			in.StartTimer(1, 0, post)
		case !class.Handles(m, question):
			answered <- answer{err: in.Refuse(reasons.NoHandler, string(proto.MessageName(m)), "neither the game instance nor this level's game mode takes it")}
		case question:
			in.Send(cell.Target{Actor: to}, m, func(_ *cell.Instance, reply proto.Message, err error) { answered <- answer{reply, err} })
		default:
			in.Send(cell.Target{Actor: to}, m, nil)
			answered <- answer{}
		}
	}
	w.desk.submit(request{run: post, mail: true})
	return w.awaitAnswer(ctx, answered)
}

func (w *World) awaitAnswer(ctx context.Context, answered <-chan answer) (proto.Message, error) {
	select {
	case a := <-answered:
		return a.reply, a.err
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-w.Done():
	}
	select {
	case a := <-answered: // The handler may have ended the match.
		return a.reply, a.err
	default:
		return nil, w.Err()
	}
}
