package inspect

import "time"

const (
	// Linger is how long an instrument runs on after the last look.
	Linger = 10 * time.Second
	// history is how many seconds a pulse remembers.
	history = 60

	// queueBytes bounds the packets that wait for the next look, and favourBytes is
	// further room for those of the chosen client. The rest are counted as not decoded.
	queueBytes, favourBytes = 2 << 20, 512 << 10
	// splitBytes bounds the pieces that wait for the rest of their messages. Past
	// it they are forgotten, and stay counted as pieces.
	splitBytes = 4 << 20
	// bookkeeping is what a packet, an entry or a piece counts for beyond its bytes.
	bookkeeping = 128

	// Batch is the most actors that a world looks at in one request, and
	// so the longest that a tick waits for the inspector.
	Batch = 2048
	// surveyed is about the most actors that one map looks at. Larger classes are sampled.
	surveyed = 1 << 17
	// maxDots bounds the actors on a map, and MaxPlayers the players in a status.
	maxDots, MaxPlayers = 3000, 256

	// maxProperties bounds those that are shown of an actor, maxText the text of
	// each, and maxBlob the values that are decoded.
	maxProperties, maxText, maxBlob = 2048, 1024, 64 << 10
)
