package cluster

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/remote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/clusterpb"
	"github.com/troupe-net/troupe/internal/fleet"
)

// openLink returns once its server has spoken, so that the race detector sees that it
// has read gRPC's logger before the next link replaces that.
func openLink(t *testing.T, answer func(context.Context, *pb.Call) *pb.Reply) (l *link, stop func()) {
	l, err := listen(Config{Addr: "127.0.0.1:0"}, zap.NewNop())
	require.NoError(t, err)
	l.start(answer)
	conn, err := net.Dial("tcp", l.address)
	require.NoError(t, err)
	stop = sync.OnceFunc(func() {
		assert.NoError(t, conn.Close())
		l.close()
	})
	t.Cleanup(stop)
	_, err = conn.Read(make([]byte, 1))
	require.NoError(t, err)
	return l, stop
}

func forward(method string, body []byte) *pb.Call {
	return &pb.Call{Request: &pb.Call_Forward{Forward: &pb.Forward{Method: method, Body: body}}}
}

// The cases share their links, because a remote cannot start while gRPC is in use.
func TestLink(t *testing.T) {
	var waiting atomic.Int32
	callee, stop := openLink(t, func(ctx context.Context, call *pb.Call) *pb.Reply {
		r := &pb.Reply{Status: &pb.Status{Matches: 7}}
		switch q := call.GetForward(); q.GetMethod() {
		case "echo":
			r.Ticket = q.Body
		case "flood":
			r.Ticket = make([]byte, maxMessage)
		case "fail":
			r.Failure = failure(fleet.Errorf(reasons.MatchFull, "no room"))
		case "wait":
			waiting.Add(1)
			<-ctx.Done()
		}
		return r
	})
	caller, _ := openLink(t, nil)
	call := func(c *pb.Call) (*pb.Reply, error) { return caller.call(t.Context(), callee.address, c) }

	t.Run("each call gets its own reply", func(t *testing.T) {
		var calling sync.WaitGroup
		for i := range 2 * maxCalls {
			calling.Go(func() {
				body := []byte{byte(i), byte(i >> 8)}
				r, err := call(forward("echo", body))
				assert.NoError(t, err)
				assert.Equal(t, body, r.GetTicket())
			})
		}
		calling.Wait()
		assert.EqualValues(t, 7, caller.statusOf(callee.address).GetMatches())
		_, err := call(forward("fail", nil))
		assert.ErrorIs(t, err, reasons.MatchFull)
		assert.EqualError(t, err, "no room")
	})
	t.Run("messages are bounded", func(t *testing.T) {
		for _, c := range []*pb.Call{forward("flood", nil), forward("echo", make([]byte, maxMessage))} {
			_, err := call(c)
			assert.ErrorIs(t, err, reasons.TooLarge)
		}
		r, err := call(forward("echo", make([]byte, maxMessage-2048)))
		require.NoError(t, err)
		assert.Equal(t, maxMessage-2048, len(r.Ticket))
	})
	t.Run("what the remote would panic on is refused", func(t *testing.T) {
		conn, err := grpc.NewClient(callee.address, grpc.WithTransportCredentials(insecure.NewCredentials()))
		require.NoError(t, err)
		defer func() { assert.NoError(t, conn.Close()) }()
		client, node := remote.NewRemotingClient(conn), []*actor.PID{actor.NewPID(callee.address, nodeActor)}
		_, err = client.ListProcesses(t.Context(), &remote.ListProcessesRequest{})
		assert.Equal(t, codes.Unimplemented, status.Code(err))
		calls := []string{"troupe.cluster.Call"}
		for _, batch := range []*remote.MessageBatch{
			{TypeNames: []string{"later.Message"}, Targets: node, Envelopes: []*remote.MessageEnvelope{{}}},
			{TypeNames: []string{"actor.Stop"}, Targets: node, Envelopes: []*remote.MessageEnvelope{{}}},
			{TypeNames: calls, Targets: []*actor.PID{actor.NewPID(callee.address, "activator")}, Envelopes: []*remote.MessageEnvelope{{}}},
			{TypeNames: calls, Targets: node, Envelopes: []*remote.MessageEnvelope{{Target: -1}}},
			{TypeNames: calls, Targets: node, Envelopes: []*remote.MessageEnvelope{{TypeId: 1}}},
			{TypeNames: calls, Targets: node, Envelopes: []*remote.MessageEnvelope{{Sender: 1}}},
			{TypeNames: calls, Targets: node, Envelopes: []*remote.MessageEnvelope{{SerializerId: 2}}},
		} {
			stream, err := client.Receive(t.Context())
			require.NoError(t, err)
			require.NoError(t, stream.Send(&remote.RemoteMessage{MessageType: &remote.RemoteMessage_MessageBatch{MessageBatch: batch}}))
			require.NoError(t, stream.CloseSend())
			_, err = stream.Recv()
			assert.Equal(t, codes.InvalidArgument, status.Code(err), "%v", batch)
		}
		_, err = call(forward("echo", nil))
		assert.NoError(t, err)
	})
	t.Run("a call ends with its context", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			for ; waiting.Load() == 0; time.Sleep(time.Millisecond) {
			}
			cancel()
		}()
		_, err := caller.call(ctx, callee.address, forward("wait", nil))
		assert.ErrorIs(t, err, context.Canceled)
	})
	t.Run("a node that has gone is unreachable, and then forgotten", func(t *testing.T) {
		stop()
		require.Eventually(t, func() bool { return caller.statusOf(callee.address) == nil }, 30*time.Second, time.Millisecond)
		_, err := call(forward("echo", nil))
		assert.ErrorIs(t, err, NodeUnreachable)
		caller.tend(nil, time.Now().Add(2*forgetAfter))
		assert.Empty(t, caller.drop(func(string, *peer) bool { return true }))
	})
}
