package scenario

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/worldtest"
)

// run is a scenario while it runs. It is the match's worldtest.T.
type run struct {
	file     string
	line     int
	failures []Failure
	cleanups []func()

	match   *worldtest.Match
	server  *side
	clients map[string]*side
	// connect is nil unless the clients are another program's.
	connect func(name string) (actors.PlayerID, error)
	// seat is the controller with no connection, once it is needed.
	seat  actors.Ref
	split bool
	// rules holds those for clients that have yet to connect.
	rules map[string][]func(*side)
	// cleared holds the drops as of the last clear.
	cleared map[actors.Reason]uint64

	mu      sync.Mutex
	verbose io.Writer
}

// abort ends a run that cannot go on.
type abort struct{}

// Run runs the scenario, and returns its failures. If verbose is not nil, it
// gets the commands, packets and events.
func (s *Scenario) Run(verbose io.Writer) []Failure {
	if len(s.faults) > 0 {
		return s.faults
	}
	r := newRun(s, verbose)
	r.survive(func() {
		r.start(s)
		for _, step := range s.steps {
			r.take(step)
		}
	})
	r.close()
	return r.failures
}

func (r *run) close() {
	r.verbose = nil
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
}

func newRun(s *Scenario, verbose io.Writer) *run {
	r := &run{file: s.file, clients: map[string]*side{}, rules: map[string][]func(*side){}, verbose: verbose}
	r.server = newSide(r, server)
	return r
}

// survive runs fn, which may abort.
func (r *run) survive(fn func()) {
	defer func() {
		if value := recover(); value != nil && value != (abort{}) {
			panic(value)
		}
	}()
	fn()
}

func (r *run) start(s *Scenario) {
	game, err := r.server.game()
	if err != nil {
		r.Fatalf("%v", err)
	}
	config := worldtest.Config{World: world.Config{Game: game}, Logger: zap.NewNop()}
	if r.verbose != nil {
		config.Logger = nil
	}
	r.trace("scenario %s", s.Name)
	r.match = worldtest.New(r, config)
}

func (r *run) take(step step) {
	r.line = step.number
	r.trace("%s:%d: %s", r.file, r.line, strings.Join(step.words, " "))
	if err := step.run(r); err != nil {
		r.Errorf("%v", err)
	}
}

func (r *run) trace(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.verbose != nil {
		fmt.Fprintf(r.verbose, format+"\n", args...)
	}
}

func (r *run) Helper()                         {}
func (r *run) Cleanup(fn func())               { r.cleanups = append(r.cleanups, fn) }
func (r *run) Logf(format string, args ...any) { r.trace("  log: "+format, args...) }

func (r *run) Errorf(format string, args ...any) {
	r.failures = append(r.failures, Failure{r.file, r.line, fmt.Sprintf(format, args...)})
}

func (r *run) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	panic(abort{})
}

// side returns the server or a client that has been connected.
func (r *run) side(name string) *side {
	if name == server {
		return r.server
	}
	if r.clients[name] == nil {
		r.Fatalf(`the client %q is not there yet; put "client %s" before this line`, name, name)
	}
	return r.clients[name]
}

// spawned ends the run if a command comes before its actor's spawn.
func (r *run) spawned(name string) {
	found := r.server.refs[name] != 0
	for _, c := range r.clients {
		found = found || c.refs[name] != 0
	}
	if !found {
		r.Fatalf(`the actor %q is not there yet; put "spawn %s" before this line`, name, name)
	}
}
