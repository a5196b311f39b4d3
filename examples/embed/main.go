// Command embed puts a Troupe host inside a service that has its own routes and accounts.
//
//	go run ./examples/embed
//	curl -X POST -H 'Session: ann-session' localhost:8090/play
package main

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"os/signal"
	"sync/atomic"

	"github.com/troupe-net/troupe/examples/embed/racepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
)

// These stand for the service's database: accounts by session, and their wins.
var (
	accounts = map[string]string{"ann-session": "ann", "bob-session": "bob"}
	wins     = map[string]*atomic.Int32{"ann": {}, "bob": {}}
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	mux := http.NewServeMux()
	h, err := embed(host.Config{Context: ctx, WebSocketURL: "ws://localhost:8090/socket"}, mux)
	if err != nil {
		log.Fatal(err)
	}
	go func() { log.Fatal(http.ListenAndServe("127.0.0.1:8090", mux)) }()
	<-h.Done() // After the signal, that is once the matches have drained and their results are stored.
}

func embed(config host.Config, mux *http.ServeMux) (*host.Host, error) {
	game, err := newGame()
	if err != nil {
		return nil, err
	}
	config.Games = []host.GameType{{Name: "race", World: world.Config{Game: game, MaxPlayers: 2, Params: &racepb.Rules{Strides: 3}}}}
	config.OnOutcome = func(_ context.Context, _ *host.Match, outcome world.Outcome) {
		if winner, ok := outcome.Result.(*racepb.Progress); ok {
			wins[winner.Player].Add(1)
		}
	}
	h, err := host.New(config)
	if err != nil {
		return nil, err
	}
	mux.Handle("/socket", h.WebSocket())
	// This trades the service's own session for a ticket, which the game's client connects with.
	mux.HandleFunc("POST /play", func(w http.ResponseWriter, r *http.Request) {
		account, ok := accounts[r.Header.Get("Session")]
		if !ok {
			http.Error(w, "log in first", http.StatusUnauthorized)
			return
		}
		_, ticket, err := h.JoinOrCreate("race", host.MatchOptions{}, account, world.WithJoinData(&racepb.Account{Wins: wins[account].Load()}))
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_ = json.NewEncoder(w).Encode(ticket)
	})
	return h, nil
}
