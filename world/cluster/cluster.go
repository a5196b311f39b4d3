// Package cluster makes a fleet of hosts look like one to a game's backend. Any node
// creates, finds and gives tickets for the matches of all, and players connect
// straight to the node that runs theirs.
//
//	node, err := cluster.Join(ctx, h, cluster.Config{Etcd: []string{"http://127.0.0.1:2379"}, Addr: "127.0.0.1:7000"})
//	ticket, err := node.JoinOrCreate(ctx, "duel", host.MatchOptions{}, "alice")
//
// A server made with package serve joins by its flags:
//
//	serve.Main(config, cluster.Flags())
//
// Proto.Actor's cluster and remote give the membership and the links, and etcd holds
// the directory of matches. A match never moves, and ends with its node. Only
// programs that import this package link etcd's client and gRPC. docs/cluster.md is the guide.
package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/clusterpb"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/fleet"
	"github.com/troupe-net/troupe/internal/hidden"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
)

// The reasons that a node's errors wrap, besides those of a host. The routes give them
// as no_match, match_lost, node_unreachable and directory_unavailable.
const (
	// NoMatch is a match that has ended, or never ran.
	NoMatch reasons.Reason = fleet.NoMatch
	// MatchLost is a match whose node has dropped out of the cluster. After 40 to 60 minutes it is a [NoMatch].
	MatchLost reasons.Reason = fleet.MatchLost
	// NodeUnreachable is a node that does not answer. It may have done what it was asked.
	NodeUnreachable reasons.Reason = fleet.NodeUnreachable
	// DirectoryUnavailable is a request that needs etcd while that cannot be used.
	DirectoryUnavailable reasons.Reason = fleet.DirectoryUnavailable
)

// Node is a host's place in a cluster. Its methods are safe for concurrent use, and
// each request takes about 8 s at most.
type Node struct{ core *core }

// Match describes a match on any node. On that node, [host.Host.Match] gives the match itself.
type Match struct {
	_ [0]func() // Not comparable, so that it can gain any field.

	// The fields are those of a match in the admin routes, which docs/hosting.md lists.
	ID string `json:"id"`
	// Node is the [Node.Addr] of the one that runs it.
	Node    string    `json:"node"`
	Game    string    `json:"game"`
	Pool    string    `json:"pool,omitempty"`
	Started time.Time `json:"started"`
	// Unreachable says that the node did not answer, so that the fields below are zero.
	Unreachable bool `json:"unreachable,omitempty"`
	TickRate    int  `json:"tick_rate"`
	MaxPlayers  int  `json:"max_players"`
	SeatsTaken  int  `json:"seats_taken"`
	Joinable    bool `json:"joinable"`
	Connections int  `json:"connections"`
	Actors      int  `json:"actors"`
}

// Join makes a host a node, and lists all its matches, however they are started. It fails
// if etcd does not answer, but from then on the node rides out any outage. It also fails
// if another node has its address, after a few seconds' wait for one that was just
// killed. The context bounds only the joining.
//
// Proto.Actor silences gRPC's global logger here, with no lock. Call Join before
// the program uses gRPC itself, and set your own logger afterwards. Its etcd provider
// stops through an unguarded flag, which the race detector reports at [Node.Close].
func Join(ctx context.Context, h *host.Host, config Config) (*Node, error) {
	if err := config.resolve(fieldNames()); err != nil {
		return nil, err
	}
	c, err := join(ctx, hidden.Get(h), config)
	if err != nil {
		return nil, err
	}
	return &Node{c}, nil
}

// Addr returns the address at which the other nodes reach this one, which is also its name.
func (n *Node) Addr() string { return n.core.link.address }

// Handler returns the routes of [host.Host.Handler], for the matches of the whole cluster.
func (n *Node) Handler(adminToken string) http.Handler {
	return n.core.host.Handler(adminToken, n.core)
}

// Create is [host.Host.Create] on the node with the most headroom.
func (n *Node) Create(ctx context.Context, game string, options host.MatchOptions) (Match, error) {
	return decode[Match](n.core.Create(ctx, game, n.core.host.Options(options)))
}

// Match describes a running match. Its error may wrap [NoMatch] or [MatchLost].
func (n *Node) Match(ctx context.Context, id string) (Match, error) {
	id = validText(id)
	r, err := n.core.ask(ctx, id, &pb.Call{Request: &pb.Call_Describe{Describe: &pb.Describe{Ids: []string{id}}}})
	if err == nil && r.Matches[id] == nil {
		err = errNoMatch()
	}
	return decode[Match](r.GetMatches()[id], err)
}

// Matches describes the running matches, oldest first. It makes a request for each thousand.
func (n *Node) Matches(ctx context.Context) (matches []Match, err error) {
	for page := (fleet.Page{}); ; {
		if page, err = n.core.List(ctx, "", page.Next, largestPage); err != nil {
			return nil, err
		}
		for _, text := range page.Matches {
			m, err := decode[Match](text, nil)
			if err != nil {
				return nil, err
			}
			matches = append(matches, m)
		}
		if page.Next == "" {
			return matches, nil
		}
	}
}

// Ticket is [host.Match.Ticket] for a match on any node, and leads straight to that
// node. Join data reaches it as protobuf.
func (n *Node) Ticket(ctx context.Context, id, player string, join ...world.JoinOption) (host.Ticket, error) {
	party, why := drive.NewParty(player, join)
	if why != nil {
		return host.Ticket{}, why
	}
	packed, err := packParty(party)
	if err != nil {
		return host.Ticket{}, err
	}
	r, err := n.core.ask(ctx, id, &pb.Call{Request: &pb.Call_Admit{Admit: &pb.Admit{Id: id, Party: packed}}})
	return decode[host.Ticket](r.GetTicket(), err)
}

// JoinOrCreate is [host.Host.JoinOrCreate] among the matches of all nodes. Calls at once,
// through any nodes, overfill no match and start no more than are needed.
func (n *Node) JoinOrCreate(ctx context.Context, game string, options host.MatchOptions, player string, join ...world.JoinOption) (host.Ticket, error) {
	party, why := drive.NewParty(player, join)
	if why != nil {
		return host.Ticket{}, why
	}
	return decode[host.Ticket](n.core.JoinOrCreate(ctx, game, n.core.host.Options(options), party))
}

// End ends a match on any node, with a text that its players are told, and waits until it has.
func (n *Node) End(ctx context.Context, id, text string) error {
	uri := "/v1/matches/" + url.PathEscape(strings.ToLower(id)) + "?text=" + url.QueryEscape(text)
	response, err := n.core.Forward(ctx, id, fleet.Request{Method: http.MethodDelete, URI: uri})
	if err == nil && response.Status != http.StatusNoContent { // The route has no other failure.
		return errNoMatch()
	}
	return err
}

// Close takes the node and its matches out of the cluster, and leaves the host as it
// is. Call it once the host has drained, so that players can reconnect until then.
// An error means that etcd was not told, and will notice by itself.
func (n *Node) Close() error { return n.core.Close() }

func decode[T any](text json.RawMessage, err error) (result T, _ error) {
	if err != nil {
		return result, err
	}
	if err := json.Unmarshal(text, &result); err != nil {
		return result, fmt.Errorf("the answer of the match's node cannot be read: %w; bring all nodes to the same release", err)
	}
	return result, nil
}
