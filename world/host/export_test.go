package host

import (
	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/drive"
)

func (m *Match) Driver() drive.Driver { return m.driver }

func (m *Match) Drops() map[actors.Reason]uint64 { return m.world().Drops() }

func (m *Match) On(actor actors.Ref, fn func(*actors.Context)) error { return m.world().On(actor, fn) }
