package main

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/websocket"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

// patience bounds a wait for something that takes milliseconds on an idle machine.
const patience = 30 * time.Second

func await(t *testing.T, c *client.Client, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		require.True(t, c.Err() == nil && time.Now().Before(deadline), "gave up waiting for %s: %v", what, c.Err())
		_ = c.Update() // Err has it.
	}
}

func runnerOf(c *client.Client) *runner {
	r, _ := client.Behaviour[*runner](c, c.Player().Controller)
	return r
}

func TestTwoAccountsRaceAndTheWinIsStored(t *testing.T) {
	ctx, stop := context.WithTimeout(t.Context(), patience)
	defer stop()
	wins["ann"].Store(2)
	mux := http.NewServeMux()
	site := httptest.NewServer(mux)
	defer site.Close()
	h, err := embed(host.Config{Context: ctx, MaxLoad: limits.None, WebSocketURL: "ws://" + site.Listener.Addr().String() + "/socket"}, mux)
	require.NoError(t, err)
	game, err := newGame()
	require.NoError(t, err)

	play := func(session string) *httptest.ResponseRecorder {
		r, w := httptest.NewRequest(http.MethodPost, "/play", nil), httptest.NewRecorder()
		r.Header.Set("Session", session)
		mux.ServeHTTP(w, r)
		return w
	}
	enter := func(session string) *client.Client {
		var ticket host.Ticket
		require.NoError(t, json.NewDecoder(play(session).Body).Decode(&ticket))
		c, err := client.Dial(ctx, ticket.Token, client.Config{Game: game, Dial: websocket.Dialer{URL: ticket.WebSocketURL}.Dial})
		require.NoError(t, err)
		t.Cleanup(c.Close)
		await(t, c, "a runner", func() bool { return runnerOf(c) != nil })
		return c
	}
	stride := func(c *client.Client) {
		require.NoError(t, c.On(c.Player().Controller, func(ctx *actors.Context) { assert.NoError(t, runnerOf(c).Stride(ctx)) }))
	}
	assert.Equal(t, http.StatusUnauthorized, play("expired").Code)
	ann, bob := enter("ann-session"), enter("bob-session")
	stride(bob)
	await(t, bob, "a stride", func() bool { return runnerOf(bob).State.Strides == 1 })
	stride(ann) // With her two wins, one is enough.
	for _, c := range []*client.Client{ann, bob} {
		await(t, c, "the finish", func() bool { return c.Err() != nil })
		assert.EqualError(t, c.Err(), "match_ended: the race is over")
	}

	stop()
	<-h.Done()
	assert.Equal(t, []int32{3, 0}, []int32{wins["ann"].Load(), wins["bob"].Load()})
}
