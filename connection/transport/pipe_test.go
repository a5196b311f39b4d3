package transport

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func drain(c Conn) (datagrams []string) {
	buf := make([]byte, MaxPayload)
	for n, _ := c.Receive(buf); n > 0; n, _ = c.Receive(buf) {
		datagrams = append(datagrams, string(buf[:n]))
	}
	return datagrams
}

func TestAPipeCarriesCopiesInOrderBothWays(t *testing.T) {
	a, b := Pipe()
	data := []byte("one")
	a.Send(data)
	copy(data, "two")
	a.Send(data)
	b.Send([]byte("back"))
	assert.Equal(t, []string{"one", "two"}, drain(b))
	assert.Equal(t, []string{"back"}, drain(a))
}

func TestAPipeDropsWhatIsEmptyTooLargeOrTooMuch(t *testing.T) {
	a, b := Pipe()
	largest := strings.Repeat("x", MaxPayload)
	for _, d := range []string{"", largest + "x", largest} {
		a.Send([]byte(d))
	}
	assert.Equal(t, []string{largest}, drain(b))
	for range pipeDepth + 10 {
		a.Send([]byte("x"))
	}
	assert.Len(t, drain(b), pipeDepth)
}

func TestAPipeWakesForTheFirstWaitingDatagramAndForItsEnd(t *testing.T) {
	a, b := Pipe()
	wakes := 0
	a.Send([]byte("early"))
	b.Notify(func() { wakes++ })
	a.Send([]byte("behind it"))
	assert.Equal(t, 1, wakes)
	drain(b)
	a.Send([]byte("next"))
	assert.Equal(t, 2, wakes)
	a.Close()
	a.Close()
	assert.Equal(t, 3, wakes)
}

func TestAClosedPipeSaysWhoClosedItAndKeepsWhatWasSent(t *testing.T) {
	a, b := Pipe()
	assert.NoError(t, a.Err())
	a.Send([]byte("goodbye"))
	a.Close()
	b.Close()
	a.Send([]byte("too late"))
	b.Send([]byte("too late"))
	assert.ErrorIs(t, a.Err(), ErrClosed)
	assert.ErrorIs(t, b.Err(), ErrPeerClosed)
	assert.Equal(t, []string{"goodbye"}, drain(b))
	assert.Empty(t, drain(a))
}
