package netcode

import (
	"net/netip"
	"time"
)

// history ties each token to the first address that presents it, and lets it
// connect once.
//
// Invariant: a token that was claimed is in uses, or expires at or before
// forgotten. So it cannot be used again even if the clock is set back.
type history struct {
	uses      map[tokenID]tokenUse
	limit     int
	forgotten uint64 // In Unix seconds.
	nextSweep time.Time
}

type tokenUse struct {
	from    netip.AddrPort
	expires uint64
	spent   bool
}

func unixSeconds(t time.Time) uint64 { return uint64(max(t.Unix(), 0)) }

func (h *history) expired(now time.Time, expires uint64) bool {
	return expires <= max(unixSeconds(now), h.forgotten)
}

// reused reports whether the token has connected, or belongs to another address.
func (h *history) reused(id tokenID, from netip.AddrPort) bool {
	use, ok := h.uses[id]
	return ok && (use.spent || use.from != from)
}

// spent reports whether the token has connected.
func (h *history) spent(id tokenID) bool { return h.uses[id].spent }

// claim records a token that is not reused, unless the history is full.
func (h *history) claim(id tokenID, from netip.AddrPort, expires uint64) bool {
	if _, ok := h.uses[id]; !ok && len(h.uses) >= h.limit {
		return false
	}
	h.uses[id] = tokenUse{from: from, expires: expires}
	return true
}

// spend records that a claimed token has connected.
func (h *history) spend(id tokenID) {
	if use, ok := h.uses[id]; ok {
		use.spent = true
		h.uses[id] = use
	}
}

// sweep forgets expired tokens.
func (h *history) sweep(now time.Time) {
	if now.Before(h.nextSweep) {
		return
	}
	h.nextSweep = now.Add(historySweepInterval)
	seconds := unixSeconds(now)
	for id, use := range h.uses {
		if use.expires <= seconds {
			h.forgotten = max(h.forgotten, use.expires)
			delete(h.uses, id)
		}
	}
}
