package cluster

import (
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

// roster is Proto.Actor's member list, fed by its etcd provider.
//
// The rest of its cluster is never started. Grains stop when a node joins, and the
// gossip that serves them bans a node for good once it has been silent. The list has
// an actor system of its own, or it would cut the link to a live node whose address
// is also that of a member that has left.
type roster struct {
	provider *etcd.Provider
	// id is this node's as a member.
	id   string
	view atomic.Pointer[view]
}

// view is the members at one time, sorted. The provider never takes back its own
// node once that has left, so ids never has it, and addresses always.
type view struct{ ids, addresses []string }

// enrol makes a node a member. The provider registers it again whenever its lease has run out.
func enrol(c Config, address string, log *zap.Logger, changed func()) (*roster, error) {
	provider, err := etcd.NewWithConfig(c.root(), c.etcd(log))
	if err != nil {
		return nil, err
	}
	system := newSystem(log)
	system.ProcessRegistry.Address = address
	r := &roster{provider: provider, id: membersName + "@" + system.ID}
	r.update(address, nil)
	list := protocluster.New(system, protocluster.Configure(membersName, provider, nil, remote.Configure("", 0)))
	list.Remote = remote.NewRemote(system, list.Config.RemoteConfig) // Never started. It holds the list of bans.
	system.EventStream.Subscribe(func(event any) {
		if topology, ok := event.(*protocluster.ClusterTopology); ok {
			// Whoever leaves is banned, and could not come back from a pause. Only
			// this goroutine, the provider's, uses the bans.
			*list.Remote.BlockList() = *remote.NewBlockList()
			r.update(address, topology.Members)
			changed()
		}
	})
	if err := provider.StartMember(list); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *roster) update(own string, members []*protocluster.Member) {
	v := &view{addresses: []string{own}}
	for _, member := range members {
		if member.Id != r.id {
			v.ids, v.addresses = append(v.ids, member.Id), append(v.addresses, net.JoinHostPort(member.Host, strconv.Itoa(int(member.Port))))
		}
	}
	slices.Sort(v.ids)
	slices.Sort(v.addresses)
	v.addresses = slices.Compact(v.addresses)
	r.view.Store(v)
}

func (r *roster) close() {
	_ = r.provider.Shutdown(true) // Without etcd the lease runs out.
	// The provider neither closes its client nor gives it out, and that would retry for ever.
	if field := reflect.ValueOf(r.provider).Elem().FieldByName("client"); field.IsValid() && field.Type() == reflect.TypeFor[*clientv3.Client]() {
		_ = (*clientv3.Client)(field.UnsafePointer()).Close() // It fails only if it is closed.
	}
}
