package main

import (
	"fmt"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/examples/arena"
	"github.com/troupe-net/troupe/examples/arena/arenapb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/gameplay"
	"github.com/troupe-net/troupe/world/gameplay/gameplaypb"
)

// configure returns the game that a request names.
func (s *server) configure(r *request) (config world.Config, err error) {
	switch r.Name {
	case "arena":
		return arena.Server(&arenapb.Params{TeamSize: uint32(r.N), CountdownSeconds: 0.1}, arena.Unobserved{})
	case "course":
		config.Game, err = actors.NewGame(gameplay.Defaults(), gameplaypb.CharacterClass(func() *gameplay.DefaultCharacter {
			return &gameplay.DefaultCharacter{Character: r.character()}
		}))
	case "workshop":
		s.workshop = &workshop{}
		config.Game, err = s.workshop.game()
	default:
		err = fmt.Errorf("no game is called %q", r.Name)
	}
	return config, err
}

func (r *request) character() gameplay.Character {
	c := r.Character
	c.Collider = r.Boxes
	return c
}

// record steps a character by each input, with no rounding between the steps, and
// returns its position, velocity and yaw after each.
func (s *server) record(r *request) (course [][7]float64) {
	character := r.character()
	s.match.Do(func(ctx *actors.Context) {
		for _, input := range r.Inputs {
			character.Step(ctx, input)
			p, v := ctx.Position(), ctx.Velocity()
			course = append(course, [7]float64{p.X, p.Y, p.Z, v.X, v.Y, v.Z, ctx.Rotation().Yaw})
		}
	})
	return course
}

// act does something on the server, in an actor if the request names one.
func (s *server) act(r *request) (result any, err error) {
	do := func(ctx *actors.Context) {
		switch r.Op {
		case "position":
			result = ctx.Position()
		case "move":
			ctx.SetPosition(r.At)
		case "teleport":
			ctx.Teleport(r.At)
		case "destroy":
			err = ctx.Destroy(ctx.Self())
		case "tearOff":
			err = ctx.TearOff()
		case "travel":
			err = ctx.Travel(r.Name, nil)
		case "kick":
			err = ctx.Kick(actors.PlayerID(r.N), r.Name)
		default:
			result, err = s.workshop.act(ctx, r)
		}
	}
	if r.Actor == 0 {
		s.match.Do(do)
	} else {
		s.match.On(r.Actor, do)
	}
	return result, err
}
