package world

import (
	"cmp"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/report"
)

// level is the present level. The world holds mu to write what actors read of it.
type level struct {
	*cell.Level
	// epoch counts the match's levels from 1. It is 0 until the match opens.
	epoch uint64
	// instance, mode and state may be nil. The first outlasts the level.
	instance, mode, state *entity
	// placed holds the actors with a key, or nil for those in gone, which have been destroyed.
	placed map[string]*entity
	gone   []string

	// next is where the match is to travel, and ending says that this level's actors have been told.
	next   *cell.Travel
	ending bool
	// logouts holds those that came while it was ending.
	logouts []logout
}

// travelling reports whether the level is to end, so that nobody enters it.
func (w *World) travelling() bool { return w.level.next != nil }

// open spawns what a match starts with, and the embedder's actor anew if a
// panic has ended it.
func (w *World) open() {
	if w.director != nil && !w.director.ended || w.ending.why != nil {
		return
	}
	game, first := w.env.Game, w.director == nil
	w.mu.Lock()
	defer w.mu.Unlock()
	if class := game.Instance(); first && class != nil {
		if w.level.instance = w.createVital(class, w.config.Params); w.level.instance != nil {
			w.level.instance.lasting = true
		}
	}
	if first {
		w.beginLevel(game.Level(w.config.Level), nil)
	}
	if w.ending.why != nil {
		return
	}
	w.director = w.create(game.Director())
	if w.director.lasting = true; first {
		w.spawnSteppers()
	}
}

// createVital is create, for an actor without which the match ends. The class may be nil.
func (w *World) createVital(class *cell.Class, args ...proto.Message) *entity {
	if class == nil || w.ending.why != nil {
		return nil
	}
	why := &report.Error{Reason: reasons.ActorPanicked, Class: class.Name}
	if w.population >= w.config.Limits.Actors {
		why.Reason = reasons.TooManyActors
	}
	e := w.create(class, args...)
	if e == nil {
		w.endMatch(why)
	}
	return e
}

// beginLevel spawns a level's game state and game mode. The caller holds mu.
func (w *World) beginLevel(def *cell.Level, params proto.Message) {
	l := &w.level
	*l = level{Level: def, epoch: l.epoch + 1, instance: l.instance}
	l.state = w.createVital(def.State, params, w.config.Params)
	if def.Place == nil {
		l.mode = w.createVital(def.Mode, params, w.config.Params)
	} else if l.mode = w.createVital(cmp.Or(def.Mode, w.env.Game.Director()), params, w.config.Params); l.mode != nil {
		l.placed = map[string]*entity{}
		l.mode.inbox = slices.Insert(l.mode.inbox, 0, mail{header: &w.runMail, run: func(in *cell.Instance) { in.Place(def.Place) }})
	}
}

// travel notes where the match is to go. The first request of a level wins.
func (w *World) travel(by *entity, to cell.Travel) {
	if w.travelling() {
		w.env.Report.Report(report.Error{Reason: reasons.Duplicate, Class: by.Class.Name, Member: "Travel", Detail: "the match is travelling already"})
		return
	}
	w.level.next = &to
}

// depart tells every actor of a level that is to end to run EndPlay.
func (w *World) depart() {
	if !w.travelling() || w.level.ending || w.ending.why != nil {
		return
	}
	w.level.ending = true
	for _, e := range w.inOrder() {
		if !e.lasting {
			w.doom(e, reasons.Travelled)
		}
	}
	// Whoever has only just entered is shown nothing, as its game state is gone before it could be sent.
	for _, p := range w.connected {
		if p.stage == present && !p.seeing {
			p.stage = loading
		}
	}
	w.viewers = slices.DeleteFunc(w.viewers, func(p *player) bool { return p.peer.stage != present })
}

// inOrder returns the actors by id.
func (w *World) inOrder() []*entity {
	return slices.SortedFunc(maps.Values(w.entities), func(a, b *entity) int { return cmp.Compare(a.ID, b.ID) })
}

// arrive starts the next level once nothing is left of the last, and sends
// everybody there. It runs at the start of a tick.
func (w *World) arrive() {
	if !w.level.ending || w.ending.why != nil {
		return
	}
	for _, e := range w.entities {
		if !e.lasting {
			return
		}
	}
	to, logouts := w.level.next, w.level.logouts
	players := w.roll()
	w.mu.Lock()
	for _, e := range w.entities {
		e.cutLoose()
	}
	for _, p := range players {
		p.presence = presence{}
	}
	w.beginLevel(to.Level, to.Params)
	w.mu.Unlock()
	w.warn(w.level.mode)
	for _, l := range logouts {
		w.logOut(l)
	}
	w.viewers, w.asking, w.decided = empty(w.viewers), false, empty(w.decided)
	w.bots = slices.DeleteFunc(players, func(p *player) bool { return !cell.IsBot(p.id) })
	for _, p := range w.connected {
		switch p.stage {
		case asked: // The last level's game mode never answered.
			p.stage, w.queue = queued, append(w.queue, p)
		case loading, present:
			w.announce(p)
		}
	}
}

// noteKey makes a new actor that the level placed known by its key. The caller holds mu.
func (w *World) noteKey(e *entity) {
	if p := e.Provenance; p != nil && p.Key != "" {
		w.level.placed[p.Key] = e
	}
}

// noteGone tells every client that an actor has ended, if the level placed it. The caller holds mu.
func (w *World) noteGone(e *entity) {
	if e.Provenance == nil || e.Provenance.Key == "" {
		return
	}
	l, key := &w.level, e.Provenance.Key
	l.placed[key], l.gone = nil, append(l.gone, key)
	for _, p := range w.connected {
		if p.stage == loading || p.stage == present {
			p.link.Gone(key)
		}
	}
}
