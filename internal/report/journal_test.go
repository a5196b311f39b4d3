package report_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/report"
)

func TestAJournalKeepsTheLatestCasesOfItsReporterAlone(t *testing.T) {
	host := report.New(zap.NewNop())
	match, journal := host.Child(zap.NewNop()), report.NewJournal(time.Now)
	match.Keep(journal)
	for i := range 500 {
		match.Drop(reasons.NotOwner, "Door", fmt.Sprint("Call", i))
		match.Miss(reasons.NoActor, "Door", "Push")
	}
	match.Count(reasons.Timeout)
	_ = match.Refuse(reasons.Refused, "Door", "Open", strings.Repeat("x", 1e4)) // The journal is what counts.
	host.Child(zap.NewNop()).Drop(reasons.Stale, "", "")
	match.Keep(nil)
	match.Drop(reasons.Stale, "", "")

	entries := journal.Entries()
	require.Len(t, entries, 100)
	assert.Len(t, entries[0].Detail, limits.ReasonBytes)
	assert.Equal(t, reasons.Timeout, entries[1].Reason)
	assert.Equal(t, []any{"Push", uint64(500), true}, []any{entries[2].Member, entries[2].Count, entries[2].Routine})
	assert.Equal(t, []any{"Call499", uint64(1), false}, []any{entries[3].Member, entries[3].Count, entries[3].Routine})
}
