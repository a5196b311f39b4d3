// Package fleet is what passes between a host, its server and its cluster. All import it, so
// that a host alone links neither etcd nor gRPC.
//
// Matches and tickets cross as the JSON of the admin routes.
package fleet

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/drive"
)

// The reasons that package cluster documents.
const (
	NoMatch              reasons.Reason = "no_match"
	MatchLost            reasons.Reason = "match_lost"
	NodeUnreachable      reasons.Reason = "node_unreachable"
	DirectoryUnavailable reasons.Reason = "directory_unavailable"
)

// Unavailable reports whether a reason refuses a request only here and now, so that
// another host, or a later try, may take it.
func Unavailable(reason reasons.Reason) bool {
	return slices.Contains([]reasons.Reason{reasons.Overloaded, reasons.Draining, reasons.HostStopped, NodeUnreachable, DirectoryUnavailable}, reason)
}

// Error has a reason, unless the request was wrong, and a text that is whole without it.
type Error struct {
	Reason reasons.Reason
	Text   string
}

// Errorf returns an [Error].
func Errorf(reason reasons.Reason, format string, args ...any) error {
	return &Error{reason, fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Text }

// Unwrap returns the reason, if there is one.
func (e *Error) Unwrap() error {
	if e.Reason == "" {
		return nil
	}
	return e.Reason
}

// Options has the fields of host.MatchOptions.
type Options struct {
	Params                       proto.Message
	Level                        string
	Pool                         string
	MaxPlayers                   int
	ReconnectGrace, EmptyTimeout time.Duration
}

// Listing is what never changes about a match.
type Listing struct {
	ID, Game, Pool string
	Started        time.Time
}

// Load is how busy a host is. Young counts the matches that have only just started.
type Load struct {
	Headroom       float64
	Matches, Young int
}

// Request is for an admin route that concerns one match.
type Request struct {
	Method, URI string
	Body        []byte
}

// Response has JSON, or nothing.
type Response struct {
	Status int
	Body   []byte
}

// Page is a part of the list of matches. Next is empty for the last.
type Page struct {
	Matches []json.RawMessage `json:"matches"`
	Next    string            `json:"next,omitempty"`
}

// Node describes one member of a cluster.
type Node struct {
	Node      string  `json:"node"`
	Reachable bool    `json:"reachable"`
	Headroom  float64 `json:"headroom"`
	Matches   int     `json:"matches"`
}

// Host is a host as its server and its node see it.
type Host interface {
	// Enlist makes the host a node's, until leave is called. changed is called, and must
	// not block, after a match has started or ended. The gauges join the host's metrics.
	Enlist(node string, changed func(), gauges func(prometheus.Labels) []prometheus.Collector) (leave func(), err error)
	Logger() *zap.Logger
	// AllowsOrigin reports whether a request comes from no page, or from one that may connect.
	AllowsOrigin(r *http.Request) bool
	Games() []string
	Load() Load
	// Running returns the matches, oldest first.
	Running() []Listing
	// Options converts a host.MatchOptions, which this package cannot name.
	Options(matchOptions any) Options
	// Check returns a game type's full name and a new match's seats, or what is wrong
	// with the options or with the party, which may be nil.
	Check(game string, options Options, party *drive.Party) (name string, seats int, err error)
	Create(game string, options Options) (id string, err error)
	// Discard ends a match whose start has failed, unless it has given more than some
	// tickets, and so has been found by others. It reports whether the match stays.
	Discard(id string, tickets uint64) (stays bool)
	// Describe returns nil unless the match is running.
	Describe(id string) json.RawMessage
	// Search returns the match that JoinOrCreate would choose on this host, if any.
	Search(game, pool string, party drive.Party) (match Listing, own, found bool)
	Ticket(id string, party drive.Party) (json.RawMessage, error)
	// Serve answers from the host's own matches.
	Serve(ctx context.Context, request Request) Response
	// Handler returns the admin routes of the whole cluster.
	Handler(adminToken string, cluster Cluster) http.Handler
}

// Cluster is a node as the routes see it.
type Cluster interface {
	Create(ctx context.Context, game string, options Options) (match json.RawMessage, err error)
	JoinOrCreate(ctx context.Context, game string, options Options, party drive.Party) (ticket json.RawMessage, err error)
	List(ctx context.Context, game, after string, limit int) (Page, error)
	// Forward has a request answered by the node of a match.
	Forward(ctx context.Context, id string, request Request) (Response, error)
	Nodes() []Node
	Close() error
}

// Flags is what a cluster adds to a server's command line.
type Flags interface {
	Declare(flags *flag.FlagSet)
	// Check returns all that is wrong with the flags.
	Check() error
	// Join returns nil if they ask for no cluster.
	Join(ctx context.Context, host Host) (Cluster, error)
}
