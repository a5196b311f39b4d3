package cluster

import (
	"context"
	"net"
	"reflect"
	"slices"
	"strconv"
	"sync/atomic"

	protocluster "github.com/asynkron/protoactor-go/cluster"
	"github.com/asynkron/protoactor-go/cluster/clusterproviders/etcd"
	"github.com/asynkron/protoactor-go/remote"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

// membersName is the name of Proto.Actor's cluster, and so the folder of its keys.
const membersName = "members"

// membership is Proto.Actor's member list, fed by its etcd provider.
//
// The rest of its cluster is never started. Grains stop when a node joins, and the
// gossip that serves them bans a node for good once it has been silent. The list has
// an actor system of its own, or it would cut the link to a live node whose address
// is also that of a member that has left.
type membership struct {
	provider *etcd.Provider
	key      string
	// addresses is sorted, and always has this node.
	addresses atomic.Pointer[[]string]
}

// enter makes a node a member. The provider registers it again whenever its lease has run out.
func enter(c Config, address string, log *zap.Logger, changed func()) (_ *membership, err error) {
	m := &membership{}
	m.addresses.Store(&[]string{address})
	if m.provider, err = etcd.NewWithConfig(c.root(), c.etcd(log)); err != nil {
		return nil, err
	}
	system := newSystem(log)
	system.ProcessRegistry.Address = address
	m.key = c.root() + "/" + membersName + "/" + membersName + "@" + system.ID
	list := protocluster.New(system, protocluster.Configure(membersName, m.provider, nil, remote.Configure("", 0)))
	list.Remote = remote.NewRemote(system, list.Config.RemoteConfig) // Never started. It holds the list of bans.
	system.EventStream.Subscribe(func(event any) {
		if topology, ok := event.(*protocluster.ClusterTopology); ok {
			// Whoever leaves is banned, and could not come back from a pause. Only
			// this goroutine, the provider's, uses the bans.
			*list.Remote.BlockList() = *remote.NewBlockList()
			m.update(address, topology.Members, log)
			changed()
		}
	})
	if err := m.provider.StartMember(list); err != nil {
		m.leave()
		return nil, err
	}
	return m, nil
}

func (m *membership) update(own string, members []*protocluster.Member, log *zap.Logger) {
	addresses := []string{own} // The provider never takes back its own node.
	for _, member := range members {
		addresses = append(addresses, net.JoinHostPort(member.Host, strconv.Itoa(int(member.Port))))
	}
	slices.Sort(addresses)
	addresses = slices.Compact(addresses)
	if old := m.addresses.Swap(&addresses); !slices.Equal(*old, addresses) {
		log.Info("the cluster's members have changed", zap.Strings("members", addresses))
	}
}

func (m *membership) list() []string { return *m.addresses.Load() }

// announce writes the node's key again. The provider watches from the present, not from
// the revision that it has read, so one that was starting or reconnecting may have missed it.
func (m *membership) announce(ctx context.Context, client *clientv3.Client) {
	_, _ = client.Put(ctx, m.key, "", clientv3.WithIgnoreValue(), clientv3.WithIgnoreLease()) // It is repeated.
}

func (m *membership) leave() {
	_ = m.provider.Shutdown(true) // Without etcd the lease runs out.
	// The provider neither closes its client nor gives it out, and that would retry for ever.
	if field := reflect.ValueOf(m.provider).Elem().FieldByName("client"); field.IsValid() && field.Type() == reflect.TypeFor[*clientv3.Client]() {
		_ = (*clientv3.Client)(field.UnsafePointer()).Close() // It fails only if it is closed.
	}
}
