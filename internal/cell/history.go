package cell

import "github.com/troupe-net/troupe/internal/schema"

// history says how new the values of a replica's part are. Blocks can overtake
// an amendment, which then must not put an older value over a newer one.
type history struct {
	// carried is the fields of the newest block that had the part, and carriedAt its tick.
	carried   schema.Mask
	carriedAt uint64
	// revealedAt holds the tick of the last amendment that had a field.
	revealedAt map[int]uint64
	// hiddenAt holds, for each field that a block has hidden, the tick of the value that it had.
	hiddenAt map[int]uint64
}

// note takes the fields of a block, or of an amendment.
func (h *history) note(fields schema.Mask, tick uint64, amendment bool) {
	if !amendment {
		h.carried, h.carriedAt = fields, tick
		return
	}
	for i := fields.Next(0); i >= 0; i = fields.Next(i + 1) {
		if h.revealedAt == nil {
			h.revealedAt = map[int]uint64{}
		}
		h.revealedAt[i] = tick
	}
}

// hide is called before note, for each field that a block no longer has.
func (h *history) hide(field int) {
	tick := max(h.hiddenAt[field], h.revealedAt[field])
	if h.carried.Has(field) {
		tick = max(tick, h.carriedAt)
	}
	if h.hiddenAt == nil {
		h.hiddenAt = map[int]uint64{}
	}
	h.hiddenAt[field] = tick
}
