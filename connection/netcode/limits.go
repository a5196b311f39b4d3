package netcode

import "time"

// Defaults for the zero values of the configurations.
const (
	defaultAddr      = "127.0.0.1:0"
	defaultExpiresIn = 30 * time.Second
	defaultTimeout   = 10 * time.Second
	// defaultMaxClients can be large because an unused slot costs nothing.
	defaultMaxClients = 1 << 16
)

// Bounds on what peers can make this end hold or do.
const (
	// maxPending bounds unfinished handshakes, each of which needs a valid
	// token. Past it, requests are dropped as pending_full.
	maxPending = 4096

	// maxRememberedTokens bounds the unexpired tokens that a server has seen.
	// Forgetting one would let it connect again, so past this bound new tokens
	// are dropped as token_history_full until old ones expire.
	maxRememberedTokens = 1 << 18

	// replayWindowSize is how many packets may overtake another before it is
	// dropped as replayed. It is a multiple of 64.
	replayWindowSize = 1024

	// maxDrainDatagrams bounds one drain of a socket, so that a flood cannot
	// hold the caller. The rest waits in the kernel for the next drain.
	maxDrainDatagrams = 16384
)

// Sequence numbers, which are also nonces.
const (
	// sessionStartRange bounds the random first sequence number of a session.
	// It keeps the number to six bytes on the wire. Two sessions that share a
	// token, and send a million packets each, overlap with odds of 1 in 70
	// million.
	sessionStartRange = 1 << 47

	// Challenges and denials share the key of the session that follows them,
	// so they count from a random point in the upper half of the numbers.
	gateStartBase  = 1 << 63
	gateStartRange = 1 << 62
)

// Timing of the protocol.
const (
	// resendInterval separates the repeats of a handshake packet.
	resendInterval = 100 * time.Millisecond
	// upkeepInterval separates the checks for keep-alives and timeouts.
	upkeepInterval = 100 * time.Millisecond
	// keepAlivesPerTimeout is how many keep-alives in a row must be lost for
	// an idle connection to time out.
	keepAlivesPerTimeout = 20
	// maxKeepAliveInterval keeps NAT mappings open under long timeouts.
	maxKeepAliveInterval = time.Second
	// disconnectCopies is how often the unacknowledged disconnect is sent.
	disconnectCopies = 10
	// historySweepInterval separates the searches for expired tokens.
	historySweepInterval = 5 * time.Second
	// expiredTokenPatience is how long a client waits for a challenge when its
	// own clock says that the token has expired. That clock may be wrong.
	expiredTokenPatience = 2 * time.Second
)

// Sockets.
const (
	// serverBufferBytes and clientBufferBytes are the socket buffers to ask
	// for. Linux grants at most net.core.rmem_max and net.core.wmem_max.
	serverBufferBytes = 4 << 20
	clientBufferBytes = 1 << 20

	// serverBatch and clientBatch are the datagrams read per system call.
	serverBatch = 64
	clientBatch = 4

	// targetFill is how full the kernel's buffer should be at each drain. It
	// stays under half even if traffic doubles in between.
	targetFill = 0.25
	// minDrainInterval bounds the server's wake-ups under any load.
	minDrainInterval = time.Millisecond
	// unpolledDrainInterval bounds a datagram's wait when nobody calls Poll.
	unpolledDrainInterval = 10 * time.Millisecond
	// pollPatience is how long after a Poll the server expects another.
	pollPatience = 100 * time.Millisecond
)
