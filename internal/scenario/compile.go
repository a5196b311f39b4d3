package scenario

import (
	"math"
	"strings"
)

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
		{checkForms, 2, many, c.check},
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
