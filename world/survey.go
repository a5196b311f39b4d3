package world

import (
	"context"
	"math"
	"slices"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/inspect"
	"github.com/troupe-net/troupe/internal/report"
)

// sightsPerActor is how many of an actor's channels take as long to search as an actor to look at.
const sightsPerActor = 32

// surveyor goes through a world's actors a batch at a time, so that ticks run in between.
type surveyor struct {
	*inspect.Survey
	player uint64
	// strides is nil before the first batch. class and at are where the next one starts.
	strides   []int
	class, at int
	batch     []inspect.Dot
}

func (v *inspector) Map(ctx context.Context, player uint64, within inspect.Box) (inspect.Map, error) {
	w := (*World)(v)
	s := &surveyor{Survey: inspect.NewSurvey(w.env.Game.Table().Classes, within), player: player}
	for s.class < len(s.Classes) {
		if err := ctx.Err(); err != nil {
			return inspect.Map{}, err
		}
		if err := w.between(func() error { s.look(w); return nil }); err != nil {
			return inspect.Map{}, err
		}
		for _, d := range s.batch {
			s.Add(d, s.strides[d.Class])
		}
	}
	return s.Finish(), nil
}

func (s *surveyor) begin(w *World, client *peer) {
	for i, list := range w.byClass {
		s.Classes[i].Count = len(list)
	}
	s.strides = s.Strides()
	if client != nil {
		for _, p := range client.players {
			s.Eyes = append(s.Eyes, [2]float64{p.point.X, p.point.Y})
		}
	}
}

// look gathers the next batch.
func (s *surveyor) look(w *World) {
	client, _ := w.clientOf(s.player) // With none, nothing is seen.
	if s.batch = s.batch[:0]; s.strides == nil {
		s.begin(w, client)
	}
	for looked := 0; looked < inspect.Batch && s.class < len(w.byClass); looked++ {
		list := w.byClass[s.class]
		if s.at >= min(len(list), s.Classes[s.class].Count) { // The count ends a survey that spawns would outrun.
			s.class, s.at = s.class+1, 0
			continue
		}
		e := list[s.at]
		looked += len(e.sights) / sightsPerActor
		if s.at += s.strides[s.class]; e.published {
			s.batch = append(s.batch, inspect.Dot{
				ID: e.ID, Class: s.class, X: e.World.Position.X, Y: e.World.Position.Y, Yaw: e.World.Rotation.Yaw,
				Player: e.Player, Seen: client != nil && e.sightOf(client.id) >= 0,
			})
		}
	}
}

func (v *inspector) Actor(id, player uint64) (*inspect.Actor, error) {
	w := (*World)(v)
	var a *inspect.Actor
	var state frame.State
	var fates []Property
	if err := w.between(func() error {
		if e := w.entities[id]; e != nil && e.published && e.shell.Class() != w.env.Game.Director() {
			a, state = e.inspect(), frame.State{Nums: slices.Clone(e.History.Latest()), Body: e.Body()}
			if player != 0 {
				a.Explanation, fates = w.explainTo(player, e)
			}
		}
		return nil
	}); err != nil || a == nil {
		return nil, err
	}
	a.Describe(state)
	for i := range min(len(fates), len(a.Properties)) {
		a.Properties[i].Status, a.Properties[i].Why = string(fates[i].Status), fates[i].Why
	}
	return a, nil
}

func (e *entity) inspect() *inspect.Actor {
	at := e.World.Position
	a := &inspect.Actor{
		ID: e.ID, Class: e.Class.Name, Position: [3]float64{at.X, at.Y, at.Z}, Placed: e.Class.Physical(),
		Owner: e.owner.named(), Parent: e.parent.named(), Replication: inspect.Summarise(e.Class, e.settings), Clients: len(e.sights),
	}
	if radius := e.radius(); e.settings.Replicates && radius < math.MaxFloat32 {
		a.Range = radius
	}
	if e.player != nil {
		a.Player = &inspect.Named{ID: e.player.id, Name: report.Clip(e.player.name)}
	}
	return a
}

func (e *entity) named() *inspect.Named {
	if e == nil {
		return nil
	}
	return &inspect.Named{ID: e.ID, Name: e.Class.Name}
}

func (w *World) explainTo(player uint64, e *entity) (*inspect.Explanation, []Property) {
	client, why := w.clientOf(player)
	if why != nil {
		return &inspect.Explanation{Why: why.Detail}, nil
	}
	x, standing := w.explain(client, e), e.Standing(&client.feed.Viewer)
	out := &inspect.Explanation{Has: x.Has, Arrived: x.Arrived, Why: x.Why, Owned: standing.Owned}
	if x.Has && standing.Autonomous {
		out.Role = actors.AutonomousProxy.String()
	} else if x.Has {
		out.Role = actors.SimulatedProxy.String()
	}
	return out, x.Properties
}
