package web

import (
	"bytes"
	"errors"
	"net/netip"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/internal/webtest"
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
)

// loiter makes a visit that never answers its challenge.
func loiter(d *Door) *fakeWire {
	w := newFakeWire(1)
	if v := d.Arrive(w.Abort); v != nil {
		go func() {
			defer v.Leave()
			v.Challenge(w)
		}()
	}
	return w
}

func (w *fakeWire) wasAborted() bool {
	synctest.Wait()
	select {
	case <-w.aborted:
		return true
	default:
		return false
	}
}

func TestUnfinishedHandshakesAreBoundedInNumberAndTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, err := NewDoor(Config{Tokens: &netcode.Server{}, Accept: func(transport.Conn, []byte) {}}, 0)
		require.NoError(t, err)
		oldest, second := loiter(d), loiter(d)
		for range MaxPending - 2 {
			loiter(d)
		}
		assert.False(t, oldest.wasAborted())
		newest := loiter(d)
		assert.True(t, oldest.wasAborted())
		assert.False(t, second.wasAborted())
		assert.NotEqual(t, <-second.out, <-newest.out, "each has a challenge of its own")

		time.Sleep(HandshakePatience)
		assert.True(t, newest.wasAborted())
		assert.Equal(t, map[string]uint64{DropPendingFull: 1, dropUnanswered: MaxPending}, d.Stats().Drops)

		last, began := loiter(d), time.Now()
		d.Close()
		assert.Zero(t, time.Since(began))
		assert.True(t, last.wasAborted())
		assert.True(t, loiter(d).wasAborted())
	})
}

func TestAClientThatWillNotTakeItsVerdictDoesNotHoldUpClose(t *testing.T) {
	r := webtest.NewRig(t)
	d, err := NewDoor(Config{Tokens: r.Tokens, Accept: r.Accept}, 0)
	require.NoError(t, err)
	w := loiter(d)
	answer, _, err := netcode.Answer(r.Token(netcode.TokenConfig{}), <-w.out)
	require.NoError(t, err)
	w.out <- nil // The wire is now full.
	w.in <- answer
	webtest.Eventually(t, "the token to be accepted", func() bool { return d.Stats().Clients == 1 })
	go d.Close()
	webtest.Eventually(t, "the client to be gone", func() bool { return d.Stats().Clients == 0 })
}

func TestAnAcceptedVisitLetsGoOfItsHandshakesWire(t *testing.T) {
	r := webtest.NewRig(t)
	d, err := NewDoor(Config{Tokens: r.Tokens, Accept: r.Accept}, 0)
	require.NoError(t, err)
	w, accepted := newFakeWire(1), make(chan bool)
	v, held := d.Arrive(w.Abort), weak.Make(w)
	defer v.Leave()
	go func(w *fakeWire) { accepted <- v.Challenge(w) }(w)
	answer, _, err := netcode.Answer(r.Token(netcode.TokenConfig{}), <-w.out)
	require.NoError(t, err)
	w.in <- answer
	require.True(t, <-accepted)
	webtest.Eventually(t, "the wire to be collected", func() bool {
		runtime.GC()
		return held.Value() == nil
	})
}

func TestAFullServerRefusesUntilASeatIsFree(t *testing.T) {
	r := webtest.NewRig(t)
	d, err := NewDoor(Config{Tokens: r.Tokens, Accept: r.Accept}, 0)
	require.NoError(t, err)
	d.seats = 1
	enter := func() (*Visit, error) {
		server, judged := newFakeWire(1), make(chan bool)
		v := d.Arrive(server.Abort)
		go func() { judged <- v.Challenge(server) }()
		_, err := greet(&fakeWire{in: server.out, out: server.in}, r.Token(netcode.TokenConfig{}))
		assert.Equal(t, err == nil, <-judged)
		return v, err
	}
	first, err := enter()
	require.NoError(t, err)
	second, err := enter()
	assert.ErrorIs(t, err, reasons.Reason("server_full"))
	assert.ErrorIs(t, err, netcode.ErrDenied)
	second.Leave()
	first.Leave()
	third, err := enter()
	assert.NoError(t, err)
	third.Leave()
	assert.Equal(t, map[string]uint64{"server_full": 1}, d.Stats().Drops)
}

func TestALongRefusalIsCutBetweenCharacters(t *testing.T) {
	verdict := refusalFor(errors.New(strings.Repeat("é", 400))).verdict()
	assert.Len(t, verdict, maxVerdict-1)
	assert.True(t, utf8.Valid(verdict))
	assert.True(t, bytes.HasPrefix(verdict, []byte("\x01denied: é")))
}

func FuzzGreet(f *testing.F) {
	token, err := netcode.NewToken(netcode.TokenConfig{Key: netcode.NewKey(), Addrs: []netip.AddrPort{netip.MustParseAddrPort("127.0.0.1:1")}})
	require.NoError(f, err)
	for _, verdict := range []string{"", "\x00", "\x00\x00", "\x01", "\x01match_ended: why", "\x01\xff"} {
		f.Add(newChallenge(), []byte(verdict))
	}
	f.Add(make([]byte, challengeSize), []byte{accepted})
	f.Fuzz(func(t *testing.T, challenge, verdict []byte) {
		w := newFakeWire(1)
		w.in <- challenge
		w.in <- verdict
		_, err := greet(w, token)
		assert.Equal(t, len(challenge) == 33 && challenge[0] == 1 && string(verdict) == "\x00", err == nil)
	})
}
