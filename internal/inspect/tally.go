package inspect

import (
	"cmp"
	"slices"

	"github.com/troupe-net/troupe/internal/schema"
)

// Traffic is what packets were spent on. The rows of a direction add up to the
// sizes of its packets, without the transport's framing.
type Traffic struct {
	// Seconds is how long the count has run.
	Seconds float64 `json:"seconds"`
	// Rows has the largest first.
	Rows []Row `json:"rows"`
}

// Row is the bits of one thing in one direction.
type Row struct {
	// Up is from clients.
	Up bool `json:"up"`
	// Class is empty for what belongs to the connection.
	Class string `json:"class"`
	// Kind is "property", "call", "input" or "other".
	Kind string `json:"kind"`
	Name string `json:"name"`
	Bits int64  `json:"bits"`
}

// use is what bits are spent on.
type use int32

const (
	property use = iota
	call
	input
	strayCall
	reply
	blockHeader
	arrival
	amendment
	departure
	pieces
	control
	framing
	skipped
)

// account is the key of a row. index is that of a property or a call in the class.
type account struct {
	class *schema.Class
	index int
	use   use
	up    bool
}

// tally counts bits.
type tally map[account]int64

func (t tally) merge(other tally) {
	for a, bits := range other {
		t[a] += bits
	}
}

func (t tally) rows() []Row {
	rows := make([]Row, 0, len(t))
	for a, bits := range t {
		if bits != 0 {
			rows = append(rows, a.row(bits))
		}
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.Bits, a.Bits), cmp.Compare(a.Class, b.Class), cmp.Compare(a.Name, b.Name))
	})
	return rows
}

func (a account) row(bits int64) Row {
	r := Row{Up: a.up, Kind: "other", Bits: bits}
	if a.class != nil {
		r.Class = a.class.Name
	}
	switch a.use {
	case property:
		r.Kind, r.Name = "property", a.class.Fields[a.index].Name
	case call:
		r.Kind, r.Name = "call", a.class.Calls[a.index].Name
	case input:
		r.Kind, r.Name = "input", "input"
	default:
		r.Name = [...]string{
			strayCall:   "calls with no target",
			reply:       "replies",
			blockHeader: "update headers",
			arrival:     "arrivals",
			amendment:   "changes of owner or components",
			departure:   "departures",
			pieces:      "resent or unfinished pieces",
			control:     "handshake and levels",
			framing:     "packet headers and acknowledgements",
			skipped:     "not decoded",
		}[a.use]
	}
	return r
}
