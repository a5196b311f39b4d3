package link

import (
	"errors"
	"fmt"
	"runtime/debug"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// goodbyes is how many copies of its last packet a link sends.
const goodbyes = 6

// fail ends the link, unless it has ended.
func (l *link) fail(why *report.Error) {
	if l.failure == nil && why != nil {
		l.failure = why
	}
}

// Failure returns why the connection has ended, or nil.
func (l *link) Failure() *report.Error { return l.failure }

// Close ends the connection and tells the peer why, or why it had ended before.
func (l *link) Close(why *report.Error) {
	l.fail(why)
	l.sayGoodbye()
}

// sayGoodbye tells the peer why the link has ended.
func (l *link) sayGoodbye() {
	if l.told {
		return
	}
	l.told = true
	detail := l.failure.Detail
	if l.failure.Class != "" {
		detail = l.failure.Class + "." + l.failure.Member + ": " + detail
	}
	body := marshal(&wirepb.Goodbye{Reason: string(l.failure.Reason), Detail: report.Clip(detail)})
	l.seq++
	l.out.start(l.seq, l.tick)
	data := appendBytes(l.out.finish(), packetGoodbye, body)
	for range goodbyes {
		l.transmit(data)
	}
}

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
