package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/examples/arena"
	"github.com/troupe-net/troupe/world/client"
)

func TestServeHostsTheArenaAndExitsWith0AfterItsDrain(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	stdout, writer := io.Pipe()
	code := make(chan int, 1)
	go func() {
		code <- run(ctx, strings.Fields("serve --http 127.0.0.1:0 --udp 127.0.0.1:0 --admin-token secret --drain 100ms --max-load none"), writer, io.Discard)
		_ = writer.Close()
	}()
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)

	post := func(path, body string, status int) (answer struct {
		ID, Error string
		Token     []byte
	}) {
		r, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.Fields(line)[2]+path, strings.NewReader(body))
		require.NoError(t, err)
		r.Header.Set("Authorization", "Bearer secret")
		response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(r)
		require.NoError(t, err)
		defer func() { assert.NoError(t, response.Body.Close()) }()
		require.NoError(t, json.NewDecoder(response.Body).Decode(&answer))
		require.Equal(t, status, response.StatusCode, answer.Error)
		return answer
	}
	assert.Contains(t, post("/v1/matches", `{"params": {"team_size": 1000}}`, http.StatusBadRequest).Error, "team_size is 1000")
	token := post("/v1/matches/"+post("/v1/matches", "{}", http.StatusCreated).ID+"/tokens", `{"player": "ann", "spectator": true}`, http.StatusCreated).Token

	config, err := arena.Client(nil, arena.Unobserved{})
	require.NoError(t, err)
	wait, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	ann, err := client.Dial(wait, token, config)
	require.NoError(t, err)
	defer ann.Close()
	for ; ann.Update() == nil && wait.Err() == nil; time.Sleep(5 * time.Millisecond) {
		if ann.Player().Controller != 0 {
			stop()
		}
	}
	require.ErrorIs(t, ann.Err(), reasons.HostStopped)
	assert.Zero(t, <-code)
}

func TestServeExitsWith2ForABadFlag(t *testing.T) {
	var stderr strings.Builder
	assert.Equal(t, 2, run(t.Context(), strings.Fields("serve --http 127.0.0.1:0 --udp 127.0.0.1:0 --drain -1s"), io.Discard, &stderr))
	assert.Contains(t, stderr.String(), `Run "troupe serve --help"`)
}
