package report

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
)

func observed() (*Reporter, *observer.ObservedLogs) {
	core, logs := observer.New(zap.InfoLevel)
	return New(zap.New(core)), logs
}

func TestACaseIsLoggedOnceAmongAllChildrenAndCountedInEach(t *testing.T) {
	parent, logs := observed()
	children := []*Reporter{parent.Child(parent.Log()), parent.Child(parent.Log())}
	var wg sync.WaitGroup
	for _, child := range children {
		wg.Go(func() {
			for range 100 {
				child.Drop(reasons.NotOwner, "Hero", "Fire")
			}
		})
	}
	wg.Wait()
	assert.Equal(t, map[reasons.Reason]uint64{reasons.NotOwner: 200}, parent.Counts())
	assert.Equal(t, map[reasons.Reason]uint64{reasons.NotOwner: 100}, children[0].Counts())
	require.Equal(t, 1, logs.Len())
	assert.Equal(t, map[string]any{"reason": "not_owner", "class": "Hero", "member": "Fire", "fix": fix(reasons.NotOwner)}, logs.All()[0].ContextMap())
}

func TestMistakesAreWarningsAndTheNetworksDoingIsInformation(t *testing.T) {
	r, logs := observed()
	r.Drop(reasons.NoActor, "Hero", "Fire")
	r.Miss(reasons.NoActor, "Hero", "Tracer")
	r.Drop(reasons.Stale, "Hero", "Tracer")
	assert.Equal(t, 1, logs.FilterLevelExact(zap.WarnLevel).Len())
	assert.Equal(t, 2, logs.FilterLevelExact(zap.InfoLevel).Len())
}

func TestEndlessDistinctCasesAreCountedButFillNeitherLogNorMemory(t *testing.T) {
	r, logs := observed()
	for i := range maxLogged + 10 {
		r.Drop(reasons.Unknown, fmt.Sprint(i), "")
	}
	assert.Equal(t, maxLogged, logs.Len())
	assert.Len(t, r.logged, maxLogged)
	assert.EqualValues(t, maxLogged+10, r.Counts()[reasons.Unknown])
}

func TestAnErrorNamesSubjectReasonDetailAndFix(t *testing.T) {
	r, _ := observed()
	err := r.Refuse(reasons.TooLarge, "Hero", "Fire", "it has 2000 bytes")
	assert.ErrorIs(t, err, reasons.TooLarge)
	assert.EqualError(t, err, "Hero.Fire: too_large: it has 2000 bytes; "+fix(reasons.TooLarge))
	assert.EqualError(t, Because(reasons.Left, ""), "left")
}

func TestClipGivesValidTextWithinTheLimitAndLeavesShortTextAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.String().Draw(t, "text"), rapid.IntRange(1, 300).Draw(t, "times"))
		clipped := Clip(text)
		assert.True(t, strings.HasPrefix(text, clipped))
		assert.Greater(t, len(clipped), min(len(text), limits.ReasonBytes)-utf8.UTFMax)
		assert.LessOrEqual(t, len(clipped), limits.ReasonBytes)
		assert.True(t, utf8.ValidString(Clip("\xff"+text)))
	})
}
