package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPlayServesThePageAndItsMatchUntilItIsStopped(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, stdout := io.Pipe()
	exit := make(chan int, 1)
	go func() {
		defer func() { _ = stdout.Close() }()
		exit <- run(ctx, []string{"play", "--http", "127.0.0.1:0"}, stdout, io.Discard)
	}()
	var url, inspector, token string
	_, err := fmt.Fscanf(bufio.NewReader(printed), "Play: %s\nInspector: %s\nAdmin token: %s\n", &url, &inspector, &token)
	require.NoError(t, err)
	assert.Equal(t, url+"inspect#token="+token, inspector)

	ask := func(method, path, token string, status int) string {
		r, err := http.NewRequestWithContext(ctx, method, url+path, nil)
		require.NoError(t, err)
		r.Close, r.Header["Authorization"] = true, []string{"Bearer " + token}
		response, err := http.DefaultClient.Do(r)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, errors.Join(err, response.Body.Close()))
		require.Equal(t, status, response.StatusCode, path)
		return string(body)
	}
	assert.Contains(t, ask(http.MethodGet, "", "", http.StatusOK), "Content-Security-Policy")
	assert.Contains(t, ask(http.MethodGet, "arena.js", "", http.StatusOK), "arena.Hero")
	ask(http.MethodGet, "v1/matches", "", http.StatusUnauthorized)

	var list struct{ Matches []struct{ ID string } }
	require.NoError(t, json.Unmarshal([]byte(ask(http.MethodGet, "v1/matches", token, http.StatusOK)), &list))
	require.Len(t, list.Matches, 1)
	assert.Contains(t, ask(http.MethodPost, "v1/join", "", http.StatusOK), list.Matches[0].ID, "a guest gets into that match")

	stop()
	assert.Zero(t, <-exit)
}

func TestPlaySaysWhatIsWrongWithItsFlags(t *testing.T) {
	for args, want := range map[string]string{
		"--team-size 33": "give a number up to 32", "--team-size 4294967296": "give a number up to 32",
		"--http 8080": "write it as host:port", "127.0.0.1:0": "give an address with --http",
	} {
		var stderr strings.Builder
		assert.Equal(t, 2, run(t.Context(), strings.Fields("play "+args), io.Discard, &stderr), args)
		assert.Contains(t, stderr.String(), want)
	}
}
