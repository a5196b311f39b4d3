package cell

import (
	"fmt"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
)

// botIDs starts the ids of bots, far above those of people.
const botIDs = 1 << 40

// IsBot reports whether a player's id is that of a bot.
func IsBot(player uint64) bool { return player >= botIDs }

// Login is a connection that asks to join.
type Login struct {
	Link   uint64
	Player Player
	Guests []Player
	// Data may be nil.
	Data         proto.Message
	Reconnecting bool
	// Newcomers counts its players who are not in the match, and Players and
	// Spectators the others who are.
	Newcomers, Players, Spectators int
}

// Bot returns the bot to which the actor belongs, or 0.
func (in *Instance) Bot() uint64 {
	if player := in.OwningPlayer(); IsBot(player) && in.OnServer() {
		return player
	}
	return 0
}

// botControls reports whether an actor is the controller or the pawn of this one's bot.
func (in *Instance) botControls(id uint64) bool {
	p, ok := in.env.Host.Player(in.Bot())
	return ok && (p.Controller == id || p.Pawn == id)
}

// LocallyControlled reports whether the actor is the controller or the pawn of a player on this side.
func (in *Instance) LocallyControlled() bool {
	if in.OnServer() {
		return in.botControls(in.id)
	}
	return in.replica != nil && in.replica.standing.Autonomous
}

// AddBot adds a player with no connection, and returns its id. data may be nil.
func (in *Instance) AddBot(name string, data proto.Message) (uint64, error) {
	if err := in.RequireServer("AddBot"); err != nil {
		return 0, err
	}
	if len(name) > limits.KeyBytes || !utf8.ValidString(name) {
		return 0, in.Refuse(reasons.BadValue, "AddBot", fmt.Sprintf("a name is UTF-8 of at most %d bytes", limits.KeyBytes))
	}
	if data != nil {
		if err := in.checkPlayerData(data, "AddBot"); err != nil {
			return 0, err
		}
		data = Clone(data)
	}
	id := botIDs + in.newID()
	in.Effect(AddBot{id, name, data})
	return id, nil
}

// Carry gives a player the Args of its later controllers or player states.
func (in *Instance) Carry(player uint64, data proto.Message) error {
	if err := in.RequireServer("Carry"); err != nil {
		return err
	}
	if err := in.checkPlayerData(data, "Carry"); err != nil {
		return err
	}
	in.Effect(Carry{player, Clone(data)})
	return nil
}

func (in *Instance) checkPlayerData(data proto.Message, member string) error {
	if in.env.Game.TakesForPlayer(data) {
		return nil
	}
	return in.Refuse(reasons.WrongClass, member, fmt.Sprintf("no controller or player state has spawn_args: %q", proto.MessageName(data)))
}

func (in *Instance) takePossession(pawn uint64) {
	if x := in.more(); x.pawn != pawn {
		x.pawn = pawn
		in.root.class.code.PawnChanged(in.root.behaviour, in, pawn)
	}
}

// PlayerHook is a hook that tells of a change to a player.
type PlayerHook = func(behaviour any, in *Instance, player Player)

// TellOf runs a hook in each part that has it.
func (in *Instance) TellOf(player Player, hookOf func(*Code) PlayerHook) {
	in.eachPart(func(p *Part) {
		if hook := hookOf(p.class.code); hook != nil {
			hook(p.behaviour, in, player)
		}
	})
}
