package actors

// AddBot adds a player inside the server, with no connection. It skips PreLogin,
// and enters the level in the next round. data, if not nil, is as for
// [Context.Carry]. [Context.Kick] removes it.
//
// The bot plays from the callbacks of its controller and of what that owns.
// Their SERVER calls pass the checks that a client's do, and run in the next
// round. CLIENT calls to them run at once.
func (c *Context) AddBot(name string, data Message) (PlayerID, error) {
	id, err := c.in().AddBot(name, data)
	return id, err
}

// IsBot reports whether the running actor belongs to a bot. It is false on clients.
func (c *Context) IsBot() bool { return c.in().Bot() != 0 }

// IsClientOrBot reports whether this side is a client, or the running actor belongs to a bot.
func (c *Context) IsClientOrBot() bool { return !c.IsServer() || c.IsBot() }

// IsLocallyControlled reports whether the running actor is the controller or the
// pawn of one who plays on this side: a client's own player, or a bot. That is
// where input comes from.
func (c *Context) IsLocallyControlled() bool { return c.in().LocallyControlled() }
