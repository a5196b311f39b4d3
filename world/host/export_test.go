package host

import (
	"github.com/troupe-net/troupe/internal/drive"
)

func (m *Match) Driver() drive.Driver { return m.driver }
