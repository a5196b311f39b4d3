package cell

import (
	"slices"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// maxTwins bounds the calls that await their twin. The oldest is forgotten first.
const maxTwins = 512

// twin is a call that a step made on its own actor. The step runs on two sides,
// so a side can get the same call from its own step and from the other's.
type twin struct {
	tick, part uint64
	call       *schema.Call
	// own says that this side's step made it.
	own bool
}

// mirrored reports whether the other side's step would send this side the call.
func (in *Instance) mirrored(call *schema.Call) bool {
	if in.OnServer() {
		return call.FromClients()
	}
	return call.To == troupepb.CallOptions_CLIENT || call.To == troupepb.CallOptions_MULTICAST
}

// hasTwin reports whether the same call has run already, from the other step.
// If not, it is remembered.
func (in *Instance) hasTwin(t twin) bool {
	x, other := in.more(), t
	other.own = !t.own
	if i := slices.Index(x.twins, other); i >= 0 {
		x.twins = slices.Delete(x.twins, i, i+1)
		return true
	}
	if in.OnServer() || in.Predicting() {
		x.twins = append(x.twins[max(len(x.twins)+1-maxTwins, 0):], t)
	}
	return false
}

// skipTwin answers whoever awaits the reply of a call that has run already.
func (in *Instance) skipTwin(reply Request) {
	if reply.ID != 0 {
		in.Effect(reply.failure(report.Because(reasons.Duplicate, "the other side's Step made this call first, and gets its reply")))
	}
}

// holdForStep keeps a call of the client's step until the server's step for that
// tick has run, and reports whether it has. A client could otherwise take the
// place of a call that the server makes, with arguments of its own. One that
// awaits a reply goes first, as it is the client that wants the answer.
func (in *Instance) holdForStep(m *mailpb.Call) bool {
	if !m.Stepped || !in.root.class.Predicted || m.Stamp != in.tick || m.Request != 0 {
		return false
	}
	x := in.more()
	x.held = append(x.held, m)
	return true
}

func (in *Instance) takeHeld() {
	for x := in.extra; x != nil && len(x.held) > 0; {
		m := x.held[0]
		x.held = slices.Delete(x.held, 0, 1)
		if in.beat.Add(1); in.doomed != "" {
			in.bounce(m, nil, reasons.NoActor)
		} else {
			in.takeCall(m, nil)
		}
		in.caller = caller{}
	}
}
