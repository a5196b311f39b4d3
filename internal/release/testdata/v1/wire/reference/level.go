package reference

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/troupe-net/troupe/internal/wirepb"
)

// level is what the two ends know of the present level.
type level struct {
	// announced is the last Enter, and keys those that have come since. entered
	// says that they were enough.
	announced *wirepb.Enter
	keys      []string
	entered   bool
	loaded    uint64
	// first is the last of the channels that begin before all others. held is what
	// waits for them while gated.
	first uint64
	gated bool
	held  []meaning
}

// meaning is something that a game learns. Of those that were held, lower ranks
// come first: a level has 0, and a first opening the number of its channel.
type meaning struct {
	rank uint64
	text string
}

const unranked = math.MaxUint64

// rank gives a rank to the present packet's meanings, from an index on.
func (d *Decoder) rank(from int, rank uint64) {
	for i := from; i < len(d.learned); i++ {
		d.learned[i].rank = rank
	}
}

func (d *Decoder) enter(m *wirepb.Enter) {
	l := &d.level
	need(m.Epoch > l.announced.GetEpoch() && len(m.Level) <= 128, "level %d is out of turn, or has too long a name", m.Epoch)
	need(l.announced == nil || len(d.bySerial) == 0, "a channel is open during a travel")
	need(m.Load || m.Epoch == 1 && m.Level == "", "level %q is not to be loaded", m.Level)
	d.note("enter: epoch %d gone %d%s", m.Epoch, m.Gone, when(m.Load, " load"))
	l.announced, l.keys, l.entered = m, nil, false
	d.gone(nil)
}

func (d *Decoder) gone(keys []string) {
	l := &d.level
	need(l.announced != nil && !slices.ContainsFunc(keys, func(key string) bool { return len(key) > 128 }), "keys have no level, or are too long")
	if l.entered {
		d.mean("%q are gone", keys)
	} else if l.keys = append(l.keys, keys...); uint64(len(l.keys)) >= l.announced.Gone {
		l.entered = true
		d.mean("the client enters level %d %q%s%s", l.announced.Epoch, l.announced.Level,
			when(l.keys != nil, fmt.Sprintf(" without %q", l.keys)), when(l.announced.Load, ", and is to load it"))
		d.rank(len(d.learned)-1, 0)
	}
}

func (d *Decoder) loaded(epoch uint64) {
	l := &d.level
	need(l.loaded < epoch && epoch <= l.announced.GetEpoch(), "level %d is loaded out of turn", epoch)
	l.loaded = epoch
	d.mean("the client has loaded level %d", epoch)
}

// place takes an opening's place in its level. Its meanings start at an index.
func (d *Decoder) place(channel uint64, open *wirepb.Open, from int) {
	l := &d.level
	need(!l.announced.GetLoad() || l.loaded == l.announced.Epoch, "channel %d opens before its level is loaded", channel)
	need(open.First <= channel+16 && len(open.Key) <= 128, "channel %d has too high a first, or too long a key", channel)
	if open.First != 0 {
		d.note("channel %d has first %d", channel, open.First)
	}
	if open.First > l.first {
		l.first, l.gated = open.First, true
	}
	if channel <= l.first {
		d.rank(from, channel)
	}
}

// meanings returns what the receiver's game is given after a packet.
func (d *Decoder) meanings(up bool) (texts []string) {
	l, given := &d.level, d.learned
	if !up && l.gated {
		l.held = append(l.held, given...)
		if l.gated = !l.entered || !d.openedUpTo(l.first); l.gated {
			return nil
		}
		given, l.held = l.held, nil
		slices.SortStableFunc(given, func(a, b meaning) int { return cmp.Compare(a.rank, b.rank) })
	}
	for _, m := range given {
		texts = append(texts, m.text)
	}
	return texts
}

func (d *Decoder) openedUpTo(last uint64) bool {
	for channel := uint64(1); channel <= last; channel++ {
		if _, opened := d.actors[channel]; !opened {
			return false
		}
	}
	return true
}
