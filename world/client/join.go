package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/troupe-net/troupe/actors"
)

// How long a host may take to give a token, and how many bytes of its answer are read.
const (
	joinPatience = 10 * time.Second
	maxAnswer    = 64 << 10
)

// JoinOrCreate gets tokens from a host's route POST /v1/join-or-create:
//
//	tokens := client.JoinOrCreate{URL: "http://127.0.0.1:8080", Player: "ann"}
//	c, err := client.Dial(ctx, nil, client.Config{Game: game, TokenSource: tokens.Token})
//
// It is for development, tools and load tests. Whoever can use that route can play
// under any name and manage every match, so a client that players run must never
// reach it or hold the admin token. Its TokenSource asks the game's backend.
type JoinOrCreate struct {
	_ [0]func() // Not comparable, so that it can gain any field.

	// URL is where the admin routes are, with any prefix that they are mounted under.
	URL string
	// AdminToken is the host's, if it has one.
	AdminToken string
	// Game names a game type, by default the host's first. Pool may be empty.
	Game, Pool string
	// Player is required, because a reconnect must come under the same name.
	Player string
}

// Token asks for one token, and waits for 10 s at most. If the host refuses, the
// error wraps its reason, such as reasons.Overloaded.
func (j JoinOrCreate) Token(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, joinPatience)
	defer cancel()
	request, err := j.request(ctx)
	if err != nil {
		return nil, err
	}
	// A redirect would take the admin token somewhere that nobody named.
	direct := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := direct.Do(request)
	if err != nil {
		return nil, fmt.Errorf("the host gave no token: %w; start the server, or correct its URL", err)
	}
	defer func() { _ = response.Body.Close() }()
	route := request.URL.Redacted()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return nil, fmt.Errorf("the answer of %s broke off: %w", route, err)
	}
	var answer struct {
		Token  []byte
		Reason actors.Reason
		Error  string
	}
	switch parsed := json.Unmarshal(body, &answer) == nil; {
	case parsed && response.StatusCode == http.StatusOK && len(answer.Token) > 0:
		return answer.Token, nil
	case parsed && answer.Reason != "":
		return nil, fmt.Errorf("%s gave no token: %w: %.600s", route, answer.Reason, answer.Error)
	}
	return nil, fmt.Errorf("%s answered with status %d and %.100q, which is no token; give the URL of a host's admin routes", route, response.StatusCode, bytes.TrimSpace(body))
}

func (j JoinOrCreate) request(ctx context.Context) (*http.Request, error) {
	base, err := url.Parse(j.URL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("the host's URL is %.100q; write it like http://127.0.0.1:8080", j.URL)
	}
	if j.Player == "" {
		return nil, errors.New("JoinOrCreate has no Player; give it a name, under which the client also reconnects")
	}
	body, _ := json.Marshal(map[string]string{"game": j.Game, "pool": j.Pool, "player": j.Player}) // Strings always encode.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, base.JoinPath("v1", "join-or-create").String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if j.AdminToken != "" {
		request.Header.Set("Authorization", "Bearer "+j.AdminToken)
	}
	return request, nil
}
