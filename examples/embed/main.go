// Command embed puts a Troupe host inside a service that has its own routes, accounts, logger and metrics.
//
//	go run ./examples/embed
//	curl -X POST -H 'Session: ann-session' localhost:8090/play
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/examples/embed/racepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
)

// These stand for the service's database.
var (
	accounts = map[string]string{"ann-session": "ann", "bob-session": "bob", "eve-session": "eve"}
	wins     = map[string]*atomic.Int32{"ann": {}, "bob": {}, "eve": {}}
	licensed = map[string]bool{"ann": true, "bob": true}
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	mux, adminToken := http.NewServeMux(), rand.Text()
	h, err := embed(host.Config{Context: ctx, Logger: zap.Must(zap.NewProduction()), Registerer: prometheus.DefaultRegisterer}, mux)
	if err != nil {
		log.Fatal(err)
	}
	mux.Handle("/admin/", http.StripPrefix("/admin", h.Handler(adminToken)))
	log.Print("serving http://127.0.0.1:8090; the admin token is ", adminToken)
	go func() { log.Fatal(http.ListenAndServe("127.0.0.1:8090", mux)) }()
	<-h.Done() // After a signal, that is once the matches have drained and their results are stored.
}

func embed(config host.Config, mux *http.ServeMux) (*host.Host, error) {
	game, err := newGame()
	if err != nil {
		return nil, err
	}
	config.Games = []host.GameType{{Name: "race", World: world.Config{Game: game, MaxPlayers: 2, Params: &racepb.Rules{Strides: 3}}}}
	config.OnJoin = func(ctx context.Context, m *host.Match, p actors.Player) {
		if wins[p.Name].Load() >= 2 { // A champion makes the race longer, unless it has just ended.
			_ = m.Send(ctx, &racepb.Rules{Strides: 6})
		}
	}
	config.OnOutcome = func(_ context.Context, _ *host.Match, outcome world.Outcome) {
		if winner, ok := outcome.Result.(*racepb.Progress); ok {
			wins[winner.Player].Add(1)
		}
	}
	h, err := host.New(config)
	if err != nil {
		return nil, err
	}
	// This trades the service's own session for a ticket, which the game's client connects with.
	mux.HandleFunc("POST /play", func(w http.ResponseWriter, r *http.Request) {
		account, ok := accounts[r.Header.Get("Session")]
		if !ok {
			http.Error(w, "log in first", http.StatusUnauthorized)
			return
		}
		_, ticket, err := h.JoinOrCreate("race", host.MatchOptions{}, account, world.WithJoinData(&racepb.Account{Wins: wins[account].Load()}))
		answer(w, ticket, err)
	})
	mux.HandleFunc("GET /races/{id}/leader", func(w http.ResponseWriter, r *http.Request) {
		m := h.Match(r.PathValue("id"))
		if m == nil {
			http.Error(w, "the race is over", http.StatusNotFound)
			return
		}
		leader, err := host.Ask[*racepb.Progress](r.Context(), m, &racepb.Leader{})
		answer(w, leader, err)
	})
	return h, nil
}

func answer(w http.ResponseWriter, value any, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	_ = json.NewEncoder(w).Encode(value)
}
