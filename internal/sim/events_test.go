package sim

import (
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/sim/arena"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// event is something that the default seeds must bring about.
type event string

// What the server does.
const (
	spawned             event = "spawned"
	destroyed           event = "destroyed"
	toreOff             event = "tore off"
	wrote               event = "wrote"
	moved               event = "moved"
	attached            event = "attached"
	detached            event = "detached"
	handedOver          event = "handed over"
	possessed           event = "possessed"
	gearAdded           event = "gear added"
	gearRemoved         event = "gear removed"
	gearSwitched        event = "gear switched"
	restricted          event = "restricted"
	regrouped           event = "regrouped"
	viewPointSet        event = "view point set"
	replicationSwitched event = "replication switched"
	movementSwitched    event = "movement switched"
	relevancySet        event = "relevancy set"
	cullSet             event = "cull set"
	lingerSet           event = "linger set"
	dormancySet         event = "dormancy set"
	frequencySet        event = "frequency set"
	forcedUpdate        event = "forced update"
	wroteNumber         event = "wrote number"
	wroteStepped        event = "wrote stepped"
	wroteString         event = "wrote string"
	wroteList           event = "wrote list"
	wroteMap            event = "wrote map"
	wroteOneof          event = "wrote oneof"
	wroteLargeBlob      event = "wrote large blob"
)

// What happens to players and links.
const (
	joinedLate       event = "joined late"
	left             event = "left"
	kicked           event = "kicked"
	stalled          event = "stalled"
	flooded          event = "flooded"
	blackout         event = "blackout"
	embargo          event = "embargo"
	heavyLoss        event = "heavy loss"
	heavyDuplication event = "heavy duplication"
	reordering       event = "reordering"
	longDelay        event = "long delay"
	tightBudget      event = "tight budget"
	nearWrap         event = "near wrap"
)

// What comes of it.
const (
	livedOneTick      event = "lived one tick"
	lostParent        event = "lost parent"
	followedParent    event = "followed parent"
	friendArrived     event = "friend arrived"
	keptDormant       event = "kept dormant"
	culledAtOnce      event = "culled at once"
	culledAfterLinger event = "culled after linger"
	arrivedAgain      event = "arrived again"
	copyDestroyed     event = "copy destroyed"
	copyTornOff       event = "copy torn off"
	gearArrived       event = "gear arrived"
	gearLeft          event = "gear left"
	roleChanged       event = "role changed"
	clearedWhenHidden event = "cleared when hidden"
	sawCanary         event = "saw canary"
	callPassed        event = "call passed"
	splitCallRan      event = "split call ran"
	replied           event = "replied"
	refused           event = "refused"
	lostRace          event = "lost race"
)

// everyEvent adds, to those above, each call crossing the network, each field
// changing on a client, and the drops that show that limits were reached.
func everyEvent() []event {
	all := []event{
		spawned, destroyed, toreOff, wrote, moved, attached, detached, handedOver,
		possessed, gearAdded, gearRemoved, gearSwitched, restricted, regrouped, viewPointSet, replicationSwitched,
		movementSwitched, relevancySet, cullSet, lingerSet, dormancySet, frequencySet, forcedUpdate, wroteNumber,
		wroteStepped, wroteString, wroteList, wroteMap, wroteOneof, wroteLargeBlob,
		joinedLate, left, kicked, stalled, flooded, blackout, embargo, heavyLoss, heavyDuplication,
		reordering, longDelay, tightBudget, nearWrap,
		livedOneTick, lostParent, keptDormant, culledAtOnce, culledAfterLinger, arrivedAgain, copyDestroyed, copyTornOff,
		gearArrived, gearLeft, roleChanged, clearedWhenHidden, sawCanary, callPassed, splitCallRan, followedParent, friendArrived, replied,
		refused, lostRace,
		event(reasons.Stale), event(reasons.Saturated), event(reasons.ClientStalled), event(reasons.Duplicate), event(reasons.NotRelevant),
	}
	for _, r := range allRoutes() {
		if r.to != toCaller {
			all = append(all, event(r.name))
		}
	}
	for _, f := range shapeOf(&arena.Unit{}) {
		if f.condition != troupepb.PropOptions_NEVER && f.condition != troupepb.PropOptions_INITIAL_ONLY {
			all = append(all, event(f.desc.FullName()))
		}
	}
	return all
}

func (s *simulation) countChange(f *field) {
	if f.desc != nil {
		s.count(event(f.desc.FullName()))
	}
}
