package drive

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/report"
)

// Party is who is behind a connection.
type Party struct {
	// Names holds the players, by seat.
	Names     []string
	Spectator bool
	Data      proto.Message
}

// Option is what a world.JoinOption is made of.
type Option struct{ apply func(*Party) }

// NewOption returns the option that runs apply.
func NewOption(apply func(*Party)) Option { return Option{apply} }

// NewParty applies the options of a join, of which zero ones change nothing.
func NewParty[O ~struct{ apply func(*Party) }](name string, options []O) (Party, *report.Error) {
	p := Party{Names: []string{name}}
	for _, o := range options {
		if apply := Option(o).apply; apply != nil {
			apply(&p)
		}
	}
	if len(p.Names) > limits.Seats {
		return p, report.Because(reasons.Refused, fmt.Sprintf("the connection has %d players; give it at most %d", len(p.Names), limits.Seats))
	}
	for i, name := range p.Names {
		if name != "" && slices.Contains(p.Names[:i], name) {
			return p, report.Because(reasons.Refused, fmt.Sprintf("two players of the connection are named %.200q; give each its own name", name))
		}
	}
	return p, nil
}
