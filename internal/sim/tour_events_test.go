package sim

// What the server of a tour does.
const (
	travelled       event = "travelled"
	travelledTwice  event = "asked for two travels at once"
	travelledOnward event = "travelled on from a hook"
	botAdded        event = "added a bot"
	crateBroken     event = "destroyed a crate"
	shoved          event = "shoved"
	teleported      event = "teleported"
	pawnTaken       event = "handed a pawn to another"
	respawned       event = "respawned"
	slowedDown      event = "slowed down"
)

// What its clients do.
const (
	splitScreen   event = "split a screen"
	spectated     event = "spectated"
	redialledLive event = "redialled beside a live connection"
	redialledDead event = "redialled after a dead connection"
	tookOver      event = "took a name from another client"
	loadedSlowly  event = "loaded slowly"
)

// What comes of it.
const (
	loginDeferred    event = "deferred a login"
	loginRefused     event = "refused a login"
	cameBack         event = "came back"
	graceRanOut      event = "grace ran out"
	travelledAway    event = "travelled with a player away"
	loadOvertaken    event = "travelled during a load"
	luggageArrived   event = "carried data"
	toldOfCrate      event = "heard of a destroyed crate"
	inputApplied     event = "applied a client's input"
	botInputApplied  event = "applied a bot's input"
	inputWasLate     event = "input was late"
	predictedCleanly event = "predicted on a clean link"
	corrected        event = "corrected"
	dartReplaced     event = "replaced a stand-in"
	dartMispredicted event = "mispredicted a spawn"
	enquiryFailed    event = "a request failed"
)

func everyTourEvent() []event {
	return []event{
		travelled, travelledTwice, travelledOnward, botAdded, crateBroken, shoved, teleported, pawnTaken, respawned, slowedDown,
		splitScreen, spectated, redialledLive, redialledDead, tookOver, loadedSlowly,
		loginDeferred, loginRefused, cameBack, graceRanOut, travelledAway, loadOvertaken, luggageArrived, toldOfCrate,
		inputApplied, botInputApplied, inputWasLate, predictedCleanly, corrected, dartReplaced, dartMispredicted, enquiryFailed,
		replied, left, kicked, stalled, blackout, heavyLoss, longDelay, tightBudget, nearWrap,
		"Bang", "Puff", "Shout", "Thud", "Echo", "Announce",
	}
}
