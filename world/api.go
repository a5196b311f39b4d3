package world

import (
	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/convert"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/report"
)

// Connect takes over a client's connection, on any transport, and returns the id
// of its first player. The player joins once the handshake has succeeded and the
// game mode has accepted the login. A client that is refused is told why.
//
// The name says who the player is, so make it an account's id. If the match has a
// player of that name, this is a reconnect. A player with no name cannot reconnect.
func (w *World) Connect(conn transport.Conn, name string, options ...JoinOption) (actors.PlayerID, error) {
	p, why := drive.NewParty(name, options)
	a := arrival{ticket: ticket{names: p.Names, spectator: p.Spectator, data: p.Data}, conn: conn}
	if why == nil {
		why = w.desk.admit(&a)
	}
	if why != nil {
		w.env.Report.Report(*why)
		link.Refuse(conn, why)
		return 0, why
	}
	return a.ids[0], nil
}

// Do runs fn inside the match, in an actor that no client has, and returns
// once the messages that it caused have been handled. It runs between ticks,
// and what it does is published with the next. Game code must not call it.
//
// fn is a callback like any other. If it passes the limit Handler, or its actor
// is still overrunning, the error is reasons.Overrun and fn has yet to finish: do
// not run it again, nor read what it writes.
func (w *World) Do(fn func(ctx *actors.Context)) error { return w.run(0, fn) }

// On is Do, with fn run as a callback of an actor.
func (w *World) On(actor actors.Ref, fn func(ctx *actors.Context)) error {
	if actor == 0 {
		return w.env.Report.Refuse(reasons.NoActor, "", "On", "the reference is zero")
	}
	return w.run(uint64(actor), fn)
}

func (w *World) run(actor uint64, fn func(*actors.Context)) error {
	return w.desk.await(request{actor: actor, run: func(in *cell.Instance) { fn((*actors.Context)(in)) }})
}

// End ends the match: actors run EndPlay, and clients get what is still owed to
// them, for up to a second, and then the text. It does not wait for that.
func (w *World) End(text string) { w.desk.end(report.Because(reasons.MatchEnded, text)) }

// Done is closed once the match has ended.
func (w *World) Done() <-chan struct{} { return w.desk.done }

// Err returns nil until the match has ended, and then why. It wraps an actors.Reason.
func (w *World) Err() error {
	select {
	case <-w.desk.done:
		return w.desk.outcome
	default:
		return nil
	}
}

// Drops returns how often something was dropped or refused in this match, by reason.
func (w *World) Drops() map[actors.Reason]uint64 { return w.env.Report.Counts() }

// Players returns the people and bots who are in the match, by id.
func (w *World) Players() ([]actors.Player, error) {
	return fetch(w, func() (players []actors.Player, err error) {
		for _, p := range w.roll() {
			if !p.gone {
				players = append(players, convert.Player(p.describe()))
			}
		}
		return players, nil
	})
}

// Kick ends a player's stay with the next tick, as actors.Context.Kick does.
func (w *World) Kick(id actors.PlayerID, text string) error {
	return w.between(func() error {
		p := w.player(id)
		if p == nil {
			return absent(id)
		}
		w.expel(p, report.Because(reasons.Kicked, text))
		return nil
	})
}

// Outcome is how a match ended.
type Outcome struct {
	_ [0]func() // Not comparable, so that it can gain any field.

	// Reason is such as reasons.MatchEnded, MatchEmpty, HostStopped or ActorPanicked,
	// and Text what was said with it.
	Reason actors.Reason
	Text   string
	// Result is the last message that the game gave to SetResult, or nil.
	Result actors.Message
	// LastTick is the number of the last tick.
	LastTick uint64
	// SaveErr holds why any of the game's saves failed.
	SaveErr error
}

// Wait returns the outcome, once the match has ended and its saves have finished
// or run out of time.
func (w *World) Wait() Outcome {
	<-w.Done()
	saveErr := w.workers.Saved()
	d := &w.desk
	d.mu.Lock()
	defer d.mu.Unlock()
	o := Outcome{Reason: d.outcome.Reason, Text: d.outcome.Detail, LastTick: d.clock, SaveErr: saveErr}
	if d.outcome.Class != "" {
		o.Text = d.outcome.Error()
	}
	if d.result != nil {
		o.Result = cell.Clone(d.result)
	}
	return o
}
