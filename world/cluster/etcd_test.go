package cluster

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

func TestACallPassesOverEtcdsMembersThatHaveNoLeader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// call meets some such members, which hold it unless it asks them not to.
		call := func(leaderless int) error {
			return impatient(t.Context(), "", nil, nil, nil, func(ctx context.Context, _ string, _, _ any, _ *grpc.ClientConn, _ ...grpc.CallOption) error {
				if leaderless--; leaderless < 0 {
					return nil
				}
				if md, _ := metadata.FromOutgoingContext(ctx); slices.Contains(md[rpctypes.MetadataRequireLeaderKey], rpctypes.MetadataHasLeader) {
					return rpctypes.ErrGRPCNoLeader
				}
				<-ctx.Done()
				return status.FromContextError(ctx.Err()).Err()
			})
		}
		began := time.Now()
		assert.NoError(t, call(2))
		assert.Equal(t, 2*leaderPause, time.Since(began))

		began = time.Now()
		assert.Equal(t, codes.Aborted, status.Code(call(1000)), "a code after which etcd's client gives up")
		assert.Equal(t, etcdPatience, time.Since(began))
	})
}
