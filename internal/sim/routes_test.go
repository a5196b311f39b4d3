package sim

import (
	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/sim/arena"
)

type destination int

const (
	toCaller destination = iota
	toServer
	toOwner
	toAll
	toPlayers
)

type trait int

const (
	reliable trait = 1 << iota
	ordered
	queued
	anyClient
)

// route is a call of the schema. One of its three stubs is set.
type route struct {
	name   string
	to     destination
	traits trait
	unit   func(arena.UnitRef, *actors.Context, *arena.Note) error
	gear   func(arena.GearRef, *actors.Context, *arena.Note) error
	ask    func(arena.UnitRef, *actors.Context, *arena.Note, func(*actors.Context, *arena.Note, error))
}

func (r *route) is(t trait) bool { return r.traits&t != 0 }

func allRoutes() []*route {
	type (
		u = arena.UnitRef
		g = arena.GearRef
	)
	return []*route{
		{name: "Local", to: toCaller, unit: u.Local},
		{name: "Server", to: toServer, unit: u.Server},
		{name: "ServerQueued", to: toServer, traits: queued, unit: u.ServerQueued},
		{name: "ServerOrdered", to: toServer, traits: ordered, unit: u.ServerOrdered},
		{name: "ServerReliable", to: toServer, traits: reliable, unit: u.ServerReliable},
		{name: "ServerReliableQueued", to: toServer, traits: reliable | queued, unit: u.ServerReliableQueued},
		{name: "Anyone", to: toServer, traits: reliable | anyClient, unit: u.Anyone},
		{name: "Question", to: toServer, traits: reliable, ask: u.Question},
		{name: "AnyQuestion", to: toServer, traits: reliable | anyClient, ask: u.AnyQuestion},
		{name: "Client", to: toOwner, unit: u.Client},
		{name: "ClientOrdered", to: toOwner, traits: ordered, unit: u.ClientOrdered},
		{name: "ClientReliable", to: toOwner, traits: reliable, unit: u.ClientReliable},
		{name: "ClientReliableQueued", to: toOwner, traits: reliable | queued, unit: u.ClientReliableQueued},
		{name: "Multicast", to: toAll, traits: queued, unit: u.Multicast},
		{name: "MulticastSent", to: toAll, unit: u.MulticastSent},
		{name: "MulticastOrdered", to: toAll, traits: ordered | queued, unit: u.MulticastOrdered},
		{name: "MulticastReliable", to: toAll, traits: reliable, unit: u.MulticastReliable},
		{name: "Players", to: toPlayers, traits: queued, unit: u.Players},
		{name: "PlayersReliable", to: toPlayers, traits: reliable, unit: u.PlayersReliable},
		{name: "PlayersReliableQueued", to: toPlayers, traits: reliable | queued, unit: u.PlayersReliableQueued},
		{name: "Gear.ServerReliable", to: toServer, traits: reliable, gear: g.ServerReliable},
		{name: "Gear.ClientReliable", to: toOwner, traits: reliable, gear: g.ClientReliable},
		{name: "Gear.Multicast", to: toAll, traits: queued, gear: g.Multicast},
		{name: "Gear.MulticastReliable", to: toAll, traits: reliable, gear: g.MulticastReliable},
	}
}
