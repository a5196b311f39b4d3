// Package game is a user's game: visitors walk about a fair, and buy at its stall.
package game

import (
	"errors"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/release/testdata/v1/game/fair"
	"github.com/troupe-net/troupe/internal/release/testdata/v1/game/goods"
	"github.com/troupe-net/troupe/proto/troupepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/gameplay"
	"github.com/troupe-net/troupe/world/gameplay/gameplaypb"
)

// Match returns the configuration of a match in which everything costs 4.
func Match() (world.Config, error) {
	game, err := actors.NewGame(
		gameplaypb.IdentityClass(actors.New[gameplaypb.IdentityComponent]),
		fair.SeasonClass(actors.New[fair.SeasonActor]), fair.ModeClass(actors.New[mode]),
		fair.BoardClass(actors.New[fair.BoardActor]), fair.CardClass(actors.New[fair.CardActor]),
		fair.ControllerClass(actors.New[controller]), fair.VisitorClass(actors.New[visitor]),
		fair.PurseClass(actors.New[purse]), fair.StallClass(actors.New[stall]),
		fair.SparkClass(actors.New[fair.SparkActor]), fair.DiaryClass(actors.New[fair.DiaryActor]),
		fair.HatClass(actors.New[fair.HatActor]), fair.RumourClass(actors.New[fair.RumourActor]),
		fair.TillClass(actors.New[fair.TillActor]),
	)
	return world.Config{Game: game, Params: &fair.Rules{Price: 4}}, err
}

func must(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(err)
	}
}

type mode struct{ fair.ModeActor }

func (m *mode) BeginPlay(ctx *actors.Context) {
	fair.SpawnStall(ctx, m.Args, func(s *fair.Stall) { s.InitialOnly = 1 }, actors.At(actors.Vec3{X: 5}))
}

func (*mode) PostLogin(ctx *actors.Context, player actors.Player) {
	must(ctx.Possess(player.Controller, fair.SpawnVisitor(ctx, nil).Ref))
}

type controller struct{ fair.ControllerActor }

func (c *controller) OnInput(_ *actors.Context, stride *fair.Stride) {
	if stride.Metres == 1.5 {
		c.State.Strides = 1
	}
}

type visitor struct {
	fair.VisitorActor
	gameplay.Character
	heard []string
}

func (v *visitor) Step(ctx *actors.Context, input *troupepb.CharacterInput) {
	if v.Character.Step(ctx, input); input.Jump {
		v.State.Jumps = 1
	}
}

func (*visitor) ValidateShout(_ *actors.Context, t *fair.Text) error {
	if t.Text == "" {
		return errors.New("say something")
	}
	return nil
}

func (v *visitor) OnShout(ctx *actors.Context, t *fair.Text) {
	must(v.Note(ctx, t), v.Whisper(ctx, t), v.Echo(ctx, t), v.Wave(ctx))
}

func (v *visitor) hear(text string)                          { v.heard = append(v.heard, text) }
func (v *visitor) OnNote(_ *actors.Context, t *fair.Text)    { v.hear("note " + t.Text) }
func (v *visitor) OnWhisper(_ *actors.Context, t *fair.Text) { v.hear("whisper " + t.Text) }
func (v *visitor) OnEcho(_ *actors.Context, t *fair.Text)    { v.hear("echo " + t.Text) }
func (v *visitor) OnWave(*actors.Context)                    { v.hear("wave") }

type purse struct {
	fair.PurseComponent
	had, jingles int32
}

func (p *purse) ReceiveCoins(ctx *actors.Context, coins *fair.Coins) {
	p.State.Coins += coins.Count
	must(p.Jingle(ctx))
}

func (p *purse) AnswerText(ctx *actors.Context, _ *fair.Text, reply actors.Reply[*fair.Coins]) {
	must(reply.Send(ctx, &fair.Coins{Count: p.State.Coins}))
}

func (p *purse) OnRepCoins(_ *actors.Context, old int32) { p.had = old }
func (p *purse) OnJingle(*actors.Context)                { p.jingles++ }

type stall struct {
	fair.StallActor
	oldSign string
}

func (s *stall) OnBuy(ctx *actors.Context, item *goods.Item, reply actors.Reply[*fair.Coins]) {
	buyer, _ := ctx.Caller()
	s.State.Sold, s.State.Buyer = item, buyer.Pawn.Proto()
	ctx.Send(buyer.Pawn, &fair.Coins{Count: -s.Args.Price})
	s.AnswerItem(ctx, item, reply)
}

func (s *stall) AnswerItem(ctx *actors.Context, _ *goods.Item, reply actors.Reply[*fair.Coins]) {
	must(reply.Send(ctx, &fair.Coins{Count: s.Args.Price}))
}

func (s *stall) ReceiveText(_ *actors.Context, t *fair.Text) { s.State.Sign = t.Text }
func (s *stall) OnRepSign(_ *actors.Context, old string)     { s.oldSign = old }
