package cluster

import "time"

const (
	// lease is for how long a node's matches stay listed after etcd last heard from it.
	// Proto.Actor's provider keeps it a member for as long.
	lease = 3 * time.Second
	// remembered is the lease by which a match is known to have been lost. etcd's client
	// renews it when a third has passed, so two thirds or more outlast the node.
	remembered = time.Hour

	// etcdPatience bounds one call to etcd, callPatience one to another node, and
	// requestPatience all that one request does. The last is below the 10 s for which
	// client.JoinOrCreate waits.
	etcdPatience    = 2 * time.Second
	callPatience    = 5 * time.Second
	requestPatience = 8 * time.Second
	// retryPause lies between two tries at what must succeed in the end.
	retryPause = 250 * time.Millisecond
	// leaderPause lies between two members of etcd that are asked for one with a leader.
	leaderPause = 20 * time.Millisecond
	// claimPatience is how long a joining node waits for the lease of its address's last owner to run out.
	claimPatience = 2 * lease

	// probeInterval is how often a node asks each other for its status. One that has
	// given no reply for silence is unreachable, and calls to it fail at once.
	probeInterval = time.Second
	silence       = 2500 * time.Millisecond
	// forgetAfter is for how long a link to a node that is no member is kept unused.
	forgetAfter = 10 * time.Second
	// auditInterval is how often a node compares its list of members, and its locks, with etcd's.
	auditInterval = 2 * time.Second
	// linger lets the last replies leave before their links are closed.
	linger = 50 * time.Millisecond

	// maxMessage bounds a call or a reply, in bytes, and maxBatch how many travel together.
	maxMessage = 4 << 20
	maxBatch   = 8
	// maxCalls bounds the calls that await one node's replies. Further ones wait their turn.
	maxCalls = 256
	// maxAnswering bounds the calls that a node works on. Further ones are refused as overloaded.
	maxAnswering = 4096

	// maxTxn is the most operations in a transaction that etcd takes by default.
	maxTxn = 128
	// largestPage is how many entries are read at a time.
	largestPage = 1000

	// youngCost is the headroom that placement charges for a match whose load has yet to show.
	youngCost = 0.01
)
