package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/internal/hidden"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/host/internal/rest"
)

// lastRequests is how long requests may still take once the host has closed.
const lastRequests = time.Second

// serve answers requests until finish is called. If a listener fails it calls stop, as
// the host is then of no more use.
func (s *settings) serve(h *host.Host, l *listeners, stop func()) (finish func() error) {
	admin := h.Handler(s.adminToken)
	if s.cluster != nil {
		admin = hidden.Get(h).Handler(s.adminToken, s.cluster)
	}
	if s.adminToken == "" {
		admin = localOnly(admin, "with no admin token the server answers only as localhost or a loopback address, and through no proxy; give it --admin-token")
	}
	if l.web == l.admin {
		return s.answer(l.admin, s.players(h, l, admin), stop)
	}
	finishAdmin, finishWeb := s.answer(l.admin, admin, stop), s.answer(l.web, s.players(h, l, http.NotFoundHandler()), stop)
	return func() error { return errors.Join(finishAdmin(), finishWeb()) }
}

func (s *settings) answer(listener net.Listener, handler http.Handler, stop func()) (finish func() error) {
	server := &http.Server{
		Handler: handler, ErrorLog: log.New(serverLog{s.host.Logger}, "", 0), MaxHeaderBytes: 16 << 10,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 15 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		ConnState: newConnections(maxConnections, s.host.Logger).track,
	}
	served := make(chan error, 1)
	go func() {
		served <- server.Serve(listener)
		stop()
	}()
	return func() error {
		last, cancel := context.WithTimeout(context.Background(), lastRequests)
		defer cancel()
		if server.Shutdown(last) != nil {
			_ = server.Close() // What is left is a profile, a download, or a wait for another node.
		}
		if err := <-served; !errors.Is(err, http.ErrServerClosed) {
			return fmt.Errorf("the routes on %s failed: %w", listener.Addr(), err)
		}
		return nil
	}
}

// serverLog takes what net/http logs, which is the only word of a handler's panic or
// of a listener that cannot accept.
type serverLog struct{ log *zap.Logger }

func (l serverLog) Write(line []byte) (int, error) {
	level := zap.ErrorLevel
	if bytes.HasPrefix(line, []byte("http: TLS handshake error")) { // Any stranger can cause one.
		level = zap.DebugLevel
	}
	l.log.Log(level, "the HTTP server reports a fault", zap.String("error", string(bytes.TrimSpace(line))))
	return len(line), nil
}

// isLocal reports whether a host, with or without a port, can only be this machine.
func isLocal(address string) bool {
	if name, _, err := net.SplitHostPort(address); err == nil {
		address = name
	}
	ip, err := netip.ParseAddr(strings.Trim(address, "[]"))
	return err == nil && ip.IsLoopback() || strings.EqualFold(address, "localhost")
}

// localOnly keeps out a web page whose own name has been made to resolve to this
// machine, and what a proxy passes on. Routes with no token would otherwise be open to them.
func localOnly(next http.Handler, advice string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		proxied := slices.ContainsFunc([]string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip"}, func(name string) bool { return r.Header[name] != nil })
		if isLocal(r.Host) && !proxied {
			next.ServeHTTP(w, r)
			return
		}
		rest.Fail(w, rest.Errorf(http.StatusForbidden, "wrong_host", "%s", advice))
	})
}
