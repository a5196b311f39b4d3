package main

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

// patience bounds a wait for something that takes milliseconds on an idle machine.
const patience = 30 * time.Second

// site is the service, as its users reach it.
type site struct {
	t      *testing.T
	routes http.Handler
}

func (s site) call(method, path, session string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, path, nil), httptest.NewRecorder()
	r.AddCookie(&http.Cookie{Name: "session", Value: session})
	s.routes.ServeHTTP(w, r)
	return w
}

func (s site) play(session string) (c *client.Client, race string, err error) {
	var seat struct {
		Race  string
		Token []byte
	}
	body := s.call(http.MethodPost, "/play", session).Body
	require.NoError(s.t, json.Unmarshal(body.Bytes(), &seat), body)
	game, err := newGame(nil)
	require.NoError(s.t, err)
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	if c, err = client.Dial(ctx, seat.Token, client.Config{Game: game}); err == nil {
		s.t.Cleanup(c.Close)
		s.await(c, "a runner", func() bool { return runnerOf(c) != nil })
	}
	return c, seat.Race, err
}

func (s site) await(c *client.Client, what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		require.True(s.t, c.Err() == nil && time.Now().Before(deadline), "gave up waiting for %s: %v", what, c.Err())
		_ = c.Update() // Err has it.
	}
}

func (s site) stride(c *client.Client) {
	require.NoError(s.t, c.On(c.Player().Controller, func(ctx *actors.Context) { assert.NoError(s.t, runnerOf(c).Stride(ctx)) }))
}

func runnerOf(c *client.Client) *runner {
	r, _ := client.Behaviour[*runner](c, c.Player().Controller)
	return r
}

func TestTwoAccountsRaceAndTheWinIsStored(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	core, logs := observer.New(zap.InfoLevel)
	db := newDatabase()
	service, err := newService(host.Config{Context: ctx, Logger: zap.New(core), MaxLoad: limits.None}, db)
	require.NoError(t, err)
	s := site{t, service.routes("secret")}
	assert.Equal(t, http.StatusUnauthorized, s.call(http.MethodPost, "/play", "expired").Code)
	assert.Equal(t, http.StatusUnauthorized, s.call(http.MethodGet, "/admin/v1/matches", "ann-session").Code)
	assert.Equal(t, http.StatusOK, s.call(http.MethodGet, "/admin/readyz", "").Code)

	ann, race, err := s.play("ann-session")
	require.NoError(t, err)
	assert.EqualValues(t, 2, runnerOf(ann).State.Wins)
	bob, same, err := s.play("bob-session")
	require.NoError(t, err)
	assert.Equal(t, race, same)
	s.await(ann, "the announcement", func() bool { return runnerOf(ann).State.Announcement == "bob is on the way" })
	_, other, err := s.play("eve-session")
	assert.ErrorContains(t, err, "your account is banned")
	assert.NotEqual(t, race, other, "a race is for two")

	s.stride(bob)
	s.await(bob, "the standings", func() bool {
		return strings.Contains(s.call(http.MethodGet, "/races/"+race, "").Body.String(), `"bob":1`)
	})
	for range 3 {
		s.stride(ann)
	}
	for _, c := range []*client.Client{ann, bob} {
		s.await(c, "the finish", func() bool { return c.Err() != nil })
		assert.EqualError(t, c.Err(), "match_ended: ann has won on the oval")
	}

	stop()
	<-service.host.Done()
	assert.EqualValues(t, 3, db.account("ann").wins)
	assert.Equal(t, http.StatusNotFound, s.call(http.MethodGet, "/races/"+race, "").Code)
	assert.Equal(t, 2, logs.FilterMessage("joined").Len())
}
