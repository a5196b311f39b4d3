// Package serve makes a whole server of a game, in one call from its main:
//
//	serve.Main(host.Config{Games: []host.GameType{{Name: "duel", World: world.Config{Game: game}}}})
//
// The server takes players' packets on one UDP port, answers the admin routes of
// [host.Host.Handler] over HTTP or HTTPS, logs JSON, and drains on SIGTERM. By
// default it listens on loopback only, and beyond that it insists on an admin token.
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
	"crypto/tls"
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
func Main(config host.Config) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	switch err := Run(ctx, config, Command{Name: filepath.Base(os.Args[0]), Args: os.Args[1:], Stdout: os.Stdout, Stderr: os.Stderr}); {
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
func Run(ctx context.Context, config host.Config, command Command) error {
	s, err := parse(config, command)
	if err != nil {
		return err
	}
	if s.host.Logger == nil {
		encoding := zap.NewProductionEncoderConfig()
		encoding.EncodeTime, encoding.EncodeDuration = zapcore.RFC3339NanoTimeEncoder, zapcore.StringDurationEncoder
		s.host.Logger = zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.Lock(zapcore.AddSync(command.Stderr)), s.logLevel))
	}
	listener, scheme, err := s.listen()
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }() // The server has closed it, unless it never ran.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s.host.Context = ctx
	if config.Context != nil {
		var cancel context.CancelFunc
		s.host.Context, cancel = context.WithCancel(config.Context)
		defer cancel()
		context.AfterFunc(ctx, cancel)
	}
	h, err := host.New(s.host)
	if _, socket := errors.AsType[net.Error](err); socket {
		return fmt.Errorf("the host cannot start on --udp %s: %w", s.host.UDP, err)
	} else if err != nil {
		return fmt.Errorf("the host cannot start: %w", err)
	}
	server := s.server(h)
	served := make(chan error, 1)
	go func() {
		served <- server.Serve(listener)
		stop() // With no admin routes the host is of no more use.
	}()
	fmt.Fprintf(command.Stdout, "listening on %s://%s (admin) and udp://%s (players)\n", scheme, listener.Addr(), h.Addr())
	<-h.Done()
	last, cancel := context.WithTimeout(context.Background(), lastRequests)
	defer cancel()
	if server.Shutdown(last) != nil {
		_ = server.Close() // Only a profile takes that long.
	}
	if err := <-served; !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("the admin routes failed: %w", err)
	}
	return h.Close()
}

func (s *settings) listen() (_ net.Listener, scheme string, err error) {
	var secure *tls.Config
	if s.tlsCert != "" {
		pair := &keyPair{certFile: s.tlsCert, keyFile: s.tlsKey, log: s.host.Logger}
		if err := pair.load(); err != nil {
			return nil, "", fmt.Errorf("--tls-cert and --tls-key cannot be used: %w; give a PEM certificate and its PEM key", err)
		}
		secure = &tls.Config{GetCertificate: pair.get, MinVersion: tls.VersionTLS12}
	}
	listener, err := net.Listen("tcp", s.http)
	if err != nil {
		return nil, "", fmt.Errorf("--http cannot be used: %w; give a free address of this machine, as host:port", err)
	}
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		if s.adminToken == "" { // A name such as localhost need not mean what it says.
			_ = listener.Close() // The other error says more.
			return nil, "", errNoToken(s.http)
		}
		if secure == nil {
			s.host.Logger.Warn("the admin token and the players' tokens cross the network in the clear; give --tls-cert and --tls-key, unless the network is private")
		}
	}
	if secure != nil {
		return tls.NewListener(listener, secure), "https", nil
	}
	return listener, "http", nil
}

func (s *settings) server(h *host.Host) *http.Server {
	handler := h.Handler(s.adminToken)
	if s.adminToken == "" {
		handler = localOnly(handler)
	}
	errorLog, _ := zap.NewStdLogAt(s.host.Logger, zap.DebugLevel) // The level is valid.
	return &http.Server{
		Handler: handler, ErrorLog: errorLog, MaxHeaderBytes: 16 << 10,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 15 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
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
// machine. Routes with no token would otherwise be open to it.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isLocal(r.Host) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintln(w, `{"reason":"wrong_host","error":"with no admin token the server answers only as localhost or a loopback address; give it --admin-token"}`)
	})
}
