package main

import (
	"fmt"
	"os"
	"slices"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/scenario"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/worldtest"
)

// server is the present match. It is that match's worldtest.T.
type server struct {
	match *worldtest.Match
	game  *actors.Game
	// script is nil unless a scenario runs, and workshop unless that game does.
	script   *scenario.Remote
	workshop *workshop
	conns    map[string]*conn
	split    bool
	cleanups []func()
}

func (s *server) Helper()                           {}
func (s *server) Logf(string, ...any)               {}
func (s *server) Cleanup(fn func())                 { s.cleanups = append(s.cleanups, fn) }
func (s *server) Errorf(format string, args ...any) { s.Fatalf(format, args...) }
func (s *server) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func (s *server) handle(r *request) (any, error) {
	switch r.Op {
	case "start":
		return nil, s.start(r)
	case "connect":
		return s.connect(r.Name, world.WithGuests(r.Guests...))
	case "tick":
		return s.tick(r.Up), nil
	case "timeout":
		s.conns[r.Name].arrive(nil, s.match.Now(), transport.ErrTimeout)
	case "split":
		s.split = true
		for _, c := range s.conns {
			c.locked(func() { c.split = true })
		}
	case "line":
		err := s.script.Run(r.N)
		return s.script.Refs(), err
	case "blob":
		return scenario.Blob(r.N), nil
	case "drops":
		return s.match.Drops(), nil
	case "differences":
		return s.differences(s.conns[r.Name].player, r.Copies)
	case "record":
		return s.record(r), nil
	default:
		return s.act(r)
	}
	return nil, nil
}

// start ends the last match, and starts that of a scenario or a game.
func (s *server) start(r *request) error {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
	if *s = (server{conns: map[string]*conn{}}); r.File != "" {
		return s.startScenario(r.File, r.Name)
	}
	config, err := s.configure(r)
	if err == nil {
		s.game, s.match = config.Game, worldtest.New(s, worldtest.Config{World: config, Seed: uint64(r.N), Logger: zap.NewNop()})
	}
	return err
}

func (s *server) startScenario(file, name string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	for _, script := range scenario.Parse(file, text) {
		if script.Name == name {
			s.script, err = script.Serve(func(name string) (actors.PlayerID, error) { return s.connect(name) })
			s.match, s.cleanups = s.script.Match(), []func(){s.script.Close}
			return err
		}
	}
	return fmt.Errorf("%s has no scenario %q", file, name)
}

// connect makes a client's next connection. What is sent on its last one is lost.
func (s *server) connect(name string, options ...world.JoinOption) (id actors.PlayerID, err error) {
	c := &conn{split: s.split}
	s.conns[name] = c
	c.player, err = s.match.World.Connect(c, name, options...)
	return c.player, err
}

// ticked is what a tick has brought.
type ticked struct {
	Tick    uint64              `json:"tick"`
	Settled bool                `json:"settled"`
	Links   map[string]linkNews `json:"links"`
}

type linkNews struct {
	Down    []sent `json:"down"`
	Goodbye string `json:"goodbye"`
	Closed  bool   `json:"closed"`
}

func (s *server) tick(up map[string][][]byte) ticked {
	for name, packets := range up {
		s.conns[name].arrive(packets, s.match.Now(), nil)
	}
	s.match.Tick(1)
	t := ticked{s.match.LastTick(), s.match.Settled(), map[string]linkNews{}}
	for name, c := range s.conns {
		c.locked(func() {
			for i := 0; s.script != nil && i < len(c.sent); i++ {
				c.sent[i].Items = s.script.Items(c.sent[i].cargo)
			}
			t.Links[name], c.sent = linkNews{c.sent, c.goodbye, c.err != nil}, nil
		})
	}
	return t
}
