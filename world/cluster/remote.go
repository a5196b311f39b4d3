package cluster

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/remote"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/troupe-net/troupe/internal/clusterpb"
	"github.com/troupe-net/troupe/internal/sched"
)

// nodeActor names the actor to which other nodes send.
const nodeActor = "node"

// newSystem returns an actor system apart from the host's, so that no other node
// can name a match's actors. It logs only for debugging, as it calls each
// departure of a node an error.
func newSystem(log *zap.Logger) *actor.ActorSystem {
	if !log.Core().Enabled(zap.DebugLevel) {
		log = zap.NewNop()
	}
	return sched.NewSystem(log)
}

// startRemote binds the node's address. failed is told why a node could not be dialled.
func startRemote(system *actor.ActorSystem, c Config, failed func(address string, err error)) (r *remote.Remote, err error) {
	secure := insecure.NewCredentials()
	if c.TLS != nil {
		secure = credentials.NewTLS(mutual(c.TLS))
	}
	host, port, _ := splitAddress(c.Addr)
	if c.TLS == nil && strings.EqualFold(host, "localhost") { // The name need not mean what it says.
		host = "127.0.0.1"
	}
	advertise := c.Advertise
	if advertise == "" && c.TLS != nil && net.ParseIP(host) == nil && port != 0 { // The certificate is for the name.
		advertise = c.Addr
	}
	if strings.Contains(host, ":") { // The remote joins host and port with a bare colon.
		host = "[" + host + "]"
	}
	explain := func(ctx context.Context, d *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, o ...grpc.CallOption) (grpc.ClientStream, error) {
		stream, err := open(ctx, d, conn, method, o...)
		if err != nil {
			failed(conn.Target(), err)
		}
		return stream, err
	}
	config := remote.Configure(host, port,
		remote.WithAdvertisedHost(advertise),
		remote.WithEndpointWriterBatchSize(maxBatch),
		remote.WithEndpointWriterQueueSize(maxBatch), // Only its first size. The default takes 16 MB for each node.
		remote.WithDialOptions(grpc.WithTransportCredentials(secure), grpc.WithNoProxy(), grpc.WithStreamInterceptor(explain),
			grpc.WithConnectParams(reconnecting()), grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: callPatience})),
		remote.WithServerOptions(grpc.Creds(secure), grpc.MaxRecvMsgSize((maxBatch+1)*maxMessage), grpc.MaxConcurrentStreams(1),
			grpc.ConnectionTimeout(callPatience), grpc.UnaryInterceptor(refuseUnary), grpc.StreamInterceptor(screenStream),
			grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: callPatience}),
			grpc.KeepaliveParams(keepalive.ServerParameters{Time: forgetAfter, Timeout: forgetAfter, MaxConnectionIdle: forgetAfter})))
	config.MaxRetryCount = 1 // Each further try leaks a connection. The next probe dials again.
	defer func() {
		if cause := recover(); cause != nil { // That is how the remote says that it cannot listen.
			err = fmt.Errorf("the node cannot listen on %s: %v; give a free address of this machine", c.Addr, cause)
		}
	}()
	r = remote.NewRemote(system, config)
	r.Start()
	return r, nil
}

// refuseUnary stands before the remote's diagnostic methods, which panic.
func refuseUnary(context.Context, any, *grpc.UnaryServerInfo, grpc.UnaryHandler) (any, error) {
	return nil, status.Error(codes.Unimplemented, "a node takes only its cluster's messages")
}

func screenStream(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	return handle(server, screened{stream})
}

// screened ends a stream that carries anything but calls and replies for the node's
// actor. The remote would deliver any message to any actor, and panics on an unknown
// type or an index that is out of range.
type screened struct{ grpc.ServerStream }

func (s screened) RecvMsg(into any) error {
	if err := s.ServerStream.RecvMsg(into); err != nil {
		return err
	}
	if message, ok := into.(*remote.RemoteMessage); !ok || !acceptable(message.GetMessageBatch()) {
		return status.Error(codes.InvalidArgument, "a node takes only its cluster's messages")
	}
	return nil
}

func acceptable(batch *remote.MessageBatch) bool {
	for _, e := range batch.GetEnvelopes() {
		if e.Sender != 0 || e.SerializerId != 0 || e.MessageHeader != nil || len(e.MessageData) > maxMessage ||
			uint(e.Target) >= uint(len(batch.Targets)) || uint(e.TypeId) >= uint(len(batch.TypeNames)) || batch.Targets[e.Target].Id != nodeActor {
			return false
		}
		if name := batch.TypeNames[e.TypeId]; name != string(proto.MessageName(&pb.Call{})) && name != string(proto.MessageName(&pb.Reply{})) {
			return false
		}
		batch.Targets[e.Target].Address = "nonhost" // Proto.Actor's name for this system. It would pass on what is for another.
	}
	return true
}
