package world_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/rules/framework/frameworkpb"
	"github.com/troupe-net/troupe/internal/rules/racepb"
	"github.com/troupe-net/troupe/world"
)

type standingsReply = actors.Reply[*racepb.Standings]

// office is a match whose game mode and game instance record what the embedder sends them.
type office struct {
	*world.World
	heard []string
	// answer, if not nil, replaces the game mode's answer, which names its level.
	answer func(*actors.Context, standingsReply)
}

type clerk struct {
	racepb.RefereeActor
	office *office
}

func (*clerk) ReceiveProgress(*actors.Context, *racepb.Progress) {}

func (c *clerk) ReceiveAnnouncement(ctx *actors.Context, a *racepb.Announcement) {
	c.office.heard = append(c.office.heard, ctx.Level()+": "+a.Text)
}

func (c *clerk) AnswerStandingsQuery(ctx *actors.Context, _ *racepb.StandingsQuery, reply standingsReply) {
	if c.office.answer != nil {
		c.office.answer(ctx, reply)
		return
	}
	_ = reply.Send(ctx, &racepb.Standings{Winner: ctx.Level()})
}

type porter struct {
	frameworkpb.InstanceActor
	office *office
}

func (p *porter) ReceiveNote(_ *actors.Context, n *frameworkpb.Note) {
	p.office.heard = append(p.office.heard, "instance: "+n.Text)
}

func (s *stage) openOffice() *office {
	o := &office{}
	game, err := actors.NewGame(
		racepb.RefereeClass(func() *clerk { return &clerk{office: o} }),
		frameworkpb.InstanceClass(func() *porter { return &porter{office: o} }))
	require.NoError(s.t, err)
	game, err = game.With(actors.Level{Name: "heat"}, actors.Level{Name: "final"})
	require.NoError(s.t, err)
	var driver drive.Driver
	o.World, driver, err = drive.Start(world.New, world.Config{Game: game, TickRate: rate, Scheduler: s.scheduler, Limits: world.Limits{Reply: time.Second}},
		drive.Runtime{System: s.system, Report: report.New(s.log), Now: time.Now})
	require.NoError(s.t, err)
	s.matches = append(s.matches, &match{World: o.World, stage: s, driver: driver})
	return o
}

type asked struct {
	winner string
	err    error
}

// ask puts a question from another goroutine, and returns where its answer will be.
func (o *office) ask(ctx context.Context) <-chan asked {
	result := make(chan asked, 1)
	go func() {
		standings, err := world.Ask[*racepb.Standings](ctx, o.World, &racepb.StandingsQuery{})
		result <- asked{standings.GetWinner(), err}
	}()
	synctest.Wait()
	return result
}

func TestSendGivesACopyToWhicheverActorListsTheMessage(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		o, announcement := s.openOffice(), &racepb.Announcement{}
		for _, announcement.Text = range []string{"one", "two"} {
			require.NoError(t, o.Send(t.Context(), announcement))
		}
		require.NoError(t, o.Send(t.Context(), &frameworkpb.Note{Text: "three"}))
		s.tick(1)
		assert.Equal(t, []string{"heat: one", "heat: two", "instance: three"}, o.heard)
	})
}

func TestWhatNoActorTakesIsRefused(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		o := s.openOffice()
		assert.ErrorIs(t, o.Send(t.Context(), nil), reasons.BadValue)
		assert.ErrorIs(t, o.Send(t.Context(), &racepb.StandingsQuery{}), reasons.NoHandler, "it is a question")
		_, err := world.Ask[*racepb.Standings](t.Context(), o.World, &racepb.Announcement{})
		assert.ErrorIs(t, err, reasons.NoHandler, "it is no question")
		_, err = world.Ask[*racepb.Account](t.Context(), o.World, &racepb.StandingsQuery{})
		assert.ErrorIs(t, err, reasons.WrongClass)
		assert.EqualValues(t, 2, o.Drops()[reasons.NoHandler])
		assert.Empty(t, o.heard)
	})
}

func TestAskGetsExactlyOneReplyOrError(t *testing.T) {
	won := &racepb.Standings{Winner: "ann"}
	for name, c := range map[string]struct {
		answer func(*actors.Context, standingsReply)
		want   error
	}{
		"later": {func(ctx *actors.Context, r standingsReply) {
			ctx.AfterTicks(5, func(ctx *actors.Context) { _ = r.Send(ctx, won) })
		}, nil},
		"as it ends the match": {func(ctx *actors.Context, r standingsReply) { _, _ = r.Send(ctx, won), ctx.EndMatch("") }, nil},
		"as it travels":        {func(ctx *actors.Context, r standingsReply) { _, _ = r.Send(ctx, won), ctx.Travel("final", nil) }, nil},
		"refused":              {func(ctx *actors.Context, r standingsReply) { _ = r.Fail(ctx, errors.New("secret")) }, reasons.Refused},
		"never":                {func(*actors.Context, standingsReply) {}, reasons.Timeout},
		"panic":                {func(*actors.Context, standingsReply) { panic("oops") }, reasons.ActorPanicked},
	} {
		t.Run(name, func(t *testing.T) {
			bothSchedulers(t, func(t *testing.T, s *stage) {
				o := s.openOffice()
				o.answer = c.answer
				result := o.ask(t.Context())
				s.tick(2 * rate)
				require.Len(t, result, 1)
				got := <-result
				if assert.ErrorIs(t, got.err, c.want); c.want == nil {
					assert.Equal(t, "ann", got.winner)
				}
			})
		})
	}
}

func TestAQuestionThatIsStillOwedFailsWhenItsLevelOrMatchEnds(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		o := s.openOffice()
		o.answer = func(*actors.Context, standingsReply) {}
		for _, end := range []func(*actors.Context){
			func(ctx *actors.Context) { _ = ctx.Travel("final", nil) }, func(ctx *actors.Context) { _ = ctx.EndMatch("") },
		} {
			result := o.ask(t.Context())
			require.NoError(t, o.Do(end))
			s.tick(4)
			require.Len(t, result, 1)
			assert.Error(t, (<-result).err)
		}
		assert.ErrorIs(t, o.Send(t.Context(), &racepb.Announcement{}), reasons.MatchEnded)
		assert.ErrorIs(t, (<-o.ask(t.Context())).err, reasons.MatchEnded)
		_, err := o.Players()
		assert.ErrorIs(t, err, reasons.MatchEnded)
		assert.ErrorIs(t, o.Kick(1, ""), reasons.MatchEnded)
		assert.Equal(t, reasons.MatchEnded, o.Wait().Reason)
	})
}

func TestNothingIsLostBetweenLevels(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		o := s.openOffice()
		s.tick(1)
		require.NoError(t, o.Do(func(ctx *actors.Context) { assert.NoError(t, ctx.Travel("final", nil)) }))
		const ticks = 5
		var results []<-chan asked
		for range ticks {
			go func() { assert.NoError(t, o.Send(t.Context(), &racepb.Announcement{})) }()
			results = append(results, o.ask(t.Context()))
			s.tick(1)
		}
		var last asked
		for _, result := range results {
			require.Len(t, result, 1)
			last = <-result
			assert.NoError(t, last.err)
		}
		assert.Equal(t, "final", last.winner)
		assert.Len(t, o.heard, ticks)
	})
}

func TestTheCallersContextBoundsAQuestionToABlockedGameMode(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		o, gate := s.openOffice(), make(chan struct{})
		o.answer = func(ctx *actors.Context, r standingsReply) {
			<-gate
			_ = r.Send(ctx, &racepb.Standings{})
		}
		s.tick(1)
		ctx, cancel := context.WithTimeout(t.Context(), 3*period)
		defer cancel()
		hasty, patient := o.ask(ctx), o.ask(t.Context())
		s.tick(4)
		assert.ErrorIs(t, (<-hasty).err, context.DeadlineExceeded)
		assert.ErrorIs(t, o.Send(ctx, &racepb.Announcement{Text: "too late"}), context.DeadlineExceeded)
		require.NoError(t, o.Send(t.Context(), &racepb.Announcement{Text: "queued"}))
		assert.Empty(t, patient)

		close(gate)
		s.tick(3)
		assert.NoError(t, (<-patient).err)
		assert.Equal(t, []string{"heat: queued"}, o.heard)
	})
}

func TestAnotherCallersDoCostsAQuestionNothing(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		o := s.openOffice()
		o.answer = func(ctx *actors.Context, r standingsReply) {
			ctx.AfterTicks(5, func(ctx *actors.Context) { _ = r.Send(ctx, &racepb.Standings{Winner: "ann"}) })
		}
		result := o.ask(t.Context())
		require.ErrorIs(t, o.Do(func(*actors.Context) { panic("oops") }), reasons.ActorPanicked)
		s.tick(2 * rate)
		require.Len(t, result, 1)
		assert.Equal(t, asked{winner: "ann"}, <-result)
	})
}
