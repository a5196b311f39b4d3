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
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest/observer"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/wirepb"
)

func observed() (*Reporter, *observer.ObservedLogs) {
	core, logs := observer.New(zap.DebugLevel)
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

func TestTheLevelAndTheAdviceFitTheCase(t *testing.T) {
	const harmless, forgotten = "nothing is broken", "give the class to NewGame"
	known := string((&wirepb.Call{}).ProtoReflect().Descriptor().FullName())
	for name, c := range map[string]struct {
		Error
		level  zapcore.Level
		advice string
	}{
		"a mistake":                  {Error{Reason: reasons.NoActor, Class: "Hero", Member: "Fire"}, zap.WarnLevel, "has ended"},
		"ordinary play":              {Error{Reason: reasons.NoActor, Class: "Hero", Routine: true}, zap.InfoLevel, "has ended"},
		"an overtaken call":          {Error{Reason: reasons.Stale, Class: "Hero", Member: "Tracer"}, zap.DebugLevel, "reliable"},
		"an emulated loss":           {Error{Reason: reasons.Emulated, Class: "Hero", Member: "Tracer"}, zap.DebugLevel, ""},
		"a duplicate packet":         {Error{Reason: reasons.Duplicate, Member: "packet"}, zap.DebugLevel, ""},
		"a second Travel":            {Error{Reason: reasons.Duplicate, Class: "Mode", Member: "Travel"}, zap.InfoLevel, ""},
		"a newer server's field":     {Error{Reason: reasons.Unknown, Class: known, Member: "looter"}, zap.InfoLevel, harmless},
		"a newer server's class":     {Error{Reason: reasons.Unknown, Class: known + "V2"}, zap.InfoLevel, harmless},
		"a class not in the game":    {Error{Reason: reasons.Unknown, Class: known}, zap.WarnLevel, forgotten},
		"a package not in the game":  {Error{Reason: reasons.Unknown, Class: "other.Chest"}, zap.WarnLevel, forgotten},
		"a spawn of a missing class": {Error{Reason: reasons.Unknown, Class: known + "V2", Detail: "missing"}, zap.WarnLevel, forgotten},
		"a call to an older server":  {Error{Reason: reasons.Unknown, Class: known, Member: "Loot", Detail: "none"}, zap.WarnLevel, "is older"},
	} {
		r, logs := observed()
		r.Report(c.Error)
		require.Equal(t, 1, logs.Len(), name)
		assert.Equal(t, c.level, logs.All()[0].Level, name)
		advice, _ := logs.All()[0].ContextMap()["fix"].(string)
		assert.Contains(t, advice, c.advice, name)
	}
}

func TestTheMessageNamesTheEvent(t *testing.T) {
	r, logs := observed()
	r.Drop(reasons.MailboxFull, "Hero", "")
	r.Drop(reasons.MatchFull, "", "")
	assert.Equal(t, "a mailbox is full (logged once)", logs.All()[0].Message)
	assert.Equal(t, "dropped or refused as match_full (logged once)", logs.All()[1].Message)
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
