// Package serve makes a whole server of a game, in one call from its main:
//
//	serve.Main(host.Config{Games: []host.GameType{{Name: "duel", World: world.Config{Game: game}}}})
//
// The server takes players' packets on one UDP port, answers the admin routes of
// [host.Host.Handler] over HTTP or HTTPS, logs JSON, and drains on SIGTERM. By
// default it listens on loopback only, and beyond that it insists on an admin token.
// Browsers connect over WebSocket and WebTransport, and [WithPage] serves them the game's page.
// The option cluster.Flags lets it join others.
//
// A setting that has a flag has one name: the field MaxLoad of [host.Config] is the
// flag --max-load and the environment variable TROUPE_MAX_LOAD, and limits.None is
// "none". --help lists them, and docs/hosting.md is the guide.
//
// [Run] is the same server without the signals and the exit. A service that has
// routes and flags of its own uses package host instead.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/internal/hidden"
	"github.com/troupe-net/troupe/world/host"
)

// ErrUsage means that the command line or the environment was wrong, and that
// [Run] has said how.
var ErrUsage = cli.ErrUsage

// Main runs the server and exits: with 0 once it has drained after SIGTERM or an
// interrupt, with 2 for a wrong flag, and else with 1. A second signal ends it at once.
func Main(config host.Config, options ...Option) {
	cli.Main(func(ctx context.Context, args []string, stdout, stderr io.Writer) error {
		return Run(ctx, config, Command{Name: filepath.Base(os.Args[0]), Args: args, Stdout: stdout, Stderr: stderr}, options...)
	})
}

// Command is how a server was started.
type Command struct {
	// Name heads its help, and Args holds its flags.
	Name string
	Args []string
	// Stdout gets its help, or one line with its addresses once it listens. Stderr gets its log.
	// Nil discards.
	Stdout, Stderr io.Writer
}

// Run is [Main] without the signals and the exit. When the context ends, it drains
// and returns. A flag overrides an environment variable, and that the configuration.
// It returns [ErrUsage] for a wrong flag, and [flag.ErrHelp] once it has shown its help.
func Run(ctx context.Context, config host.Config, command Command, options ...Option) error {
	command.Stdout, command.Stderr = cmp.Or(command.Stdout, io.Discard), cmp.Or(command.Stderr, io.Discard)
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
		if s.cluster, err = s.clusterFlags.Join(context.WithoutCancel(ctx), hidden.Get(h)); err != nil {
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
