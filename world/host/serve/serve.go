// Package serve makes a whole server of a game, in one call from its main:
//
//	serve.Main(host.Config{Games: []host.GameType{{Name: "duel", World: world.Config{Game: game}}}})
//
// The server takes players' packets on one UDP port, answers the admin routes of
// [host.Host.Handler] over HTTP or HTTPS, logs JSON, and drains on SIGTERM. By
// default it listens on loopback only, and beyond that it insists on an admin token.
// Browsers connect over WebSocket and WebTransport, and [WithPage] serves them the game's page.
// [WithCluster] lets it join others.
//
// A setting has one name: the field MaxLoad of [host.Config] is the flag --max-load
// and the environment variable TROUPE_MAX_LOAD, and limits.None is "none". --help
// lists them, and docs/hosting.md is the guide.
//
// [Run] is the same server without the signals and the exit. A service that has
// routes and flags of its own uses package host instead.
package serve

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/troupe-net/troupe/world/host"
)

// lastRequests is how long requests may still take once the host has closed.
const lastRequests = time.Second

// ErrUsage means that the command line or the environment was wrong, and that
// [Run] has said how.
var ErrUsage = errors.New("usage")

// Main runs the server and exits: with 0 once it has drained after SIGTERM or an
// interrupt, with 2 for a wrong flag, and else with 1. A second signal ends it at once.
func Main(config host.Config, options ...Option) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	switch err := Run(ctx, config, Command{Name: filepath.Base(os.Args[0]), Args: os.Args[1:], Stdout: os.Stdout, Stderr: os.Stderr}, options...); {
	case err == nil, errors.Is(err, flag.ErrHelp):
		os.Exit(0)
	case errors.Is(err, ErrUsage):
		os.Exit(2)
	default:
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// Command is how a server was started.
type Command struct {
	// Name heads its help, and Args holds its flags.
	Name string
	Args []string
	// Stdout gets one line with its addresses once it listens, and Stderr its help and its log.
	Stdout, Stderr io.Writer
}

// Run is [Main] without the signals and the exit. When the context ends, it drains
// and returns. A flag overrides an environment variable, and that the configuration.
func Run(ctx context.Context, config host.Config, command Command, options ...Option) error {
	s, err := parse(config, command, options...)
	if err != nil {
		return err
	}
	if s.host.Logger == nil {
		encoding := zap.NewProductionEncoderConfig()
		encoding.EncodeTime, encoding.EncodeDuration = zapcore.RFC3339NanoTimeEncoder, zapcore.StringDurationEncoder
		s.host.Logger = zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.Lock(zapcore.AddSync(command.Stderr)), s.logLevel))
	}
	l, err := s.listen()
	if err != nil {
		return err
	}
	defer l.close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s.host.Context = ctx
	if config.Context != nil {
		var cancel context.CancelFunc
		s.host.Context, cancel = context.WithCancel(config.Context)
		defer cancel()
		context.AfterFunc(ctx, cancel)
	}
	config = s.browserConfig(l)
	s.webTransport = config.WebTransport
	h, err := host.New(config)
	if _, socket := errors.AsType[net.Error](err); socket && strings.HasPrefix(err.Error(), "webtransport:") {
		return fmt.Errorf("the host cannot start on --webtransport %s: %w; give another UDP address, or none", config.WebTransport, err)
	} else if socket {
		return fmt.Errorf("the host cannot start on --udp %s: %w", config.UDP, err)
	} else if err != nil {
		return fmt.Errorf("the host cannot start: %w", err)
	}
	if s.clusterFlags != nil {
		if s.cluster, err = s.clusterFlags.Join(context.WithoutCancel(ctx), h.Member()); err != nil {
			return errors.Join(err, h.Close())
		}
		defer s.leave() // Only after the drain, so that its players can reconnect through any node.
	}
	finish := s.serve(h, l, stop)
	if err := s.announce(h, l, command.Stdout); err != nil {
		return errors.Join(err, h.Close(), finish())
	}
	<-h.Done()
	return errors.Join(finish(), h.Close())
}

func (s *settings) leave() {
	if s.cluster == nil {
		return
	}
	if err := s.cluster.Close(); err != nil {
		s.host.Logger.Warn("the node has left its cluster without telling etcd", zap.Error(err))
	}
}

func (s *settings) announce(h *host.Host, l *listeners, stdout io.Writer) error {
	if s.onListen != nil {
		return s.onListen(h, l.urls)
	}
	var web string
	if s.page.Files != nil || s.web != "" {
		web = ", and " + l.urls.Web + " (browsers)"
	}
	fmt.Fprintf(stdout, "listening on %s://%s (admin) and udp://%s (players)%s\n", l.scheme(), l.admin.Addr(), h.Addr(), web)
	return nil
}

// serve answers requests until finish is called. If a listener fails it calls stop, as
// the host is then of no more use.
func (s *settings) serve(h *host.Host, l *listeners, stop func()) (finish func() error) {
	admin := h.Handler(s.adminToken)
	if s.cluster != nil {
		admin = h.Member().Handler(s.adminToken, s.cluster)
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
	errorLog, _ := zap.NewStdLogAt(s.host.Logger, zap.DebugLevel) // The level is valid.
	server := &http.Server{
		Handler: handler, ErrorLog: errorLog, MaxHeaderBytes: 16 << 10,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 15 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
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
			_ = server.Close() // Only a profile takes that long.
		}
		if err := <-served; !errors.Is(err, http.ErrServerClosed) {
			return fmt.Errorf("the routes on %s failed: %w", listener.Addr(), err)
		}
		return nil
	}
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
		refuse(w, http.StatusForbidden, "wrong_host", advice)
	})
}
