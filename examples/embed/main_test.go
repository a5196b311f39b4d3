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
	h, err := embed(host.Config{Context: ctx, MaxLoad: limits.None}, mux)
	require.NoError(t, err)
	game, err := newGame()
	require.NoError(t, err)

	play := func(session string) *httptest.ResponseRecorder {
		r, w := httptest.NewRequest(http.MethodPost, "/play", nil), httptest.NewRecorder()
		r.Header.Set("Session", session)
		mux.ServeHTTP(w, r)
		return w
	}
	var ticket host.Ticket
	dial := func(session string) (*client.Client, error) {
		require.NoError(t, json.NewDecoder(play(session).Body).Decode(&ticket))
		return client.Dial(ctx, ticket.Token, client.Config{Game: game})
	}
	leader := func() *httptest.ResponseRecorder {
		w := httptest.NewRecorder()
		mux.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/races/"+ticket.ID+"/leader", nil))
		return w
	}
	enter := func(session string) *client.Client {
		c, err := dial(session)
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
	assert.JSONEq(t, `{}`, leader().Body.String())
	stride(bob)
	await(t, bob, "a stride", func() bool { return runnerOf(bob).State.Strides == 1 })
	assert.JSONEq(t, `{"player": "bob", "strides": 1}`, leader().Body.String())

	m, mode := h.Match(ticket.ID), actors.Ref(0)
	require.NoError(t, m.Do(func(ctx *actors.Context) { mode = ctx.GameMode() }))
	await(t, ann, "the champion's longer race", func() (longer bool) {
		require.NoError(t, m.On(mode, func(ctx *actors.Context) {
			r, _ := actors.Behaviour[*referee](ctx)
			longer = r.Args.Strides == 6
		}))
		return longer
	})
	stride(ann) // With her two wins, each counts for three.
	await(t, ann, "a stride", func() bool { return runnerOf(ann).State.Strides == 3 })
	stride(ann)
	for _, c := range []*client.Client{ann, bob} {
		await(t, c, "the finish", func() bool { return c.Err() != nil })
		assert.EqualError(t, c.Err(), "match_ended: the race is over")
	}
	_, err = dial("eve-session")
	assert.EqualError(t, err, "refused: you have no licence to race")

	require.NoError(t, h.Close())
	assert.Equal(t, http.StatusNotFound, leader().Code)
	assert.Equal(t, []int32{3, 0}, []int32{wins["ann"].Load(), wins["bob"].Load()})
}
