package netcode

// replayWindow remembers which recent sequence numbers have arrived.
//
// Invariant: for s in (newest-replayWindowSize, newest], the bit of s is set
// if and only if s was marked. Only differences are compared, so nothing
// overflows at the top of the range.
type replayWindow struct {
	newest uint64
	bits   [replayWindowSize / 64]uint64
}

func (w *replayWindow) bit(s uint64) (word *uint64, mask uint64) {
	return &w.bits[s%replayWindowSize/64], 1 << (s % 64)
}

// seen reports whether s has arrived already, or is too old to tell.
func (w *replayWindow) seen(s uint64) bool {
	if s > w.newest {
		return false
	}
	word, mask := w.bit(s)
	return w.newest-s >= replayWindowSize || *word&mask != 0
}

// mark records s, which is authentic and was not seen.
func (w *replayWindow) mark(s uint64) {
	if s > w.newest && s-w.newest >= replayWindowSize {
		*w = replayWindow{newest: s}
	}
	for w.newest < s {
		w.newest++
		word, mask := w.bit(w.newest)
		*word &^= mask
	}
	word, mask := w.bit(s)
	*word |= mask
}
