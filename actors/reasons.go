package actors

import "github.com/troupe-net/troupe/actors/reasons"

// Reason names why something was dropped, refused or ended. Package reasons lists them.
type Reason = reasons.Reason
