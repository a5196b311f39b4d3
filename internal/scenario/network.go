package scenario

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/scenario/probe"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

// The commands in this file connect clients, run ticks and change links.

const (
	patience = 60 * time.Second
	maxTicks = 10_000_000
)

func (c *compiler) client(args []string) (action, error) {
	name := args[0]
	var view actors.Vec3
	err := c.newName(name)
	if len(args) > 1 && err == nil {
		if point, ok := strings.CutPrefix(args[1], "at="); ok {
			view, err = parsePoint(point)
		} else {
			err = unknown("option", args[1], "use at=X,Y")
		}
	}
	return func(r *run) error {
		if r.clients[name] != nil {
			r.Fatalf("the client %q has been connected; give this one another name", name)
		}
		s := newSide(r, name)
		game, err := s.game()
		if err != nil {
			return err
		}
		s.view, r.clients[name] = view, s
		if r.connect != nil {
			s.player, err = r.connect(name)
			return err
		}
		s.client = r.match.Connect(name, client.Config{Game: game})
		s.player = s.client.ID
		s.client.Link.Split(r.split)
		for _, apply := range r.rules[name] {
			apply(s)
		}
		if r.verbose != nil {
			s.client.Link.Observe(s.tracePacket)
		}
		// A rule may keep the controller from arriving with what shares its packet.
		ruled := len(r.rules[name]) > 0
		if !r.match.Until(patience, func() bool { return s.client.Player().Controller != 0 || ruled && s.controller != 0 }) {
			r.Fatalf("want %s joined, got %v", name, cmp.Or(s.client.Err(), error(reasons.Timeout)))
		}
		return nil
	}, err
}

func (s *side) tracePacket(p worldtest.Packet) {
	words := []string{}
	for _, it := range p.Items {
		switch name := s.name(it.Actor); it.Kind {
		case worldtest.KindCall:
			words = append(words, it.Args.(*probe.Shot).Label)
		case worldtest.KindSpawn:
			words = append(words, "+"+name)
		case worldtest.KindClose:
			words = append(words, "-"+name)
		case worldtest.KindProperty:
			words = append(words, path{name: name, part: it.Key, prop: it.Name}.String())
		case worldtest.KindHandshake:
			words = append(words, "(handshake)")
		default:
			words = append(words, fmt.Sprintf("(%s %s)", it.Kind, name))
		}
	}
	direction := map[bool]string{true: "from", false: "to"}[p.Up]
	s.run.trace("  packet %s %s, %d bytes: %s", direction, s.label, len(p.Data), cmp.Or(strings.Join(words, " "), "(acks)"))
}

func (c *compiler) tick(args []string) (_ action, err error) {
	n := 1
	if len(args) > 0 {
		n, err = parseCount(args[0], maxTicks)
	}
	return func(r *run) error {
		r.match.Tick(n)
		return nil
	}, err
}

func (r *run) settle() error {
	if !r.match.Until(patience, r.match.Settled) {
		r.Fatalf("want the match settled, got calls or state unacknowledged after %d virtual seconds", int(patience.Seconds()))
	}
	return nil
}

func (r *run) splitAll() error {
	r.split = true
	for _, s := range r.clients {
		s.client.Link.Split(true)
	}
	return nil
}

func (c *compiler) rule(delay bool) func([]string) (action, error) {
	return func(args []string) (action, error) {
		if err := c.knownClient(args[0]); err != nil {
			return nil, err
		}
		var filters []func(*side) worldtest.Filter
		for _, word := range args[1:] {
			f, err := c.item(word)
			if err != nil {
				return nil, err
			}
			filters = append(filters, f)
		}
		return func(r *run) error {
			apply := func(s *side) {
				for _, f := range filters {
					if delay {
						s.client.Link.Delay(f(s))
					} else {
						s.client.Link.Lose(f(s))
					}
				}
			}
			if s := r.clients[args[0]]; s != nil {
				apply(s)
			} else {
				r.rules[args[0]] = append(r.rules[args[0]], apply)
			}
			return nil
		}, nil
	}
}

// item returns the filter for an ITEM. It looks names up when a packet is sent.
func (c *compiler) item(word string) (_ func(*side) worldtest.Filter, err error) {
	var match func(*side, worldtest.Item) bool
	switch {
	case word == "up":
		return func(*side) worldtest.Filter { return worldtest.Up }, nil
	case word == "down":
		return func(*side) worldtest.Filter { return worldtest.Down }, nil
	case word[0] == '+' || word[0] == '-':
		kind := map[byte]worldtest.Kind{'+': worldtest.KindSpawn, '-': worldtest.KindClose}[word[0]]
		err = c.knownActor(word[1:])
		match = func(s *side, it worldtest.Item) bool { return it.Kind == kind && s.name(it.Actor) == word[1:] }
	case strings.Contains(word, "."):
		var p path
		p, err = c.path(word, withPart|withProp)
		match = func(s *side, it worldtest.Item) bool {
			return it.Kind == worldtest.KindProperty && it.Name == p.prop && it.Key == p.part && s.name(it.Actor) == p.name
		}
	case c.labels[word]:
		match = func(_ *side, it worldtest.Item) bool {
			return it.Kind == worldtest.KindCall && it.Args.(*probe.Shot).Label == word
		}
	default:
		err = unknown("item", word, "use a call's label, +NAME, -NAME, NAME.PROP, up or down")
	}
	return func(s *side) worldtest.Filter {
		return worldtest.Carrying(func(it worldtest.Item) bool { return match(s, it) })
	}, err
}

func (c *compiler) heal(args []string) (action, error) {
	heal := (*worldtest.Link).Heal
	if len(args) > 0 {
		if heal = (*worldtest.Link).HealReversed; args[0] != "reversed" {
			return nil, unknown("word", args[0], "use reversed, or nothing")
		}
	}
	return func(r *run) error {
		for _, s := range r.clients {
			heal(s.client.Link)
		}
		clear(r.rules)
		return nil
	}, nil
}
