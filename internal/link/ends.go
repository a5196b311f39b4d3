package link

import (
	"errors"
	"fmt"
	"runtime/debug"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/report"
)

// Lost ends the link because its transport has ended with the given error.
func (l *link) Lost(err error) {
	reason := reasons.Disconnected
	if errors.Is(err, transport.ErrTimeout) {
		reason = reasons.Timeout
	}
	l.fail(report.Because(reason, err.Error()))
	l.told = true
}

// Crashed ends the link because of a panic in the code that runs it.
func (l *link) Crashed(value any) {
	l.report.Log().Error("a connection panicked", zap.String("panic", fmt.Sprint(value)), zap.ByteString("stack", debug.Stack()))
	l.fail(report.Because(reasons.ActorPanicked, "the connection's actor failed"))
}

// Refuse tells a client why it is not admitted, and closes its transport.
func Refuse(conn transport.Conn, why *report.Error) {
	l := link{sender: conn, failure: why}
	l.sayGoodbye()
	conn.Close()
}
