package client_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

func TestABadConfigIsRefusedAndClosesTheConnection(t *testing.T) {
	for fix, config := range map[string]client.Config{
		"set Game":    {},
		"from 0 to 1": {Game: new(delivery.Side).Game(), Network: emulate.Config{Down: emulate.Conditions{Loss: 2}}},
	} {
		conn, _ := transport.Pipe()
		_, err := client.New(conn, config)
		assert.ErrorContains(t, err, fix)
		assert.ErrorIs(t, conn.Err(), transport.ErrClosed)
	}
}

func TestD3_AClientNamesWhatItsServerDidWrongAndLeavesNoGoroutine(t *testing.T) {
	for reason, misbehave := range map[actors.Reason]func(server transport.Conn){
		reasons.Timeout:           func(transport.Conn) { time.Sleep(11 * time.Second) },
		reasons.Disconnected:      transport.Conn.Close,
		reasons.ProtocolViolation: func(server transport.Conn) { server.Send([]byte{0xff}) },
	} {
		synctest.Test(t, func(t *testing.T) {
			server, conn := transport.Pipe()
			c, err := client.New(conn, client.Config{Game: new(delivery.Side).Game()})
			require.NoError(t, err)
			require.NoError(t, c.Update())
			misbehave(server)
			synctest.Wait()
			assert.Error(t, conn.Err(), "the background hangs up by itself")
			assert.ErrorIs(t, c.Update(), reason)
			assert.ErrorIs(t, c.Do(func(*actors.Context) {}), reason)
			c.Close()
			assert.ErrorIs(t, c.Err(), reason)
		})
	}
}

func TestACallbackMayCloseItsClientButNotReenterIt(t *testing.T) {
	m := worldtest.New(t, worldtest.Config{World: world.Config{Game: new(delivery.Side).Game()}})
	side := &delivery.Side{}
	c := m.Connect("ann", client.Config{Game: side.Game()})
	var controller actors.Ref
	side.React(func(ctx *actors.Context, _ delivery.Event) {
		controller = ctx.Self()
		assert.ErrorContains(t, c.Update(), "use the Context")
		assert.Error(t, c.Client.Do(func(*actors.Context) {}))
		c.Close()
	})
	m.Tick(10)
	assert.ErrorIs(t, c.Err(), reasons.Left)
	assert.ErrorIs(t, c.ServerErr(), reasons.Left)
	assert.Equal(t, []string{"begin", "end:left"}, side.Ran(controller))
}
