package cluster

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/troupe-net/troupe/internal/fleet"
)

// root is the prefix of all of a cluster's keys.
func (c *Config) root() string { return "/troupe/" + c.Name }

// etcd returns the configuration of a client whose calls all have a deadline, also
// those that a library makes with none.
func (c *Config) etcd(log *zap.Logger) clientv3.Config {
	config := clientv3.Config{
		Logger: zap.NewNop(), DialTimeout: etcdPatience, DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: etcdPatience, MaxUnaryRetries: 20,
		DialOptions: []grpc.DialOption{grpc.WithChainUnaryInterceptor(impatient), grpc.WithConnectParams(reconnecting()), grpc.WithNoProxy()},
	}
	for _, url := range c.Etcd {
		config.Endpoints = append(config.Endpoints, strings.TrimSuffix(url, "/"))
	}
	if strings.HasPrefix(c.Etcd[0], "https:") {
		config.TLS = c.EtcdTLS
	}
	if log.Core().Enabled(zap.DebugLevel) { // It warns of each call that fails.
		config.Logger = log.Named("etcd")
	}
	return config
}

// reconnecting tries every second, where gRPC would wait up to two minutes after an outage.
func reconnecting() grpc.ConnectParams {
	return grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: retryPause, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second}, MinConnectTimeout: callPatience}
}

// impatient also has a member that is cut off from its leader refuse the call, where it
// would hold it. Such a call was not carried out, and the next try goes to the next member.
func impatient(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	limited, cancel := context.WithTimeout(clientv3.WithRequireLeader(ctx), etcdPatience)
	defer cancel()
	err := invoke(limited, method, request, reply, conn, options...)
	for errors.Is(rpctypes.Error(err), rpctypes.ErrNoLeader) {
		if !pause(limited, leaderPause) { // The client would start over after that error's code.
			return cmp.Or(status.FromContextError(ctx.Err()).Err(), status.Errorf(codes.Aborted, "no leader in %v", etcdPatience))
		}
		err = invoke(limited, method, request, reply, conn, options...)
	}
	if status.Code(err) == codes.DeadlineExceeded && ctx.Err() == nil { // The client would try again after that code.
		return status.Errorf(codes.Aborted, "no answer in %v: %s", etcdPatience, status.Convert(err).Message())
	}
	return err
}

// unavailable explains an error of etcd's.
func unavailable(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fleet.Errorf(DirectoryUnavailable, "the directory of matches, in etcd, cannot be used (%s); running matches play on, so try again once etcd is back",
		status.Convert(err).Message())
}

// pause waits before another try, and reports whether there is to be one.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
