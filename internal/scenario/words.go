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

// compiler turns one scenario's lines into steps. It knows every name that the
// scenario declares, because a rule may name what is spawned later.
type compiler struct {
	clients, actors, labels map[string]bool
}

func (s *Scenario) compile(lines []line) {
	c := compiler{map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, l := range lines {
		switch w := l.words; {
		case w[0] == "client" && len(w) > 1:
			c.clients[w[1]] = true
		case w[0] == "spawn" && len(w) > 1:
			c.actors[w[1][strings.Index(w[1], ":")+1:]] = true
		case w[0] == "call" && len(w) > 2:
			c.labels[w[2]] = true
		}
	}
	for _, l := range lines {
		if run, err := c.command(l.words[0], l.words[1:]); err != nil {
			s.fault(l, err)
		} else {
			s.steps = append(s.steps, step{l, run})
		}
	}
}

type action = func(*run) error

func (c *compiler) command(verb string, args []string) (action, error) {
	const many = math.MaxInt
	commands := []struct {
		form     string
		min, max int
		compile  func([]string) (action, error)
	}{
		{"client NAME [at=X,Y]", 1, 2, c.client},
		{"spawn [CLIENT:]NAME [OPTION...]", 1, many, c.spawn},
		{"destroy [CLIENT:]NAME", 1, 1, c.destroy},
		{"set [CLIENT:]NAME[.PART].PROP VALUE", 2, many, c.set},
		{"owner NAME WHO", 2, 2, c.owner},
		{"possess CLIENT NAME", 2, 2, c.possess},
		{"move NAME|CLIENT X,Y", 2, 3, c.move},
		{"replicate [CLIENT:]NAME[.PART] on|off", 2, 2, c.replicate},
		{"custom NAME on|off", 2, 2, c.custom},
		{"call [CLIENT:]NAME[.PART] LABEL TO [FLAG...]", 3, many, c.call},
		{"tick [N]", 0, 1, c.tick},
		{"settle", 0, 0, always((*run).settle)},
		{"split", 0, 0, always((*run).splitAll)},
		{"lose CLIENT ITEM...", 2, many, c.rule(false)},
		{"delay CLIENT ITEM...", 2, many, c.rule(true)},
		{"heal [reversed]", 0, 1, c.heal},
		{"clear", 0, 0, always((*run).clear)},
		{"expect WHO [EVENT...]", 1, many, c.expect},
		{"check WHO NAME[.PART].PROP VALUE, check WHO NAME STATE, or check CLIENT connected|closed REASON", 2, many, c.check},
		{"dropped REASON", 1, 1, c.dropped},
	}
	verbs := []string{"scenario"}
	for _, command := range commands {
		name, _, _ := strings.Cut(command.form, " ")
		if verbs = append(verbs, name); name != verb {
			continue
		}
		if len(args) < command.min || len(args) > command.max {
			return nil, usage(command.form)
		}
		return command.compile(args)
	}
	return nil, unknown("command", verb, "use one of "+strings.Join(verbs, ", "))
}

func always(a action) func([]string) (action, error) {
	return func([]string) (action, error) { return a, nil }
}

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
