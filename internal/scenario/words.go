package scenario

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/troupe-net/troupe/actors"
)

const server = "server"

func usage(form string) error { return fmt.Errorf("write it as %q", form) }

func unknown(kind, word, fix string) error { return fmt.Errorf("unknown %s %q; %s", kind, word, fix) }

// newName checks a name that is being declared.
func (c *compiler) newName(name string) error {
	if name == "" || name == server || name == "none" || strings.ContainsAny(name, ":.=*") || strings.ContainsAny(name[:1], "+-") {
		return fmt.Errorf("%q cannot be a name; avoid server, none, a leading sign and the characters : . = *", name)
	}
	if c.clients[name] && c.actors[name] {
		return fmt.Errorf("%q names both a client and an actor; rename one", name)
	}
	return nil
}

func (c *compiler) knownClient(name string) error {
	if !c.clients[name] {
		return unknown("client", name, `connect it with "client NAME"`)
	}
	return nil
}

func (c *compiler) knownActor(name string) error {
	if !c.actors[name] {
		return unknown("actor", name, `spawn it with "spawn NAME"`)
	}
	return nil
}

func (c *compiler) knownSide(name string) error {
	if name == server {
		return nil
	}
	return c.knownClient(name)
}

// path is [CLIENT:]NAME[.PART][.PROP].
type path struct {
	side, name string
	// part is the component's key, or 0.
	part uint32
	prop string
}

// String returns the path of a property, without its side.
func (p path) String() string {
	return p.name + [...]string{"", ".part1", ".part2"}[p.part] + "." + p.prop
}

// What a path may or must have.
const (
	withSide = 1 << iota
	withPart
	withProp
)

func (c *compiler) path(word string, form int) (p path, err error) {
	p.side = server
	rest := word
	if side, after, ok := strings.Cut(word, ":"); ok {
		if p.side, rest = side, after; form&withSide == 0 {
			return p, fmt.Errorf("%q names a side, which this command does not take; remove %q", word, side+":")
		}
	}
	if err := c.knownSide(p.side); err != nil {
		return p, err
	}
	names := strings.Split(rest, ".")
	if p.name, names = names[0], names[1:]; len(names) > 0 && form&withPart != 0 {
		if p.part = map[string]uint32{"part1": 1, "part2": 2}[names[0]]; p.part != 0 {
			names = names[1:]
		}
	}
	if err := c.knownActor(p.name); err != nil {
		return p, err
	}
	switch {
	case form&withProp == 0 && len(names) == 0:
		return p, nil
	case form&withPart == 0:
		return p, fmt.Errorf("%q is no actor; give its name alone", word)
	case form&withProp == 0 || len(names) > 1:
		return p, unknown("component", names[0], "use part1 or part2")
	case len(names) == 0:
		return p, fmt.Errorf("%q names no property; add one, as in %s.a", word, p.name)
	}
	p.prop = names[0]
	_, err = p.field()
	return p, err
}

func parsePoint(word string) (actors.Vec3, error) {
	first, second, _ := strings.Cut(word, ",")
	x, errX := strconv.ParseFloat(first, 64)
	y, errY := strconv.ParseFloat(second, 64)
	if errX != nil || errY != nil || !(math.Abs(x) < 1e9 && math.Abs(y) < 1e9) {
		return actors.Vec3{}, fmt.Errorf("%q is no point; write two numbers of metres, as in 10,-2.5", word)
	}
	return actors.Vec3{X: x, Y: y}, nil
}

func parseCount(word string, limit int) (int, error) {
	n, err := strconv.Atoi(word)
	if err != nil || n < 0 || n > limit {
		return 0, fmt.Errorf("%q is no count; write a whole number from 0 to %d", word, limit)
	}
	return n, nil
}

func parseSwitch(word string) (bool, error) {
	if word != "on" && word != "off" {
		return false, unknown("word", word, "use on or off")
	}
	return word == "on", nil
}
