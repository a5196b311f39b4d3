package scenario

import (
	"cmp"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/scenario/probe"
)

// The commands in this file change actors. What the runtime refuses is counted
// as a drop, and is no fault of the script, so its errors are ignored.

// spawning is the options of a spawn.
type spawning struct {
	owner     string
	at        actors.Vec3
	relevancy actors.Relevancy
	dormant   bool
	// values holds those for the probe, and later those that need it to exist.
	values []value
	later  []action
}

func (c *compiler) spawn(args []string) (action, error) {
	p, err := c.path(args[0], withSide)
	if err = cmp.Or(err, c.newName(p.name)); err != nil {
		return nil, err
	}
	o := spawning{owner: "none"}
	for _, word := range args[1:] {
		if err := c.spawnOption(&o, args[0], word); err != nil {
			return nil, err
		}
	}
	return func(r *run) error {
		s := r.side(p.side)
		owner := r.resolveOwner(s, o.owner)
		err := s.do(func(ctx *actors.Context) {
			ref := probe.SpawnProbe(ctx, func(state *probe.Probe) {
				for _, v := range o.values {
					v.assign(s, state)
				}
			}, actors.At(o.at), actors.OwnedBy(owner)).Ref
			s.refs[p.name], s.names[ref] = ref, p.name
		})
		if err == nil && (o.relevancy != actors.RelevancyByDistance || o.dormant) {
			err = s.on(p.name, func(ctx *actors.Context) { _, _ = ctx.SetRelevancy(o.relevancy), ctx.SetDormant(o.dormant) })
		}
		for _, set := range o.later {
			err = cmp.Or(err, set(r))
		}
		return err
	}, nil
}

func (c *compiler) spawnOption(o *spawning, target, word string) (err error) {
	switch key, text, assigns := strings.Cut(word, "="); {
	case word == "dormant":
		o.dormant = true
	case !assigns:
		return unknown("option", word, "use owner=WHO, at=X,Y, relevancy=MODE, dormant or PROP=VALUE")
	case key == "owner":
		o.owner, err = text, c.knownOwner(text)
	case key == "at":
		o.at, err = parsePoint(text)
	case key == "relevancy":
		var ok bool
		if o.relevancy, ok = map[string]actors.Relevancy{"always": actors.RelevancyAlways, "owner_only": actors.RelevancyOwnerOnly, "use_owner": actors.RelevancyUseOwner}[text]; !ok {
			return unknown("relevancy", text, "use always, owner_only or use_owner")
		}
	case strings.Contains(key, ".") || key == "ref" && text != "none": // It may name the new probe itself.
		set, err := c.set([]string{target + "." + key, text})
		o.later = append(o.later, set)
		return err
	default:
		v, err := c.value(path{prop: key}, text)
		o.values = append(o.values, v)
		return err
	}
	return err
}

func (c *compiler) knownOwner(who string) error {
	if who != server && who != "none" && !c.clients[who] && !c.actors[who] {
		return unknown("owner", who, "name a client, an actor, server or none")
	}
	return nil
}

// resolveOwner returns the actor that WHO stands for on a side.
func (r *run) resolveOwner(s *side, who string) actors.Ref {
	switch {
	case who == "none":
		return 0
	case who == server:
		if r.seat == 0 {
			r.match.Do(func(ctx *actors.Context) { r.seat = probe.SpawnSeat(ctx, nil).Ref })
		}
		return r.seat
	case r.clients[who] != nil:
		return r.clients[who].controller
	}
	r.spawned(who)
	return s.ref(who)
}

// onPath returns the action that runs fn in the probe that a word names.
func (c *compiler) onPath(word string, form int, fn func(path, *actors.Context)) (action, error) {
	p, err := c.path(word, form)
	return func(r *run) error {
		r.spawned(p.name)
		return r.side(p.side).on(p.name, func(ctx *actors.Context) { fn(p, ctx) })
	}, err
}

func (c *compiler) destroy(args []string) (action, error) {
	p, err := c.path(args[0], withSide)
	return func(r *run) error {
		r.spawned(p.name)
		s := r.side(p.side)
		_ = s.do(func(ctx *actors.Context) { _ = ctx.Destroy(s.ref(p.name)) })
		return nil
	}, err
}

func (c *compiler) set(args []string) (action, error) {
	p, err := c.path(args[0], withSide|withPart|withProp)
	if err != nil {
		return nil, err
	}
	v, err := c.value(p, joinValue(args[1:]))
	return func(r *run) error {
		if r.spawned(p.name); p.prop == "ref" && v.text != "none" {
			r.spawned(v.text)
		}
		s := r.side(p.side)
		return s.withState(p, func(_ *actors.Context, state proto.Message) { v.assign(s, state) })
	}, err
}

// joinValue lets a list, a map or a point have spaces around its punctuation.
func joinValue(words []string) string {
	text := strings.Join(words, " ")
	for _, mark := range []string{",", ":", "[", "]", "{", "}"} {
		text = strings.NewReplacer(" "+mark+" ", mark, " "+mark, mark, mark+" ", mark).Replace(text)
	}
	return text
}

func (c *compiler) owner(args []string) (action, error) {
	p, err := c.path(args[0], withSide)
	return func(r *run) error {
		r.spawned(p.name)
		s := r.side(p.side)
		owner := r.resolveOwner(s, args[1])
		return s.on(p.name, func(ctx *actors.Context) { _ = ctx.SetOwner(owner) })
	}, cmp.Or(err, c.knownOwner(args[1]))
}

func (c *compiler) possess(args []string) (action, error) {
	return func(r *run) error {
		r.spawned(args[1])
		controller := r.side(args[0]).controller
		if args[0] == server {
			controller = r.resolveOwner(r.server, server)
		}
		return r.server.do(func(ctx *actors.Context) { _ = ctx.Possess(controller, r.server.ref(args[1])) })
	}, cmp.Or(c.knownSide(args[0]), c.knownActor(args[1]))
}

func (c *compiler) move(args []string) (action, error) {
	to, err := parsePoint(joinValue(args[1:]))
	if !c.clients[args[0]] {
		move, unknown := c.onPath(args[0], withSide, func(_ path, ctx *actors.Context) { ctx.SetPosition(to) })
		return move, cmp.Or(unknown, err)
	}
	return func(r *run) error {
		id := r.side(args[0]).player
		return r.server.do(func(ctx *actors.Context) { _ = ctx.SetViewPoint(id, to) })
	}, err
}

func (c *compiler) replicate(args []string) (action, error) {
	on, err := parseSwitch(args[1])
	replicate, unknown := c.onPath(args[0], withSide|withPart, func(p path, ctx *actors.Context) {
		if p.part == 0 {
			_ = ctx.SetReplicates(on)
		} else if part := probe.PartOf(ctx, p.part); part != nil {
			_ = part.SetReplicates(ctx, on)
		}
	})
	return replicate, cmp.Or(unknown, err)
}

func (c *compiler) custom(args []string) (action, error) {
	on, err := parseSwitch(args[1])
	custom, unknown := c.onPath(args[0], withSide, func(_ path, ctx *actors.Context) { _ = probeOf(ctx).SetCustomReplicates(ctx, on) })
	return custom, cmp.Or(unknown, err)
}
