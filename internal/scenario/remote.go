package scenario

import (
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/scenario/probe"
	"github.com/troupe-net/troupe/internal/wirepb"
	"github.com/troupe-net/troupe/world/worldtest"
)

// Remote is the server of a scenario whose clients and network are another
// program's. That program reads the script too, and hands over the lines that
// concern the server.
type Remote struct {
	run   *run
	steps []step
}

// Serve starts the scenario's match. connect is called for each line "client NAME".
func (s *Scenario) Serve(connect func(name string) (actors.PlayerID, error)) (*Remote, error) {
	r := newRun(s, nil)
	r.connect, r.failures = connect, s.faults
	x := &Remote{r, s.steps}
	return x, x.try(func() { r.start(s) })
}

func (x *Remote) try(fn func()) (err error) {
	x.run.survive(fn)
	for _, f := range x.run.failures {
		err = errors.Join(err, errors.New(f.String()))
	}
	x.run.failures = nil
	return err
}

// Match returns the match, which has none of its own clients.
func (x *Remote) Match() *worldtest.Match { return x.run.match }

// Close ends the match.
func (x *Remote) Close() { x.run.close() }

// Run runs the line with the given number.
func (x *Remote) Run(line int) error {
	i := slices.IndexFunc(x.steps, func(s step) bool { return s.number == line })
	if i < 0 {
		return fmt.Errorf("line %d is no command of this scenario", line)
	}
	return x.try(func() { x.run.take(x.steps[i]) })
}

// Refs returns the server's actors by their names in the script.
func (x *Remote) Refs() map[string]actors.Ref { return x.run.server.refs }

// Items returns what a packet carries, as the commands lose and delay name it.
func (x *Remote) Items(cargo []link.Cargo) (items []string) {
	for _, c := range cargo {
		var shot probe.Shot
		switch name := x.run.server.name(actors.Ref(c.Actor)); {
		case c.Kind == wirepb.Kind_CALL && proto.Unmarshal(c.Args, &shot) == nil:
			items = append(items, shot.Label)
		case c.Kind == wirepb.Kind_OPEN:
			items = append(items, "+"+name)
		case c.Kind == wirepb.Kind_CLOSE:
			items = append(items, "-"+name)
		case c.Field != nil:
			items = append(items, path{name: name, part: c.Key, prop: c.Field.Name}.String())
		}
	}
	return items
}
