package report

import (
	"slices"
	"sync"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/troupe-net/troupe/actors/reasons"
)

// maxEntries bounds a journal. A further case replaces the one that was seen longest ago.
const maxEntries = 100

// Journal keeps the latest cases of one reporter. It is safe for concurrent use.
type Journal struct {
	now func() time.Time

	mu sync.Mutex
	// notes has one for each reason, class and member, the latest last.
	notes []note
}

type note struct {
	Error
	count uint64
	last  time.Time
}

// Entry is the cases of one reason, class and member.
type Entry struct {
	Reason reasons.Reason `json:"reason"`
	Class  string         `json:"class"`
	Member string         `json:"member"`
	Count  uint64         `json:"count"`
	// Ago is the seconds since the latest, of which the rest speaks.
	Ago    float64 `json:"ago"`
	Event  string  `json:"event"`
	Detail string  `json:"detail"`
	Fix    string  `json:"fix"`
	// Routine says that it comes of ordinary play or of any network.
	Routine bool `json:"routine"`
}

// NewJournal returns an empty journal.
func NewJournal(now func() time.Time) *Journal { return &Journal{now: now} }

// Keep notes r's cases in a journal from now on, or with nil in none.
func (r *Reporter) Keep(j *Journal) { r.journal.Store(j) }

func (r *Reporter) note(e *Error) {
	if j := r.journal.Load(); j != nil {
		j.add(*e)
	}
}

func (j *Journal) add(e Error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	n, old := note{e, 1, j.now()}, len(j.notes)-1
	for old >= 0 && (j.notes[old].Reason != e.Reason || j.notes[old].Class != e.Class || j.notes[old].Member != e.Member) {
		old--
	}
	if old >= 0 {
		n.count += j.notes[old].count
		j.notes = slices.Delete(j.notes, old, old+1)
	} else if len(j.notes) == maxEntries {
		j.notes = slices.Delete(j.notes, 0, 1)
	}
	j.notes = append(j.notes, n)
}

// Entries returns the cases, the latest first.
func (j *Journal) Entries() []Entry {
	j.mu.Lock()
	notes, now := slices.Clone(j.notes), j.now()
	j.mu.Unlock()
	entries := make([]Entry, 0, len(notes))
	for _, n := range slices.Backward(notes) {
		entries = append(entries, Entry{
			Reason: n.Reason, Class: Clip(n.Class), Member: Clip(n.Member), Count: n.count, Ago: now.Sub(n.last).Seconds(),
			Event: n.event(), Detail: Clip(n.Detail), Fix: n.advice(), Routine: n.level() < zapcore.WarnLevel,
		})
	}
	return entries
}
