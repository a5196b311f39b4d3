package soak

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/bench/internal/soakgame"
	"github.com/troupe-net/troupe/world"
)

func TestTheDefaultPaceMakesTenThousandMatchesInTwentyMinutes(t *testing.T) {
	require.NoError(t, Defaults().Validate())
	assert.GreaterOrEqual(t, Defaults().matches(20*time.Minute), 10_000)
}

func TestTheLedgerWantsOneOutcomeForEachMatch(t *testing.T) {
	l, ended := newLedger(), world.Outcome{Reason: reasons.MatchEnded}
	for _, id := range []string{"once", "once", "twice", "never", "wrongly"} {
		l.expect(id, reasons.MatchEnded)
	}
	l.settle("once", ended)
	l.settle("twice", ended)
	require.Empty(t, l.faults)
	l.settle("twice", ended)
	l.settle("wrongly", world.Outcome{Reason: reasons.MatchStalled, Text: "too slow"})
	l.onJoin(t.Context(), nil, actors.Player{})

	tally := l.close()
	assert.Equal(t, []int{4, 1, 1}, []int{tally.Matches, tally.OutcomesMissing, tally.OutcomesDoubled})
	assert.EqualError(t, errors.Join(l.faults...), `match twice had a second outcome, match_ended
match wrongly should have ended as match_ended, and ended as match_stalled: too slow
1 of 4 matches had no outcome
the host told of 1 joins and 0 leaves`)
}

func TestOnlyAPlannedPanicIsLetPass(t *testing.T) {
	s := &soak{ledger: newLedger()}
	require.NoError(t, s.open())
	defer func() { assert.NoError(t, s.host.Close()) }()
	m, err := s.host.Create(batchedGame, planOf(0).options)
	require.NoError(t, err)
	for _, value := range []string{soakgame.Panic, "a surprise"} {
		require.Error(t, m.Do(func(*actors.Context) { panic(value) }))
	}
	require.Eventually(t, func() (found bool) {
		s.ledger.count(func(*Tally) { found = len(s.ledger.faults) > 0 })
		return found
	}, settleLimit, pollTime)
	s.ledger.count(func(*Tally) { assert.ErrorContains(t, s.ledger.faults[0], "a surprise") })
}

func TestGrowthPastAnAllowanceFails(t *testing.T) {
	roundOf := func(heapKiB, longKiB int64, goroutines int) round {
		return round{tally: Tally{Clients: 1}, idle: reading{heapKiB << 10, goroutines}, long: []held{{"in one level", 9, longKiB << 10}}}
	}
	judged := func(after round, faults ...error) Result {
		r := summarise(Defaults(), roundOf(5000, 300, 6), after)
		r.judge(faults)
		return r
	}
	good := judged(roundOf(5000+hostAllowanceKiB, 300+longAllowanceKiB, 6))
	assert.NoError(t, good.Err())
	assert.Regexp(t, `Goroutines when idle +6 before, 6 after`, good.String())
	assert.Regexp(t, `Passed +true`, good.String())

	assert.ErrorContains(t, judged(roundOf(5001+hostAllowanceKiB, 300, 6)).Err(), "the idle host's live heap in KiB grew from 5000")
	assert.ErrorContains(t, judged(roundOf(5000, 301+longAllowanceKiB, 6)).Err(), "the long match in one level grew from 300")
	assert.ErrorContains(t, judged(roundOf(5000, 300, 7)).Err(), "goroutines grew from 6 to 7")
	assert.EqualError(t, judged(roundOf(5000, 300, 6), errors.New("no outcome")).Err(), "no outcome")
	assert.ErrorContains(t, judged(round{}).Err(), "no client logged in")
}
