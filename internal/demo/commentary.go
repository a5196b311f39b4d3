package demo

import (
	"fmt"
	"strings"
	"sync"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/examples/arena"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// maxNews bounds the lines that wait for the screen. Later ones are left out.
const maxNews = 64

// commentary puts a match into words, and holds them so that no actor waits for
// the screen. It is safe for concurrent use.
type commentary struct {
	mu    sync.Mutex
	lines []string
}

func (c *commentary) say(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.lines) < maxNews {
		c.lines = append(c.lines, fmt.Sprintf(format, args...))
	}
}

// take returns what has been said since the last time.
func (c *commentary) take() (lines []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	lines, c.lines = c.lines, nil
	return lines
}

func (c *commentary) phase(s *pb.Standing) {
	switch s.Phase {
	case pb.Phase_LOBBY:
		c.say("The lobby is open.")
	case pb.Phase_LOADING:
		c.say("Everybody is ready, and travels to round %d.", s.Round)
	case pb.Phase_PLAYING:
		c.say("Round %d begins.", s.Round)
	case pb.Phase_BREAK:
		c.say("Round %d ends: red %d, blue %d.", s.Round, s.RedKills, s.BlueKills)
	}
}

func (c *commentary) kill(k *pb.Kill) {
	verb := "shoots"
	if k.Weapon == pb.Weapon_LAUNCHER {
		verb = "blows up"
	}
	c.say("%s (%s) %s %s (%s).", k.Killer.Nickname, colour(k.Killer.Team), verb, k.Victim.Nickname, colour(k.Victim.Team))
}

func colour(team pb.Team) string { return strings.ToLower(team.String()) }

// scoreboard returns the lines of a match's totals, or none before its first round.
func scoreboard(ctx *actors.Context) []string {
	s := arena.Standing(ctx)
	if s.GetRound() == 0 {
		return nil
	}
	lines := []string{fmt.Sprintf("stopped in round %d; rounds won: red %d, blue %d", s.Round, s.RedWins, s.BlueWins)}
	for _, p := range arena.Profiles(ctx) {
		total := p.GetTotal()
		lines = append(lines, fmt.Sprintf("%-5s %-8s kills %-3d deaths %d", colour(p.GetTeam()), p.GetNickname(), total.GetKills(), total.GetDeaths()))
	}
	return lines
}
