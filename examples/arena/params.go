package arena

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// The bounds of Params.
const (
	mostPerTeam = 32
	mostSeconds = 24 * 60 * 60
)

// CheckParams reports every value that is out of range.
func CheckParams(p *pb.Params) error {
	within := func(name string, value, most float64) error {
		if value >= 0 && value <= most { // NaN fails both.
			return nil
		}
		return fmt.Errorf("the arena's %s is %g; give a number up to %g, or 0 for the default", name, value, most)
	}
	return errors.Join(
		within("team_size", float64(p.GetTeamSize()), mostPerTeam),
		within("round_seconds", p.GetRoundSeconds(), mostSeconds),
		within("countdown_seconds", p.GetCountdownSeconds(), mostSeconds),
		within("patience_seconds", p.GetPatienceSeconds(), mostSeconds),
	)
}

func withDefaults(p *pb.Params) *pb.Params {
	return &pb.Params{
		TeamSize:         p.GetTeamSize(),
		RoundSeconds:     cmp.Or(p.GetRoundSeconds(), 180),
		ScoreLimit:       cmp.Or(p.GetScoreLimit(), 20),
		Rounds:           p.GetRounds(),
		CountdownSeconds: cmp.Or(p.GetCountdownSeconds(), 3),
		PatienceSeconds:  cmp.Or(p.GetPatienceSeconds(), 30),
	}
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
