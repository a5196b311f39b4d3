package cell

import (
	"fmt"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
)

// Travel moves the match to a level, after this tick. params may be nil.
func (in *Instance) Travel(name string, params proto.Message) error {
	if err := in.RequireServer("Travel"); err != nil {
		return err
	}
	level := in.env.Game.Level(name)
	switch {
	case level == nil:
		return in.Refuse(reasons.NoLevel, "Travel", fmt.Sprintf("there is no level %.200q", name))
	case params == nil:
	case !level.Mode.Takes(params):
		return in.Refuse(reasons.WrongClass, "Travel", fmt.Sprintf("the game mode of that level lacks spawn_args: %q", proto.MessageName(params)))
	default:
		params = Clone(params)
	}
	in.Effect(Travel{level, params})
	return nil
}

// Place runs a level's function that spawns its actors.
func (in *Instance) Place(place func(*Instance)) {
	x := in.more()
	x.placing, x.open = map[string]uint64{}, true
	place(in)
	x.open = false
}

func (in *Instance) checkKey(class *Class, key string) error {
	refuse := func(reason reasons.Reason, detail string) error {
		return in.env.Report.Refuse(reason, class.Name, "Keyed", detail)
	}
	switch x := in.more(); {
	case !x.open:
		return refuse(reasons.Refused, "only a level's Place function gives keys; spawn this actor there, or without one")
	case len(key) > limits.KeyBytes || !utf8.ValidString(key):
		return refuse(reasons.BadValue, fmt.Sprintf("a key is UTF-8 of at most %d bytes", limits.KeyBytes))
	case x.placing[key] != 0:
		return refuse(reasons.Duplicate, fmt.Sprintf("the level has an actor with the key %q; give this one another", key))
	}
	return nil
}

// Placed returns the actor that the level placed under a key, or 0, and whether
// it has been destroyed.
func (in *Instance) Placed(key string) (id uint64, destroyed bool) {
	if in.extra != nil && in.extra.placing[key] != 0 {
		return in.extra.placing[key], false
	}
	return in.env.Host.Placed(key)
}

// Provenance returns where the actor came from.
func (in *Instance) Provenance() frame.Provenance {
	if in.extra == nil {
		return frame.Provenance{}
	}
	return in.extra.provenance
}

// SetKey tells a new replica under which key its level placed it.
func (in *Instance) SetKey(key string) { in.more().provenance.Key = key }

// LoadLevel asks a client's game instance to load a level. The answer is a
// Loaded effect, now or later.
func (in *Instance) LoadLevel(visit uint64, name string) {
	in.decide(func() error { return in.root.class.code.LoadLevel(in.root.behaviour, in, name) },
		func(in *Instance, err error) { in.Effect(Loaded{visit, err}) })
}
